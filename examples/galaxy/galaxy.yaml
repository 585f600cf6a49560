# galaxy.lua fills each arm with its stars.
types:
  Position: {x: f32, y: f32}
  Orbit: {rate: f32}
  Star: {class: {enum: [dwarf, giant, pulsar]}, mass: f32}
  Arm: {stars: u32, angle: f32}
  Ship: {speed: f32, fuel: f32, bound_for: entity, cloaked: bool, cargo: [string]}
  Port: {}
  Pace: {factor: f32}

resources:
  Pace: 1

entities:
  ports:
    children:
      anvil: {Position: [62, 18], Orbit: 0.05, Port: }
      beacon: {Position: [-45, -50], Orbit: 0.05, Port: }
  fleet:
    children:
      heron:
        Position: [-70, 40]
        Ship: {speed: 4, fuel: 900, bound_for: ports/anvil, cargo: [ice, iron]}
      petrel:
        Position: [30, 80]
        Ship: {speed: 6, fuel: 400, bound_for: ports/beacon, cloaked: true}
  perseus: {Arm: {stars: 50000, angle: 0}}
  centaurus: {Arm: {stars: 50000, angle: 3.14}}
