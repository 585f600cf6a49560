-- quoin run galaxy.yaml galaxy.lua --watch --inspect 0
---@type quoin.World
local w = world

---@return number
local function scatter()
  return math.random() + math.random() + math.random() - 1.5
end

---@param arm quoin.Entity
---@param count integer
---@param start number
local function fill(arm, count, start)
  for _ = 1, count do
    local radius = 100 * math.random() ^ 1.5
    local angle = start + radius / 16 + 0.45 * scatter()
    local mass = 0.1 + 20 * math.random() ^ 8
    local star = w:spawn{
      Position = {
        radius * math.cos(angle) + 4 * scatter(),
        radius * math.sin(angle) + 4 * scatter(),
      },
      Orbit = {rate = 0.05 + 0.02 / (1 + radius)},
      Star = {class = mass < 8 and "dwarf" or mass < 19 and "giant" or "pulsar", mass = mass},
    }
    w:link(star, "ChildOf", arm)
  end
end

-- With --watch this file runs again after each edit, which would scatter the stars anew.
if w:query("Star"):count() == 0 then
  for arm, shape in w:query("Arm"):each() do
    fill(arm, shape.stars, shape.angle)
  end
end

---@param bodies quoin.Query
---@param dt number
local function turn(bodies, dt)
  bodies:update(".x -= .y * Orbit.rate * dt, .y += .x * Orbit.rate * dt",
    {dt = dt * w:resource("Pace").factor})
end

---@param ships quoin.Query
---@param dt number
local function fly(ships, dt)
  for _, at, ship in ships:each() do
    local port = ship.bound_for and w:alive(ship.bound_for) and w:get(ship.bound_for, "Position")
    local distance = port and math.sqrt((port.x - at.x) ^ 2 + (port.y - at.y) ^ 2) or 0
    if port and distance > 1 then
      local stride = ship.speed * dt
      at.x = at.x + (port.x - at.x) / distance * stride
      at.y = at.y + (port.y - at.y) / distance * stride
      ship.fuel = ship.fuel - stride
    end
  end
end

w:system("turn", "mut Position Orbit", turn)
w:system("fly", "mut Position mut Ship, Ship.fuel > 0", fly)
