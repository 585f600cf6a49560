-- Families that travel, links across borders, references that outlast their entities, deaths that
-- spread from rank to rank, timers, conditions and summaries.
local side = 40
world:component("Position", "x: f32, y: f32")
world:component("Cargo", "kg: f64, label: string, stops: [i32]")
world:component("Load", "kg: f64")
world:component("Speed", "value: f32")
world:component("Memory", "met: entity, misses: i32, heard: f64")
world:component("Mark", "value: i32", {sparse = true})
world:component("Log", "kg: f64, groups: i32, alarms: i32, top: f64")
world:component("Ship")
world:relation("IsA", {acyclic = true})
world:relation("Greets", {many = true, fields = "warmth: f32"})
world:relation("TowedBy", {owned = true})
world:space("Position", {wrap = {side, 0}})
world:set_resource("Log", true)

local dice = world:random("dice")
local kinds = {world:spawn{Speed = 0.5}, world:spawn{Speed = 1.5}}
local ships = {}
for i = 1, 300 do
  ships[i] = world:spawn{Ship = true, Position = {dice:float() * side, dice:float() * side},
    Load = 0, Memory = true}
  world:link(ships[i], "IsA", dice:pick(kinds))
end
-- These are spawned on other ranks than their ships, and have to find them.
for i = 1, 200 do
  local crate = world:spawn{Cargo = {dice:float() * 1e6, "crate " .. i % 3, {i}}}
  world:link(crate, "ChildOf", ships[i])
  world:link(world:spawn{Cargo = {dice:float(), "parcel", {}}}, "ChildOf", crate)
end

local previous
local function system(name, queries, f, options)
  options = options or {}
  options.after, previous = previous, name
  world:system(name, queries, f, options)
end

system("part", {"Entity, Greets", "Entity, TowedBy"}, function(greeters, towed)
  for e in greeters:each() do world:unlink_all(e, "Greets") end
  for e in towed:each() do world:unlink_all(e, "TowedBy") end
end)
system("sail", "mut Position IsA*:Speed", function(q)
  q:update("Position.x += IsA*:Speed.value, Position.y += normal() * 0.7")
end)
system("meet", "mut Memory", function(q)
  for e, memory in q:each() do
    if memory.met and not world:alive(memory.met) then memory.misses = memory.misses + 1 end
    local near = world:within("Position", 3, e)
    for _, other in ipairs(near) do
      world:link(e, "Greets", other, math.abs((world:offset("Position", e, other))))
    end
    if #near > 0 and dice:chance(0.3) then
      memory.met = dice:pick(near)
      world:set(near[1], "Mark", dice:int(1, 1000))
      -- The way is always eastwards, so no ships tow each other in a circle.
      if world:offset("Position", e, near[1]) > 0 then world:link(e, "TowedBy", near[1]) end
    elseif memory.met and world:alive(memory.met) then
      world:set(memory.met, "Mark", -1) -- however far it has gone
    end
  end
end)
system("listen", "mut Memory @fan:Load, @fan{Greets[@this]}", function(q)
  q:update(".heard = .heard * 0.5 + @fan:Load.kg")
end)
system("weigh", "mut Load @part:Cargo, @part{ChildOf+[@this]}", function(q)
  q:update(".kg = .kg * 0.9 + @part:Cargo.kg")
end)
system("trade", "Position, Ship", function(q)
  for e, at in q:each() do
    local crate = world:sources(e, "ChildOf")[1]
    local other = world:target(e, "Greets")
    if crate and other and dice:chance(0.2) then world:link(crate, "ChildOf", other) end
    if dice:chance(0.03) then
      world:despawn(e)
    elseif dice:chance(0.04) then
      local young = world:spawn{Ship = true, Position = at, Load = 0, Memory = {met = e}}
      world:link(young, "IsA", kinds[2])
      world:link(world:spawn{Cargo = {0.1, "new", {1, 2}}}, "ChildOf", young)
    end
  end
end)
system("launch", nil, function()
  world:link(world:spawn{Ship = true, Position = {dice:float() * side, 0}, Load = 1,
    Memory = true}, "IsA", kinds[1])
end, {every = 2.5})
system("alarm", nil, function()
  local log = world:resource("Log")
  log.alarms = log.alarms + 1
  world:set_resource("Log", log)
end, {when = "Entity, Mark.value > 990"})
system("sum", "Cargo", function(q)
  local log = world:resource("Log")
  for i, row in ipairs(q:summary("count, sum(Cargo.kg), max(Cargo.kg)", {by = "Cargo.label"})) do
    log.kg, log.groups, log.top = log.kg / 2 + row[3], log.groups + i * row.count, row[4]
  end
  world:set_resource("Log", log)
end)
