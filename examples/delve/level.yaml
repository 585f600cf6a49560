# Edit this while you play: the game reloads it before each line of input.
resources:
  Map:
    rows:
      - "################"
      - "#.....#........#"
      - "#.....#..####..#"
      - "#........#..#..#"
      - "#.....#.....#.>#"
      - "################"
  Journal: {lines: ["Bring the amulet to the stairs."]}

entities:
  you:
    Hero:
    Position: {x: 1, y: 1}
    Look: {glyph: "@"}
    Fighter: {health: 12, attack: 2}
    Pack:
      items: [{name: a potion, kind: potion, power: 6}]
  sword:
    Position: {x: 3, y: 1}
    Look: {glyph: "/"}
    Pack:
      items: [{name: a short sword, kind: weapon, power: 2}]
  rat:
    Position: {x: 7, y: 3}
    Look: {glyph: r}
    Fighter: {health: 4}
    Monster:
  troll:
    Position: {x: 11, y: 3}
    Look: {glyph: T}
    Fighter: {health: 14, attack: 3}
    Monster: {sight: 3}
    Pack:
      items: [{name: the amulet, kind: amulet}]
