entities:
  boulder: {Rock, Offset, Body: [46, 0x414d6b]}
  left: {from: cairn.yaml, Offset: [-52, 14]}
  right: {Rock, Offset: [50, -10], Body: [22, 0x4a5878]}
