# A meadow with three hives. main.c fills each hive with its number of bees.
quoin: 1
types:
  Position: {x: f32, y: f32}
  Wind: {x: f32, y: f32}
  Hive: {bees: u32, forages: entity}
  Flower: {}

resources:
  Wind: {x: 0.6, y: -0.2}

entities:
  meadow:
    children:
      clover: {Position: [12, 9], Flower: {}}
      thyme: {Position: [-14, 6], Flower: {}}
      heather: {Position: [3, -18], Flower: {}}
  apiary:
    children:
      east:
        Position: [4, 0]
        Hive: {bees: 50000, forages: meadow/clover}
      west:
        Position: [-4, 0]
        Hive: {bees: 30000, forages: meadow/thyme}
      south:
        Position: [0, -4]
        Hive: {bees: 20000, forages: meadow/heather}
