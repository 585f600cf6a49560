types:
  Height: {metres: f32, speed: f32}
  Rocket: {fuse: f32, sparks: u16}
  Spark: {glow: {type: f32, default: 1.5}}
entities:
  red: {Height: {speed: 40}, Rocket: {fuse: 1, sparks: 12}}
  gold: {Height: {speed: 50}, Rocket: {fuse: 1.5, sparks: 40}}
