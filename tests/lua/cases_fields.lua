-- The two ways to reach fields by name: `w:field` and `q:map`.
local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function populate(w, count, options)
  w:component("Health", "hp: i32, max: {type: f32, default: 9}", options)
  w:component("Armor", "points: u8")
  w:component("Player")
  local values = {}
  for i = 1, count do values[i] = {hp = i} end
  return w:spawn_many(count, {Health = values})
end

local function bytes_made_by(work)
  collectgarbage("stop")
  local before = collectgarbage("count")
  work()
  local after = collectgarbage("count")
  collectgarbage("restart")
  return (after - before) * 1024
end

for _, sparse in ipairs{false, true} do
  local storage = sparse and " (sparse)" or ""

  case("an accessor follows each entity as rows move" .. storage, function(w)
    local all = populate(w, 4, {sparse = sparse})
    local hp = w:field("Health.hp")
    w:add(all[2], "Player")
    w:despawn(all[1])
    w:remove(all[3], "Health")
    local heir = w:spawn{Health = {hp = 50}}
    hp[all[4]] = hp[all[4]] + hp[all[2]]
    same({hp[all[2]], hp[all[3]], w:get(all[4], "Health")}, {2, nil, {hp = 6, max = 9.0}})
    fails("has no Health", function() hp[all[3]] = 1 end)
    local dead = fails("", function() w:get(all[1], "Health") end):match("^.-%d: (.*)")
    fails(dead, function() return hp[all[1]] end)
    fails(dead, function() hp[all[1]] = 1 end)
    fails("expected an entity", function() return hp.x end)
    fails("expected an entity", function() hp[tostring(heir)] = 1 end)
    same(hp[heir], 50)
  end)

  case("a write through an accessor is a change, unless it is refused" .. storage, function(w)
    local all = populate(w, 200, {sparse = sparse})
    local hp, reader = w:field("Health.hp"), w:query(">Health")
    for _, e in ipairs{all[70], all[5], all[70]} do
      reader:entities()
      hp[e] = hp[all[1]]
      fails("Health.hp: ", function() hp[all[2]] = 0.5 end)
      same(reader:entities(), {e})
    end
    for _ in w:query("?res Armor"):each() do
      hp[all[9]] = 0
      same({hp[all[9]], reader:entities()}, {0, {all[9]}})
    end
  end)

  case("map marks only what it stores, and its own query misses that" .. storage, function(w)
    local all = populate(w, 1000, {sparse = sparse})
    w:set(all[800], "Armor", 1)
    local reader, writer = w:query(">Health"), w:query("mut Health, >Health")
    reader:entities()
    writer:map("Health.hp Health.max", function(e, hp, max)
      same(e, all[hp])
      if hp == 700 then return 0, max + 1 end
      if hp == 300 then return 3.0 end
    end)
    same({reader:entities(), writer:entities()}, {{all[300], all[700]}, {}})
    same(w:get(all[700], "Health"), {hp = 0, max = 10.0})
    same(w:get(all[300], "Health"), {hp = 3, max = 9.0})
  end)

  case("map follows a query's order and its comparisons" .. storage, function(w)
    local all = populate(w, 6, {sparse = sparse})
    local q = w:query("mut Health, Health.hp != 3", {sort_by = "Health.hp", descending = true})
    local reader, rank, ranks, hp = w:query(">Health"), 0, {}, w:field("Health.hp")
    reader:entities()
    q:map("Health.hp", function()
      rank = rank + 10
      return rank
    end)
    for i, e in ipairs(all) do ranks[i] = hp[e] end
    same({ranks, reader:count()}, {{50, 40, 3, 30, 20, 10}, 5})
  end)
end

case("neither makes garbage for each entity", function(w)
  local all = populate(w, 5000)
  local q, hp = w:query("mut Health"), w:field("Health.hp")
  local function work()
    q:map("Health.hp", function(e, value)
      hp[e] = hp[e] + 1
      return value + 1
    end)
  end
  assert(bytes_made_by(work) < #all)
  same(hp[all[10]], 11)
end)

case("both reach strings, enums, entities and nested structs", function(w)
  w:component("Point", "x: f32, y: f64")
  w:component("Ship", "at: Point, name: string, mood: {enum: [calm, wild]}, foe: entity")
  local a, b = w:spawn{Ship = {name = "a"}}, w:spawn{Name = "old"}
  local y, name = w:field("Ship.at.y"), w:field("Ship.name")
  local mood, foe = w:field("Ship.mood"), w:field("Ship.foe")
  same({y[a], name[a], mood[a], foe[a], name[b]}, {0.0, "a", "calm"})
  y[a], name[a], mood[a], foe[a] = 2, "b", "wild", b
  w:query("mut Ship"):map("Ship.name Ship.mood Ship.foe Ship.at.x Ship.at.y", function(_, ...)
    same({...}, {"b", "wild", b, 0.0, 2.0})
    return "c", "calm", nil, 1
  end)
  same(w:get(a, "Ship"), {at = {x = 1.0, y = 2.0}, name = "c", mood = "calm"})
  same(w:lookup("old"), b)
  w:field("Name.value")[b] = "new"
  same({w:lookup("old"), w:lookup("new")}, {nil, b})
  w:query("mut Name"):map("Name.value", function() return "newer" end)
  same({w:lookup("new"), w:lookup("newer")}, {nil, b})
end)

case("a name that is not that of a single value is refused", function(w)
  populate(w, 1)
  w:component("Route", "stops: [i32]")
  local q = w:query("Health ?Route")
  for name, message in pairs{
    ["Helth.hp"] = "did you mean 'Health'", ["Health.hq"] = "unknown field 'hq'",
    ["Health."] = "unknown field ''", ["Health.hp.x"] = "Health.hp: it is not a struct",
    ["Health"] = "a single value", ["Route.stops"] = "a single value",
    ["ChildOf.x"] = "is a relation",
  } do
    fails(message, function() w:field(name) end)
    fails(message, function() q:map(name, print) end)
  end
  fails("does not fetch", function() q:map("Armor.points", print) end)
  fails("does not fetch", function() w:query("res Armor"):map("Armor.points", print) end)
  fails("at most 200", function() q:map(("Health.hp "):rep(201), print) end)
  q:map(("Health.hp "):rep(200), function(...) same(select("#", ...), 201) end)
end)

case("an accessor follows a migration, and keeps its world", function()
  local own = quoin.world()
  local e = populate(own, 1)[1]
  local hp, max = own:field("Health.hp"), own:field("Health.max")
  own:migrate("Health", "title: string, hp: f64")
  hp[e] = hp[e] + 0.5
  same(own:get(e, "Health"), {title = "", hp = 1.5})
  fails("unknown field 'max'", function() return max[e] end)
  fails("unknown field 'max'", function() max[e] = 1 end)
  own:close()
  fails("the world is closed", function() return hp[e] end)
  fails("the world is closed", function() hp[e] = 1 end)

  local function orphan()
    local other = quoin.world()
    return populate(other, 1)[1], other:field("Health.hp")
  end
  e, hp = orphan()
  collectgarbage()
  collectgarbage()
  same(hp[e], 1)
end)

case("map gives nil for what is absent, and refuses a wrong result", function(w)
  local a, b = table.unpack(populate(w, 2))
  w:set(b, "Armor", 4)
  local q = w:query("mut Health ?mut Armor")
  q:map("Armor.points Health.hp", function(_, points, hp) return points and points + 1, -hp end)
  same({w:get(a, "Health").hp, w:get(b, "Health").hp, w:get(b, "Armor")}, {-1, -2, {points = 5}})
  fails("has no Armor", function() q:map("Armor.points", function() return 1 end) end)
  fails("more values than", function() q:map("Health.hp", function() return 1, 2 end) end)
  fails("Health.hp: ", function() q:map("Health.hp", function() return nil end) end)
  fails("read-only", function() w:query("Health"):map("Health.hp", function() return 1 end) end)
  same({w:get(a, "Health").hp, w:is_deferred()}, {-1, false})
end)

case("map queues changes as a loop does, however it ends", function(w)
  local all = populate(w, 3)
  local q, thrown = w:query("mut Health"), {}
  local _, caught = pcall(q.map, q, "Health.hp", function(e, hp)
    w:add(e, "Player")
    w:set(all[3], "Health", {hp = 30})
    same({w:has(e, "Player"), w:get(all[3], "Health").hp}, {false, 30})
    if hp == 2 then error(thrown) end
    return 10
  end)
  assert(caught == thrown)
  same({w:query("Player"):count(), w:get(all[1], "Health").hp, w:is_deferred()}, {2, 10, false})
  fails("cycle", function() q:map("", function(e) w:link(e, "ChildOf", e) end) end)
  assert(not pcall(coroutine.wrap(function() q:map("", function() coroutine.yield() end) end)))
  same(w:is_deferred(), false)
end)

case("map stores nothing once its loop is closed, and outlasts its query", function(w)
  local all = populate(w, 2)
  local q = w:query("mut Health")
  fails("closed while it ran", function()
    q:map("Health.hp", function(e)
      w:despawn(e)
      pcall(w.step, w, 1)
      return 99
    end)
  end)
  same(w:get(all[2], "Health").hp, 2)
  w:spawn{Health = {hp = 3}, Player = true}
  q:map("Health.hp", function(_, hp)
    q:close()
    collectgarbage()
    return -hp
  end)
  same(w:query("Health.hp < 0"):count(), 2)
end)

case("a loop within map sees a component as it was last migrated", function(w)
  local e = populate(w, 1)[1]
  for _, health in w:query("Health"):each() do same(health.hp, 1) end
  w:migrate("Health", "title: string, hp: i64")
  w:query("Health"):map("", function()
    for _, health in w:query("mut Health"):each() do health.hp = health.hp + 1 end
  end)
  same(w:get(e, "Health"), {title = "", hp = 2})
end)

case("a system may map its query", function(w)
  local e = populate(w, 1)[1]
  w:system("grow", "mut Health", function(q, dt)
    q:map("Health.max", function(_, max) return max + dt end)
  end)
  w:step(0.5)
  same(w:get(e, "Health").max, 9.5)
end)

return check.cases
