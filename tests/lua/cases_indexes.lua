-- Indexes and spaces.
local check = require "check"
local case, same, fails = check.case, check.same, check.fails

case("an index serves queries, whichever way the field is written", function(w)
  w:component("Player", "id: i32")
  local values = {}
  for i = 1, 500 do values[i] = {id = i} end
  local players = w:spawn_many(#values, {Player = values})
  w:index("Player.id")
  local by_id = w:query("Entity, Player.id == $id")
  local function find(id) return by_id:bind("id", id):first() end
  same(find(7), players[7])
  assert(by_id:explain():find("index: Player.id", 1, true))

  w:field("Player.id")[players[7]] = -7
  same({find(7), find(-7)}, {nil, players[7]})
  w:query("mut Player, Player.id > 498"):update(".id += 1000")
  same(find(1500), players[500])
  for e, player in w:query("Entity mut Player, Player.id < 4"):each() do
    same(find(player.id), e)
    player.id = player.id - 100
    same(find(player.id), e)
  end

  w:drop_index("Player.id")
  assert(not by_id:explain():find("index", 1, true))
  fails("it has none", function() w:drop_index("Player.id") end)
  fails("cannot index 'Player.idd'", function() w:index("Player.idd") end)
end)

case("observers see an index and a space as the world is", function(w)
  w:component("Unit", "x: f32, y: f32")
  w:index("Unit.x")
  w:space("Unit")
  local seen = {}
  for _, event in ipairs{"add", "set", "remove"} do
    w:observe(event, "Unit", function(e)
      local unit = w:get(e, "Unit")
      local by_value = w:query("Entity, Unit.x == $x"):bind("x", unit.x):first()
      seen[event] = by_value == e and w:within("Unit", 0, {unit.x, 0})[1] == e
    end)
  end
  local units = {w:spawn{Unit = {1, 0}}, w:spawn{Unit = {2, 0}}}
  w:set(units[1], "Unit", {3, 0})
  w:despawn(units)
  same(seen, {add = true, set = true, remove = true})
  same(w:nearest("Unit", 9, {0, 0}), {})
  same(w:query("Entity, Unit.x > 0"):count(), 0)
end)

case("summaries, updates, targets and despawns take rows from an index or a space", function(w)
  w:component("Unit", "x: f32, y: f32")
  local values = {}
  for i = 1, 500 do values[i] = {i, 0} end
  local units = w:spawn_many(#values, {Unit = values})
  w:link(units[5], "ChildOf", units[400])
  w:index("Unit.x")
  w:space("Unit")
  local near = w:query("mut Unit, within(Unit, 1, 10, 0) | Unit.x == 20")
  near:update(".y += 0.5")
  local total = w:query("Unit"):summary("sum(Unit.y)")
  same(w:query("Unit, Unit.x < 30"):summary("sum(Unit.y)"), total)
  same(w:query("Entity, Unit.y > 0"):count(), 4)
  same(w:query("Entity, ChildOf{inside(Unit, 399, -1, 401, 1)}"):first(), units[5])
  local parents = {}
  for _, unit in w:query("ChildOf:Unit, Unit.x < 9"):each() do table.insert(parents, unit.x) end
  same(parents, {400.0})
  near:despawn()
  same(w:query("Unit"):count(), 498)
end)

case("a space is searched by calls and by queries", function(w)
  w:component("Position", "x: f32, y: f32")
  w:space("Position", {wrap = {100, 100}})
  local a = w:spawn{Position = {1, 50}}
  local b = w:spawn{Position = {99, 50}}
  local c = w:spawn{Position = {50, 50}}
  w:spawn{Position = {0 / 0, 50}}
  same(w:within("Position", 5, a), {b})
  same(w:within("Position", 5, {0, 50}), {a, b})
  same(w:nearest("Position", 9, {98, 50}), {b, a, c})
  same(w:nearest("Position", 1, b), {a})
  same(w:inside("Position", {-5, 0}, {5, 60}), {a, b})
  same({w:offset("Position", a, b)}, {-2.0, 0.0})
  same(w:query("Entity, within(Position, 2, $x, $y)"):bind("x", 51):bind("y", 51):first(), c)
  same(w:query("Position, !inside(Position, -5, 0, 5, 60)"):count(), 2)

  w:system("swap", "Entity mut Position", function(q)
    for e, position in q:each() do
      if e == c then
        position.x = 2
        same(w:within("Position", 1, a), {c})
      end
    end
  end)
  w:step(1)
  same(w:nearest("Position", 1, a), {c})
end)

case("a space has three axes, or the fields that it names", function(w)
  w:component("Body", "at: [f64, 3], mass: f32")
  fails("name its `fields`", function() w:space("Body") end)
  w:space("Body", {fields = {"at[0]", "at[1]", "at[2]"}})
  local e = w:spawn{Body = {at = {1, 2, 3}}}
  same(w:within("Body", 1, {1, 2, 4}), {e})
  same(w:query("Entity, inside(Body, 0, 0, 0, 2, 2, 2)"):count(), 0)
  fails("{x, y, z}", function() w:within("Body", 1, {1, 2}) end)
  fails("a radius", function() w:within("Body", -1, e) end)
  fails("lengths", function() w:space("Body", {wrap = 100}) end)
  w:migrate("Body", "mass: f32")
  fails("the coordinate 'at[0]' of Body", function() w:nearest("Body", 1, e) end)
  w:drop_space("Body")
  fails("has not been declared a space", function() w:inside("Body", {0, 0}, {1, 1}) end)
end)

case("a search sees each write of the loop around it", function(w)
  w:component("Unit", "x: f32, y: f32")
  local values = {}
  for i = 1, 300 do values[i] = {i, 0} end
  w:spawn_many(#values, {Unit = values})
  w:space("Unit")
  local y = w:field("Unit.y")
  for _, text in ipairs{"Entity mut Unit", "Entity mut Unit, >Unit"} do
    local units = w:query(text)
    for e, unit in units:each() do
      unit.x = -unit.x
      same(w:within("Unit", 0, {unit.x, unit.y}), {e})
      unit.y = unit.y + 5
      unit.x = -unit.x
      same(w:within("Unit", 0, {unit.x, unit.y}), {e})
    end
    same(units:count(), text:find(">") and 0 or 300)
  end
  w:query("mut Unit"):map("Unit.x", function(e, x)
    y[e] = -1
    same(w:within("Unit", 0, {x, -1}), {e})
    same(#w:within("Unit", 0, {x + 999, -1}), x > 1 and 1 or 0)
    return x + 1000
  end)
end)

return check.cases
