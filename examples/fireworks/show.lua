-- quoin run show.yaml show.lua
---@type quoin.World
local w = world
local clock = 0.0

---@param text string
local function announce(text)
  print(("%.1f s: %s"):format(clock, text))
end

-- Arithmetic over every match belongs in an update expression, which runs at native speed.
---@param flying quoin.Query
---@param sparks quoin.Query
---@param dt number
local function fly(flying, sparks, dt)
  clock = clock + dt
  flying:update(".speed -= 9.8 * dt, .metres += Height.speed * dt", {dt = dt})
  sparks:update(".glow -= dt", {dt = dt})
end

-- Decisions belong in a loop.
---@param rockets quoin.Query
---@param dt number
local function burst(rockets, dt)
  for rocket, state, height in rockets:each() do
    state.fuse = state.fuse - dt
    if state.fuse <= 0 then
      announce(("%s bursts into %d sparks"):format(w:path(rocket), state.sparks))
      for spark = 1, state.sparks do
        w:spawn{Spark = true, Height = {height.metres, 10 * math.sin(spark)}}
      end
      w:despawn(rocket)
    end
  end
end

---@param spent quoin.Query
---@param flying quoin.Query
local function fade(spent, flying)
  spent:despawn()
  if flying:count() == 0 then
    announce("the sky is dark")
    for _, system in ipairs(w:systems()) do
      w:remove_system(system.name)
    end
  end
end

w:system("fly", {"mut Height", "mut Spark"}, fly)
w:system("burst", "mut Rocket Height", burst)
w:system("fade", {"Spark.glow <= 0", "Height"}, fade)
