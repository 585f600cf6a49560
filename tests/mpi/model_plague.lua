-- A plague among people who wander over a grid. They are born in loops, and have no links.
local grid = {component = "Position", width = 30, height = 30, wrap = true}
world:component("Position", "x: i32, y: i32")
world:component("Germs", "load: f64")
world:component("Exposure", "dose: f64")
world:component("Toll", "mean: f64")
world:space("Position", {wrap = {grid.width, grid.height}})

local place = world:random("place")
for i = 1, 500 do
  local at = {math.floor(place:float() * grid.width), math.floor(place:float() * grid.height)}
  world:spawn{Position = at, Germs = i % 25 == 0 and 1 or 0, Exposure = 0}
end

world:system("wander", "mut Position", function(q) q:grid_wander(grid, {steps = 2}) end)
world:system("cough", "mut Exposure @o:Germs, within(Position, 2, @o)", function(q)
  q:update(".dose += @o:Germs.load / 3")
end, {after = "wander"})
world:system("live", "Entity Position mut Germs mut Exposure", function(q)
  local fate = world:random("fate")
  for e, at, germs, exposure in q:each() do
    germs.load = germs.load * 0.7 + exposure.dose * fate:float()
    exposure.dose = 0
    if germs.load > 1.5 then
      world:despawn(e)
    elseif fate:float() < 0.05 then
      world:spawn{Position = {at.x, at.y}, Germs = 0, Exposure = 0}
    end
  end
end, {after = "cough"})
world:system("tally", "Germs", function(q)
  world:set_resource("Toll", q:summary("mean(Germs.load)")[1]["mean(Germs.load)"])
end, {after = "live"})
