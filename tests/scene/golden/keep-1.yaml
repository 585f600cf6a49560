# Every spelling that version 1 of the format has.
quoin: 1
types:
  Vec2: {x: f32, y: f32}
  Health: {hp: f32, max: {type: f32, default: 100, was: limit}}
  Numbers: {on: bool, a: i8, b: i16, c: i32, d: i64, e: u8, f: u16, g: u32, h: u64, r: f64}
  Route: {points: [Vec2], weights: [f32, 2]}
  Mood: {state: {enum: [calm, angry]}, rank: {enum: {low: 1, high: 5}, default: high}}
  Sign: {text: string}
  Target: {who: entity}
  Squad: {members: [entity]}
  Player: {}
relations:
  Likes: {many: true, fields: {weight: f32}}
  Holds: {owned: true, acyclic: true}
resources:
  Target: chief
entities:
  chief:
    id: the-chief
    was: boss
    Name: Ada
    Player:
    Health: &hale {hp: 30}
    Numbers: [yes, -128, 0x7fff, 1e3, -9223372036854775808, 0b11, 0o17, 4.0, 18446744073709551615, 0.1]
    children:
      axe: {Holds: chief, Sign: no}
      a/b: {Sign: "line\none é"}
  scout:
    Health: {<<: *hale, max: 40}
    Route: {points: [[1, 2], {y: -.inf}], weights: [0.5, .nan]}
    Mood: [angry]
    Squad: [axe, 'chief/a\/b', null, gate/body, "@player"]
    Likes: [chief, {to: chief/axe, weight: 2}]
  hound: {ChildOf: scout, Health: null, Disabled: {}}
  gate:
    from: guard-1.yaml
    children:
      body: {Health: {hp: 80}}
      banner:
