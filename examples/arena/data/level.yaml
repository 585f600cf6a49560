# The field is 1600 by 900. Save this file, or one in parts/, and it changes for every player.
quoin: 1
entities:
  keep: {from: parts/keep.yaml, Offset: [800, 450]}

  north-west: {from: parts/lair.yaml, Offset: [110, 130]}
  north-east: {from: parts/lair.yaml, Offset: [1490, 130]}
  south-west: {from: parts/lair.yaml, Offset: [110, 770]}
  south-east:
    from: parts/lair.yaml
    Offset: [1490, 770]
    children:
      nest: {Body: {radius: 44}}

  west: {from: parts/outcrop.yaml, Offset: [310, 450]}
  east: {from: parts/outcrop.yaml, Offset: [1290, 440]}
  north: {from: parts/outcrop.yaml, Offset: [790, 150]}
  south: {from: parts/outcrop.yaml, Offset: [810, 750]}
