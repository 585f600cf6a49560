# Enemies hatch around each Nest.
entities:
  nest: {Nest, Offset, Body: [34, 0xc23bd6]}
