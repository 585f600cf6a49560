local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function declare(w)
  w:component("Health", "hp: i32, max: {type: i32, default: 100}")
  w:component("Player")
end

case("an entity gains, changes and loses components", function(w)
  declare(w)
  local e = w:spawn{Health = {hp = 30}, Player = true}
  same(w:get(e, "Health"), {hp = 30, max = 100})
  same(w:get(e, "Player"), {})
  w:get(e, "Health").hp = 0
  w:add(e, "Health")
  same(w:get(e, "Health").hp, 30)
  w:set(e, "Health", {max = 5})
  same(w:get(e, "Health"), {hp = 0, max = 5})
  w:remove(e, "Health")
  same({w:get(e, "Health"), w:has(e, "Health"), w:components_of(e)}, {nil, false, {"Player"}})
  w:clear(e)
  same({w:alive(e), w:components_of(e)}, {true, {}})
  w:despawn(e)
  same({w:alive(e), w:alive(nil), w:has(e, "Player")}, {false, false, false})
end)

case("a symmetric relation links both ways", function(w)
  w:relation("Allied", {many = true, symmetric = true, fields = "trust: i32"})
  local ann, cat = w:spawn(), w:spawn()
  w:link(ann, "Allied", cat, {trust = 1})
  for e in w:query("Entity, Allied"):each() do
    if e == cat then w:link(cat, "Allied", ann, {trust = 2}) end
  end
  same({w:target(cat, "Allied"), w:link_data(ann, "Allied", cat)}, {ann, {trust = 2}})
  w:unlink(cat, "Allied", ann)
  same(w:targets(ann, "Allied"), {})
  fails("both `symmetric` and `acyclic`", function()
    w:relation("Above", {symmetric = true, acyclic = true})
  end)
end)

case("a mistake is an error with its line, and changes nothing", function(w)
  declare(w)
  local e, dead = w:spawn{Health = {1, 2}}, w:spawn()
  w:despawn(dead)
  fails("did you mean 'Health'", function() w:get(e, "Helth") end)
  fails("Health: unknown field 'mox'; did you mean 'max'", function()
    w:set(e, "Health", {hp = 9, mox = 1})
  end)
  fails("is not alive", function() w:set(dead, "Player") end)
  fails("is not alive", function() w:get(dead, "Health") end)
  fails("is not alive", function() w:despawn{e, dead} end)
  fails("expected an entity, not nil", function() w:despawn(nil) end)
  fails("expected an entity, not 1.5", function() w:get(1.5, "Health") end)
  fails("expected an entity, not string", function() w:get("Health", e) end)
  fails("call it with a colon", function() w.spawn{} end)
  fails("a component's name, not 1", function() w:spawn{"Player"} end)
  fails("use 'set'", function() w:add(e, "Health", {3}) end)
  fails("did you mean 'sparse'", function() w:component("Hot", nil, {spars = true}) end)
  fails("'sparse' is true or false", function() w:component("Hot", nil, {sparse = 1}) end)
  fails("did you mean 'f32'", function() w:component("Hot", "heat: f33") end)
  fails("another layout", function() w:component("Health", "hp: f32") end)
  fails("reserved word", function() w:component("mut") end)
  fails("zero byte", function() w:component("Player\0") end)
  same({w:stats().entities, w:get(e, "Health")}, {1, {hp = 1, max = 2}})
  same(w:describe("Hot"), nil)
end)

case("room is reserved and given back", function(w)
  declare(w)
  local tables = w:stats().tables
  w:reserve(100, "Health", "Player")
  same(w:stats().tables, tables + 1)
  local e = w:spawn{Health = {7}, Player = true}
  w:shrink()
  same({w:stats().tables, w:get(e, "Health").hp}, {tables + 1, 7})
  fails("did you mean 'Health'", function() w:reserve(1, "Helth") end)
  fails("expected a count", function() w:reserve("Health") end)
  fails("queued", function() w:batch(function() w:shrink() end) end)
end)

case("many entities are spawned and despawned in one call", function(w)
  declare(w)
  local made = w:spawn_many(3, {Health = {{1}, {hp = 2}, true}, Player = true, Name = false})
  same({#made, w:get(made[2], "Health").hp, w:has(made[3], "Player")}, {3, 2, true})
  same(w:has(made[1], "Name"), false)
  fails("a list of 3 values", function() w:spawn_many(3, {Health = {{1}}}) end)
  fails("Health.hp", function() w:spawn_many(2, {Health = {{1}, {"x"}}}) end)
  fails("expected a count, not -1", function() w:spawn_many(-1) end)
  fails("out of memory", function() w:spawn_many(math.maxinteger) end)
  same(w:spawn_many(0), {})
  w:despawn{made[1], made[3]}
  same(w:query("Entity"):entities(), {made[2]})
  w:despawn_all()
  same(w:stats().entities, 0)
end)

case("components take every option", function(w)
  declare(w)
  w:component("Ghost", "x: {type: f32, default: 2, was: y}, seen: [u8]", {
    sparse = true, hides = true, required = {"Health"}, was = "Spook",
    not_saved = {"seen"}, not_replicated = {"x"}, steps = {x = 0.5},
  })
  same(w:describe("Ghost"), {
    name = "Ghost", was = "Spook", size = 24, required = {"Health"}, sparse = true, hides = true,
    transient = false, relation = false, many = false, owned = false, acyclic = false,
    symmetric = false,
    fields = {
      {name = "x", type = "f32", default = 2.0, was = "y", step = 0.5, not_saved = false,
       not_replicated = true},
      {name = "seen", type = "[u8]", default = {}, step = 0.0, not_saved = true,
       not_replicated = false},
    },
  })
  same(w:has(w:spawn{Ghost = true}, "Health"), true)
  same(w:query("Health"):count(), 0)
  same(w:components(), {"Name", "ChildOf", "IsResource", "Disabled", "Health", "Player", "Ghost"})
  fails("unknown field 'z'", function() w:component("Odd", "x: f32", {not_saved = {"z"}}) end)
end)

case("a migration converts values, and loops see the new fields", function(w)
  declare(w)
  local e = w:spawn{Health = {3, 4}}
  local q = w:query("mut Health")
  for _, health in q:each() do
    health.hp = 5
    fails("cannot migrate", function() w:migrate("Health", "hp: f64") end)
  end
  w:migrate("Health", "name: string, points: {type: f64, was: hp}")
  for _, health in q:each() do
    health.points = health.points + 0.5
    fails("unknown field 'hp'", function() return health.hp end)
  end
  same(w:get(e, "Health"), {name = "", points = 5.5})
end)

case("resources are set, listed and removed", function(w)
  declare(w)
  same({w:resource("Health"), w:resource_entity("Health"), w:resources()}, {nil, nil, {}})
  w:set_resource("Health", {7})
  same({w:resource("Health"), w:resources()}, {{hp = 7, max = 100}, {"Health"}})
  local home = w:resource_entity("Health")
  w:remove_resource("Health")
  same({w:resource("Health"), w:alive(home)}, {nil, true})
end)

case("observers hear of a spawn's components in one order, whatever the table's", function(w)
  local heard, components = {}, {}
  for i = 1, 12 do
    w:component("Tag" .. i)
    w:observe("add", "Tag" .. i, function() table.insert(heard, "Tag" .. i) end)
    components["Tag" .. i] = true
  end
  same(w:components_of(w:spawn(components)), heard)
end)

case("scenes load from text and from files", function(w)
  declare(w)
  local host = w:spawn{Name = "host"}
  local text = [[
types: {Target: {who: entity}}
entities: {bob: {Health: [1], Target: "@foe", children: {axe: {}}}}
]]
  local scene = w:load_text(text, {under = host, bind = {foe = host}})
  local axe = scene:find("bob/axe")
  same(w:path(axe), "host/bob/axe")
  same({w:lookup("host/bob/axe"), w:lookup("bob/axe", host)}, {axe, axe})
  same({w:get(scene:find("bob"), "Target").who, scene:find("nobody")}, {host})
  same(w:parse("Target", "host/bob/axe"), {who = axe})
  fails("camp:2:", function() w:load_text(text, {name = "camp"}) end)
  fails("missing.yaml", function() w:load("missing.yaml") end)

  local path = os.tmpname()
  assert(io.open(path, "w")):write(text):close()
  local loaded = w:load(path, {allow_unbound = true})
  os.remove(path)
  same(w:get(loaded:find("bob"), "Target"), {})

  w:batch(function()
    same(w:load_text("entities: {early: {}}"), nil)
    w:defer(function() scene = w:load_text("entities: {late: {}}") end)
  end)
  assert(w:lookup("early") and scene:find("late") == w:lookup("late"))
end)

case("links keep their order and their data", function(w)
  w:relation("Likes", {many = true, fields = "weight: {type: i32, default: 1}"})
  local a, b, c = table.unpack(w:spawn_many(3))
  w:link(a, "Likes", c, 5)
  w:link(a, "Likes", b)
  w:link(a, "Likes", c)
  same({w:targets(a, "Likes"), w:target(a, "Likes"), w:source_count(c, "Likes")}, {{c, b}, c, 1})
  same({w:link_data(a, "Likes", c), w:link_data(b, "Likes", c)}, {{weight = 5}})
  w:link(a, "Likes", c, true)
  same(w:link_data(a, "Likes", c), {weight = 1})
  w:unlink(a, "Likes", c)
  same(w:targets(a, "Likes"), {b})
  fails("use unlink_all", function() w:unlink(a, "Likes", w:lookup("nobody")) end)
  same(w:targets(a, "Likes"), {b})
  w:unlink(a, "Likes")
  same({w:target(a, "Likes"), w:sources(b, "Likes")}, {nil, {}})
  fails("is a relation", function() w:spawn{ChildOf = a} end)
  fails("not a relation", function() w:sources(a, "Name") end)
end)

case("a tree is walked, cloned, disabled and spliced", function(w)
  local root, a, b, leaf = table.unpack(w:spawn_many(4))
  w:replace(root, "ChildOf", {a, b})
  w:link(leaf, "ChildOf", a)
  same({w:descendants(root, "ChildOf")}, {{a, leaf, b}, {1, 2, 1}})
  same(w:ancestors(leaf, "ChildOf"), {a, root})
  local copy = w:clone(a)
  same({w:sources(root, "ChildOf"), w:source_count(copy, "ChildOf")}, {{a, b, copy}, 1})
  w:enable(a, false)
  same(w:query("Entity"):count(), 4)
  w:enable(a, true)
  same(w:query("Entity"):count(), 6)
  fails("a position from 1", function() w:splice(root, "ChildOf", 0, 0, {}) end)
  fails("gaps", function() w:replace(root, "ChildOf", {a, nil, b}) end)
  fails("cycle", function() w:link(root, "ChildOf", leaf) end)
  w:splice(root, "ChildOf", 1, 1, {}, {despawn_dropped = true})
  same({w:sources(root, "ChildOf"), w:alive(leaf)}, {{b, copy}, false})
end)

case("sources sort stably, in their turn, and not at all after an error", function(w)
  local root, rows = w:spawn(), w:spawn_many(7)
  local key = {}
  for i, row in ipairs(rows) do key[row] = i % 3 end
  local function less(a, b) return key[a] < key[b] end
  w:batch(function()
    w:replace(root, "ChildOf", rows)
    w:sort_sources(root, "ChildOf", less)
  end)
  local sorted = {rows[3], rows[6], rows[1], rows[4], rows[7], rows[2], rows[5]}
  same(w:sources(root, "ChildOf"), sorted)
  local calls = 0
  fails("tired", function()
    w:sort_sources(root, "ChildOf", function(a, b)
      calls = calls + 1
      if calls == 6 then error("tired") end
      return a > b
    end)
  end)
  same(w:sources(root, "ChildOf"), sorted)
end)

case("grouping puts the sources of one target side by side", function(w)
  local left, right, rows = w:spawn(), w:spawn(), w:spawn_many(4)
  for i, row in ipairs(rows) do w:link(row, "ChildOf", i % 2 == 0 and left or right) end
  w:group_sources("ChildOf")
  local parents = {}
  for e in w:query("Entity, ChildOf"):each() do parents[#parents + 1] = w:target(e, "ChildOf") end
  same(parents, {left, left, right, right})
end)

case("a closed world refuses every call, and its observers hear of the end", function()
  local q, log, kept, seen
  do
    local own <close> = quoin.world()
    declare(own)
    own:set_resource("Health", {9})
    own:spawn{Player = true}
    own:observe("remove", "Player", function() seen = own:resource("Health").hp end)
    own:system("quit", nil, function() own:close() end)
    fails("cannot close the world", function() own:step(1) end)
    fails("cannot close the world", function() own:batch(function() own:close() end) end)
    q, log, kept = own:query("Player"), own:log{spawns = true}, own
  end
  same(seen, 9)
  fails("the world is closed", function() kept:spawn() end)
  fails("the world is closed", function() q:count() end)
  fails("the world is closed", function() log:next() end)
  q:close()
  kept:close()
end)

return check.cases
