entities:
  stone: {Rock, Offset, Body: [30, 0x4a5878]}
  pebble: {Rock, Offset: [22, 18], Body: [15, 0x586890]}
