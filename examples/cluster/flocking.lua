-- Birds that keep together, keep apart and fly the same way. It runs with `quoin run`, or with
--   mpiexec -n 4 quoin-cluster run flocking.lua --partition Position --halo 5 --steps 100
local count = math.tointeger(... or 2000)
local side = math.floor(math.sqrt(count * 10))

world:component("Position", "x: f32, y: f32")
world:component("Velocity", "x: f32, y: f32")
world:component("Pull", "x: f32, y: f32, dx: f32, dy: f32, neighbours: i32")
world:space("Position", {wrap = {side, side}})

local place = world:random("place")
for _ = 1, count do
  local r = place:floats(4)
  local at = {r[1] * side, r[2] * side}
  world:spawn{Position = at, Velocity = {r[3] - 0.5, r[4] - 0.5}, Pull = true}
end

-- Each neighbour pulls a bird along, and towards itself unless it is too close.
local flock = "mut Pull Position @other:Position @other:Velocity, within(Position, 5, @other)"
world:system("look", flock, function(q)
  q:update([[
    .dx = (@other:Position.x - Position.x + 1.5 * side) % side - 0.5 * side,
    .dy = (@other:Position.y - Position.y + 1.5 * side) % side - 0.5 * side,
    .x += .dx * if(.dx * .dx + .dy * .dy < 1, -0.25, 0.02) + @other:Velocity.x * 0.2,
    .y += .dy * if(.dx * .dx + .dy * .dy < 1, -0.25, 0.02) + @other:Velocity.y * 0.2,
    .neighbours += 1]], {side = side + 0.0})
end)

world:system("fly", "mut Position mut Velocity mut Pull", function(q)
  q:update([[
    Pull.dx = Velocity.x + Pull.x / max(Pull.neighbours, 1),
    Pull.dy = Velocity.y + Pull.y / max(Pull.neighbours, 1),
    Pull.x = max(sqrt(Pull.dx * Pull.dx + Pull.dy * Pull.dy), 0.001),
    Velocity.x = Pull.dx / Pull.x, Velocity.y = Pull.dy / Pull.x,
    Position.x = (Position.x + Velocity.x) % side, Position.y = (Position.y + Velocity.y) % side,
    Pull.x = 0, Pull.y = 0, Pull.neighbours = 0]], {side = side + 0.0})
end, {after = "look"})
