-- Whole columns as lists.
local check = require "check"
local case, same, fails = check.case, check.same, check.fails

local function populate(w)
  w:component("Health", "hp: u8, note: string")
  w:component("Armor", "points: f32")
  return {w:spawn{Health = {1, "a"}}, w:spawn{Health = {2, "b"}}, w:spawn{Health = {3, "c"}}}
end

case("a query gives its matches and a list for each field", function(w)
  local all = populate(w)
  w:set(all[2], "Armor", 0.5)
  local query = w:query("Health ?Armor", {sort_by = "Health.hp"})
  same({query:columns("Health.hp Health.note Armor.points")},
    {all, {1, 2, 3}, {"a", "b", "c"}, {[2] = 0.5}})
  same({w:query("Health, Health.hp > 9"):columns("Health.hp")}, {{}, {}})
  same(select("#", query:columns(("Health.hp "):rep(200))), 201)
  fails("in 'columns': the query does not fetch", function() query:columns("Name.value") end)
end)

case("a column is written in place, and counts as changed", function(w)
  local all = populate(w)
  local changed = w:query("Entity, >Health")
  changed:entities()
  for _ in w:query("Health"):each() do
    w:set_column("Health.hp", all, {10, nil, 30})
    w:set_column("Health.note", {all[1]}, {"new"})
    same(w:get(all[1], "Health"), {hp = 10, note = "new"})
  end
  same({changed:entities(), w:get(all[2], "Health").hp}, {{all[1], all[3]}, 2})
end)

case("a column with a fault changes nothing", function(w)
  local all = populate(w)
  local bare, dead = w:spawn(), w:spawn()
  w:despawn(dead)
  local hash = w:hash()
  fails("Health.hp", function() w:set_column("Health.hp", all, {7, 7, 256}) end)
  fails("Health.note", function() w:set_column("Health.note", all, {"x", {}}) end)
  fails("2 of the list has no Health",
    function() w:set_column("Health.hp", {all[1], bare}, {7, 7}) end)
  fails("", function() w:set_column("Health.hp", {all[1], dead}, {7, 7}) end)
  fails("more values than", function() w:set_column("Health.hp", all, {7, 7, 7, 7}) end)
  same(w:hash(), hash)
end)

return check.cases
