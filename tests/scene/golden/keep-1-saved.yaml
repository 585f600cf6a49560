quoin: 1
types:
  Health:
    hp: f32
    max: {type: f32, default: 100, was: limit}
  Mood:
    state: {enum: [calm, angry]}
    rank: {enum: {low: 1, high: 5}, default: high}
  Numbers:
    "on": bool
    a: i8
    b: i16
    c: i32
    d: i64
    e: u8
    f: u16
    g: u32
    h: u64
    r: f64
  Player: {}
  Route:
    points: [Vec2]
    weights: [f32, 2]
  Sign:
    text: string
  Squad:
    members: [entity]
  Target:
    who: entity
  Vec2:
    x: f32
    y: f32
relations:
  Holds:
    owned: true
    acyclic: true
  Likes:
    many: true
    fields:
      weight: f32
resources:
  Target: {who: Ada}
entities:
  Ada:
    Health: {hp: 30, max: 100}
    Numbers: {"on": true, a: -128, b: 32767, c: 1000, d: -9223372036854775808, e: 3, f: 15, g: 4, h: 18446744073709551615, r: 0.1}
    Player: {}
    children:
      axe:
        Holds: Ada
        Sign: {text: "no"}
      a/b:
        Sign: {text: "line\none é"}
  scout:
    Health: {hp: 30, max: 40}
    Likes:
      - {to: Ada, weight: 0}
      - {to: Ada/axe, weight: 2}
    Mood: {state: angry, rank: high}
    Route:
      points:
        - {x: 1, y: 2}
        - {x: 0, y: -.inf}
      weights: [0.5, .nan]
    Squad:
      members:
        - Ada/axe
        - "Ada/a\\/b"
        - null
        - gate/body
        - null
    children:
      hound:
        Disabled: {}
        Health: {hp: 0, max: 100}
  gate:
    children:
      body:
        Health: {hp: 80, max: 90}
        Target: {who: gate/body/spear}
        children:
          spear: {}
      banner: {}
