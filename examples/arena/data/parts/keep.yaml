# What the players guard, among four cairns.
entities:
  hearth: {Hearth, Rock, Offset, Body: [34, 0xffa63d], Health: [1500, 1500]}
  first: {from: cairn.yaml, Offset: [-290, -150]}
  second: {from: cairn.yaml, Offset: [290, -150]}
  third: {from: cairn.yaml, Offset: [-290, 150]}
  fourth: {from: cairn.yaml, Offset: [290, 150]}
