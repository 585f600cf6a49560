-- Snapshots, checkpoints and the hash.
local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function temporary(extension)
  local stem = os.tmpname()
  local path = stem .. extension
  return path, setmetatable({}, {__close = function() os.remove(stem) os.remove(path) end})
end

local function populate(w)
  w:component("Health", "hp: f32, max: {type: f32, default: 100}")
  w:relation("Likes", {many = true, fields = "weight: f32"})
  local ann, bob = w:spawn{Name = "ann"}, w:spawn{Name = "bob", Health = {hp = 30}}
  w:link(bob, "Likes", ann, {weight = 2})
  return ann, bob
end

case("a load replaces the world's entities when asked to", function(w)
  local ann = populate(w)
  local bytes, hash = w:save_bytes(), w:hash()
  w:despawn(ann)
  w:spawn{Health = {hp = 1}}
  fails("`replace`", function() w:load_bytes(bytes) end)
  w:load_bytes(bytes, {replace = true})
  same(w:hash(), hash)
end)

case("the hash counts what a scene says, and not where it was read from", function(w)
  local level = "types: {Health: {hp: f32}}\nentities: {boss: {Health: 9}}\n"
  local path, _ <close> = temporary(".yaml")
  assert(io.open(path, "wb")):write("# On Windows\r\n", (level:gsub("\n", "\r\n"))):close()
  w:load(path, {root = "/"})
  local other = quoin.world()
  local scene = other:load_text(level, {name = "elsewhere/level.yaml"})
  same(other:hash(), w:hash())
  same(other:compare(w), nil)

  scene:reload_text((level:gsub("9", "8")))
  other:set(scene:find("boss"), "Health", {hp = 9})
  assert(other:hash() ~= w:hash() and other:compare(w))
end)

case("a model's nodes are known again after a snapshot", function(w)
  local function export(meshes, nodes)
    return ('{"asset": {"version": "2.0"}, "meshes": [%s], "nodes": [%s]}'):format(meshes, nodes)
  end
  local model = export('{"name": "rock"}', '{"mesh": 0}')
  local rock = w:load_text(model, {name = "a.gltf"}):find("node0")
  local later = quoin.world()
  later:load_bytes(w:save_bytes())
  local scene = later:scenes()[1]
  scene:reload_text(export('{"name": "bush"}, {"name": "rock"}', '{"mesh": 0}, {"mesh": 1}'))
  same(scene:find("node1"), rock)
end)

case("a saved world opens with its handles, types and defaults", function(w)
  local ann, bob = populate(w)
  local path, _ <close> = temporary(".qns")
  for _, compress in ipairs{false, true} do
    w:save(path, {compress = compress})
    local opened <close> = quoin.open(path)
    same(opened:compare(w), nil)
    same(opened:hash(), w:hash())
    same(opened:link_data(bob, "Likes", ann), {weight = 2.0})
    opened:set(ann, "Health", {hp = 1})
    same(opened:get(ann, "Health").max, 100.0)
  end
  fails("unknown option 'json'", function() w:save(path, {json = true}) end)
  fails("cannot read the file", function() quoin.open(path .. ".absent") end)
  fails("`replace` or `merge`", function() w:load_snapshot(path) end)
end)

case("a merge gives the new handles", function(w)
  local ann, bob = populate(w)
  local handles = w:load_bytes(w:save_bytes(), {merge = true})
  same(w:stats().entities, 4)
  same(w:targets(handles[bob], "Likes"), {handles[ann]})
  same(w:targets(bob, "Likes"), {ann})
end)

case("a load tells what it dropped", function(w)
  local _, bob = populate(w)
  local newer <close> = quoin.world()
  newer:component("Health", "life: {type: f64, was: hp}")
  local warnings = {}
  newer:load_bytes(w:save_bytes(), {on_warning = function(text) table.insert(warnings, text) end})
  same(newer:get(bob, "Health"), {life = 30.0})
  same(warnings, {"the snapshot: Health.max was dropped: no field has that name, or had it"})
  fails("the limit is 10", function() newer:load_bytes(w:save_bytes(), {max_bytes = 10}) end)
end)

case("a restore revives and ends entities, and later checkpoints", function(w)
  local ann, bob = populate(w)
  local first <close>, hash = w:checkpoint(), w:hash()
  w:despawn(bob)
  local cat = w:spawn{Name = "cat"}
  local second = w:checkpoint()
  w:restore(first)
  same({w:alive(bob), w:alive(cat), w:hash()}, {true, false, hash})
  same({w:incarnation(ann), w:incarnation(bob)}, {0, 1})
  fails("an earlier one has been restored", function() w:restore(second) end)
  second:close()
  fails("an open checkpoint of this world", function() w:restore(second) end)
  fails("an open checkpoint of this world", function() quoin.world():restore(first) end)
  for _ in w:query("Name"):each() do
    fails("while changes are queued", function() w:restore(first) end)
  end
end)

case("a comparison names the entity, component and field", function(w)
  local other <close> = quoin.world()
  local _, bob = populate(w)
  populate(other)
  other:set(bob, "Health", {hp = 29})
  same(w:compare(other), {
    entity = bob, component = "Health", field = "hp",
    message = "#1.1 (bob): Health.hp is 30 in the first world, 29 in the second",
  })
end)

case("a scene in a snapshot still reloads", function(w)
  local text = "types: {Health: {hp: f32, max: f32}}\nentities: {boss: {Health: [10, %d]}}"
  local boss = w:load_text(text:format(10)):find("boss")
  w:set(boss, "Health", {hp = 4, max = 10})
  for _, merge in ipairs{false, true} do
    local later <close> = quoin.world()
    if merge then later:spawn() end
    later:load_bytes(w:save_bytes(), {merge = merge})
    local scene = later:scenes()[1]
    scene:reload_text(text:format(25))
    same(scene:find("boss") == boss, not merge)
    same(later:get(scene:find("boss"), "Health"), {hp = 4.0, max = 25.0})
  end
end)

case("a restore takes back a reload, which can then be made again", function(w)
  local text = "types: {Health: {hp: f32}}\nentities: {boss: {Health: %d}, %s: }"
  local scene = w:load_text(text:format(10, "rat"))
  local checkpoint <close>, rat = w:checkpoint(), scene:find("rat")
  scene:reload_text(text:format(25, "bat"))
  local reloaded = w:hash()
  w:restore(checkpoint)
  same({scene:find("rat"), w:get(scene:find("boss"), "Health").hp}, {rat, 10.0})
  same(scene:find("bat"), nil)
  scene:reload_text(text:format(25, "bat"))
  same(w:hash(), reloaded)
  scene:reload_text((text:gsub("f32", "f64")):format(25, "bat"))
  fails("has been migrated", function() w:restore(checkpoint) end)
end)

return check.cases
