local check = require "check"
local case, same, fails = check.case, check.same, check.fails

local function write(path, text)
  local file <close> = assert(io.open(path, "w"))
  file:write(text)
end

case("a reload lists what it applied", function(w)
  w:component("Health", "hp: f32, max: f32")
  local host = w:spawn()
  local scene = w:load_text("entities: {a: {Health: [1, 2]}, b: }", {under = host})
  local a, b = scene:find("a"), scene:find("b")
  same(scene:info(), {host = host, entity_count = 2})
  same(scene:reload_text("entities: {a: {Health: [1, 3]}}"), {
    {kind = "set", entity = a, key = "a", component = "Health"},
    {kind = "despawn", entity = b, key = "b"},
  })
  w:set(a, "Health", {hp = 0, max = 3})
  same(#scene:reload_text("entities: {a: {Health: [1, 3]}}", {reset = true}), 1)
  same(w:get(a, "Health").hp, 1.0)
  fails("came from a text", function() scene:reload() end)
  fails("did you mean 'reset'", function() scene:reload{rest = true} end)
  same(w:scenes()[1]:find("a"), a)
  scene:unload()
  same({w:alive(a), #w:scenes()}, {false, 0})
  fails("unloaded", function() scene:find("a") end)
end)

case("a reload in a loop waits for its end", function(w)
  local scene = w:load_text("entities: {a: }")
  for _ in w:query("Name"):each() do
    same(scene:reload_text("entities: {a: , b: }"), nil)
    same(scene:find("b"), nil)
  end
  assert(scene:find("b"))
end)

case("a prefab's spawn overrides only the fields that are given", function(w)
  w:component("Gun", "ammo: i32, sight: entity")
  local prefab = w:prefab_text("entities: {gun: {Gun: [6, sight], children: {sight: }}}")
  local gun = prefab:spawn{Gun = {ammo = 1}}
  same(w:get(gun, "Gun"), {ammo = 1, sight = w:sources(gun, "ChildOf")[1]})
  same(w:get(prefab:spawn{Gun = {}}, "Gun").ammo, 6)
  prefab:reload_text("entities: {gun: {Gun: {ammo: 8}}}")
  same(w:get(prefab:spawn(), "Gun"), {ammo = 8})
  fails("did you mean 'ammo'", function() prefab:spawn{Gun = {amo = 1}} end)
  prefab:close()
  fails("closed", function() prefab:spawn() end)
end)

case("a live prefab's instances follow its file, around their overrides", function(w)
  local path = os.tmpname()
  local types = "types: {Health: {hp: i32, max: i32}}\n"
  write(path, types .. "entities: {orc: {Health: [10, 10]}}")
  local orcs, watcher = w:prefab(path, {live = true}), w:watcher{interval = 1}
  local plain, weak = orcs:spawn(), orcs:spawn{Health = {max = 5}}
  write(path, types .. "entities: {orc: {Health: [12, 15], children: {axe: }}}")
  watcher:poll(0)
  same(watcher:poll(1), {path})
  same({w:get(plain, "Health"), w:get(weak, "Health")}, {{hp = 12, max = 15}, {hp = 12, max = 5}})
  same(#w:sources(weak, "ChildOf"), 1)
  same(#w:scenes(), 0)
  os.remove(path)
  fails("live", function() w:load_text("entities: {a: }", {live = true}) end)
end)

case("a system spawns a live prefab as a restore has left it", function(w)
  w:component("Health", "hp: i32, max: i32")
  local orcs = w:prefab_text("entities: {orc: {Health: [10, 10]}}", {live = true})
  local checkpoint = w:checkpoint()
  orcs:reload_text("entities: {orc: {Health: [10, 15]}}")
  w:restore(checkpoint)
  local orc
  w:system("breed", nil, function() orc = orcs:spawn{Health = {hp = 4}} end)
  w:step(1)
  same(w:get(orc, "Health"), {hp = 4, max = 10})
  orcs:reload_text("entities: {orc: {Health: [11, 15]}}")
  same(w:get(orc, "Health"), {hp = 4, max = 15})
end)

case("a watcher reloads scenes and names the files that changed", function(w)
  local level, notes = os.tmpname(), os.tmpname()
  write(level, "entities: {a: }")
  local scene, watcher = w:load(level), w:watcher{interval = 1}
  watcher:add(notes)
  write(level, "entities: {b: }")
  write(notes, "x")
  same(watcher:poll(0), {})
  same(watcher:poll(1), {level, notes})
  assert(scene:find("b"))
  write(level, "entities: {b: {Nme: c}}")
  watcher:poll(2)
  fails("did you mean 'Name'", function() watcher:poll(3) end)
  os.remove(level)
  os.remove(notes)
end)

return check.cases
