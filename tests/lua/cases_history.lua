-- The history: recording, undoing and redoing.
local check = require "check"
local case, same, fails = check.case, check.same, check.fails

local function define(w)
  w:component("Health", "hp: f32, max: f32")
  w:component("Path", "steps: [i32], label: string")
  w:component("Target", "who: entity")
  w:relation("Likes", {many = true, fields = "weight: f32"})
end

local function populate(w)
  define(w)
  local ann = w:spawn{Name = "ann", Health = {10, 10}, Path = {steps = {1, 2}, label = "home"}}
  local bob = w:spawn{Name = "bob", Target = {ann}}
  w:link(bob, "Likes", ann, {weight = 2})
  w:set_resource("Health", {1, 1})
  return ann, bob
end

case("undo and redo name their edit, and give nil when there is none", function(w)
  local ann = populate(w)
  local history = w:history()
  same({history:undo(), history:redo()}, {})
  same({history:record("heal", function()
    w:set(ann, "Health", {10, 20})
    return 1, 2
  end)}, {1, 2})
  w:set(ann, "Health", {3, 20})
  same(history:undo(), "heal")
  same(w:get(ann, "Health"), {hp = 3.0, max = 10.0})
  same(w:history():entries(), {{name = "heal", undone = true, bytes = history:info().bytes}})
  same(history:redo(), "heal")
  same(w:get(ann, "Health"), {hp = 3.0, max = 20.0})
  history:clear()
  same(history:undo(), nil)
end)

case("every way in which a script writes a value is recorded", function(w)
  local ann, bob = populate(w)
  local history, first = w:history(), w:hash()
  local writes = {
    function() for _, health in w:query("mut Health"):each() do health.hp = 1 end end,
    function() for _, path in w:query("mut Path"):each() do path.steps[3] = 9 end end,
    function() for _, path in w:query("mut Path"):each() do path.label = "away" end end,
    function() for _, likes in w:query("mut Likes"):each() do likes[1].weight = 5 end end,
    function() for _, _, health in w:query("Path mut res Health"):each() do health.hp = 7 end end,
    function() for _, all in w:query("mut *, Path"):each() do all.Health.max = 7 end end,
    function() w:query("mut Health"):map("Health.hp", function(_, hp) return hp + 1 end) end,
    function() w:query("mut Health"):update("Health.hp += 1") end,
    function() w:query("mut Likes"):update("Likes.weight += 1") end,
    function() w:field("Health.hp")[ann] = 4 end,
    function() w:field("Path.label")[ann] = "far" end,
    function() w:batch(function() w:set(ann, "Health", {5, 5}) end) end,
    function() w:batch(function() w:link(bob, "Likes", ann, {weight = 8}) end) end,
  }
  for i, write in ipairs(writes) do
    history:record("write " .. i, write)
    local edited = w:hash()
    assert(edited ~= first, i)
    same({history:undo(), w:hash()}, {"write " .. i, first})
    same({history:redo(), w:hash()}, {"write " .. i, edited})
    history:undo()
  end
end)

case("a function that fails is rolled back, and its error passed on", function(w)
  local ann, bob = populate(w)
  local history, problem = w:history(), {}
  same({pcall(history.record, history, "fail", function()
    w:set(bob, "Health", {1, 1})
    w:despawn(ann)
    error(problem)
  end)}, {false, problem})
  ann = history:resolve(ann)
  same({w:lookup("ann"), w:get(bob, "Target").who, w:has(bob, "Health")}, {ann, ann, false})
  same({history:entries(), history:info().recording}, {{}, false})
  fails("while the history records", function()
    history:record("step", function() w:step(1) end)
  end)
  fails("while the history records", function()
    history:record("outer", function() history:record("inner", print) end)
  end)
end)

case("a drag is one edit, and the history keeps to its limits", function(w)
  local ann = populate(w)
  local history = w:history{max_edits = 2}
  for drag = 1, 3 do
    for frame = 1, 5 do
      history:record("drag", function() w:field("Health.max")[ann] = drag * 100 + frame end,
                     {merge = frame > 1})
    end
  end
  same({#history:entries(), history:info().max_edits}, {2, 2})
  history:undo()
  same(w:get(ann, "Health").max, 205.0)
end)

case("an undo that lacks an entity is refused, unless it may leave that out", function(w)
  local ann, bob = populate(w)
  local history = w:history()
  history:record("both", function()
    w:set(ann, "Health", {1, 1})
    w:set(bob, "Name", "rob")
  end)
  w:despawn(ann)
  fails('cannot undo "both": it needs the entity', function() history:undo() end)
  same(w:lookup("rob"), bob)
  same({history:undo{partly = true}}, {"both", 1})
  same(w:lookup("bob"), bob)
end)

local function level(types, entities)
  return ("types: {Health: {%s}, Target: {who: entity}}\nentities: {%s}"):format(types, entities)
end

case("a scene knows an entity that has come back as its own", function(w)
  local entities = "boss: {Health: [9, %d], children: {hat: }}, guard: {Target: {who: boss}}"
  local scene = w:load_text(level("hp: f32, max: f32", entities:format(9)))
  w:history():record("remove", function() w:despawn(scene:find("boss")) end)
  w:spawn{}
  w:history():undo()
  local boss, count = w:lookup("boss"), w:stats().entities
  same({scene:find("boss"), scene:find("hat")}, {boss, w:lookup("boss/hat")})
  same(#scene:reload_text(level("hp: f32, max: f32", entities:format(20))), 1)
  same({w:get(boss, "Health").max, w:stats().entities}, {20.0, count})
end)

case("a reload that is undone can be redone, or applied again", function(w)
  local history = w:history()
  local scene = w:load_text(level("hp: f32, max: f32", "boss: {Health: [9, 9]}, rat: "))
  local edited = level("hp: f32, armour: i32", "boss: {Health: [9, 2]}, bat: {Target: [boss]}")
  local boss = scene:find("boss")
  history:record("reload", function() scene:reload_text(edited) end)
  w:field("Health.hp")[boss] = 4
  local ways = {function() history:redo() end, function() scene:reload_text(edited) end}
  for _, again in ipairs(ways) do
    history:undo()
    same(w:get(boss, "Health"), {hp = 4.0, max = 9.0})
    same({scene:find("rat"), w:lookup("bat")}, {assert(w:lookup("rat"))})
    again()
    same(w:get(boss, "Health"), {hp = 4.0, armour = 2})
    same({w:get(scene:find("bat"), "Target").who, w:lookup("rat")}, {boss})
  end
end)

case("undoing a reload leaves the record of a later one", function(w)
  local scene = w:load_text(level("hp: i32", "boss: {Health: [1]}"))
  w:history():record("reload", function()
    scene:reload_text(level("hp: i32, max: i32", "boss: {Health: [2, 5]}"))
  end)
  local latest = level("hp: i32, max: i32", "boss: {Health: [2, 5]}, bat: ")
  scene:reload_text(latest)
  w:history():undo()
  same(w:get(scene:find("boss"), "Health"), {hp = 1, max = 0})
  same({#scene:reload_text(latest), scene:find("bat")}, {0, (assert(w:lookup("bat")))})
end)

local function write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  file:write(text)
end

local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

local saved_level = [[
types: {Health: {hp: i32}, Target: {who: entity}}
entities:
  boss:   # beatable
    Health: {hp: 9}
    children: {hat: {}}
  guard: {Target: {who: boss}}
]]

-- Gives the scene, its path, and a value that removes the file when it is closed.
local function load_saved_level(w)
  local stem = os.tmpname()
  local path = stem .. ".yaml"
  write(path, saved_level)
  local remover = setmetatable({}, {__close = function() os.remove(stem) os.remove(path) end})
  return w:load(path), path, remover
end

case("a save after a despawn and its undo changes no byte", function(w)
  local scene, path, _ <close> = load_saved_level(w)
  w:history():record("remove", function() w:despawn(scene:find("boss")) end)
  w:spawn{}
  w:history():undo()
  same(scene:changes(), {})
  scene:save()
  same(read(path), saved_level)
end)

case("an entity that comes back after a save is saved again", function(w)
  local scene, path, _ <close> = load_saved_level(w)
  local history = w:history()
  history:record("remove", function()
    w:despawn(scene:find("boss"))
    w:set(scene:find("guard"), "Target", {})
  end)
  history:record("add", function() scene:adopt(w:spawn{Name = "bat"}) end)
  for _, step in ipairs{"undo", "redo", "undo"} do
    scene:save()
    history[step](history)
    history[step](history)
    scene:save()
    local fresh <close> = require("quoin").world()
    fresh:load(path)
    local is_undone = step == "undo"
    same({fresh:lookup("boss/hat") ~= nil, fresh:lookup("bat") ~= nil}, {is_undone, not is_undone})
    same(fresh:get(fresh:lookup("guard"), "Target").who, fresh:lookup("boss"))
    same({scene:changes(), scene:reload()}, {{}, {}})
  end
end)

case("a prefab's instance is undone with all its parts", function(w)
  local prefab = w:prefab_text(level("hp: f32", "orc: {Target: [axe], children: {axe: }}"))
  local count = w:stats().entities
  w:history():record("place", function() prefab:spawn() end)
  w:history():undo()
  same(w:stats().entities, count)
  w:history():redo()
  same(w:get(w:lookup("orc"), "Target").who, (assert(w:lookup("orc/axe"))))
end)

case("a live prefab's reload is undone, and an instance that comes back stays live", function(w)
  local function orc(max, parts)
    return level("hp: i32, max: i32", ("orc: {Health: [5, %d], children: {%s}}"):format(max, parts))
  end
  local history, prefab = w:history(), w:prefab_text(orc(5, "axe: "), {live = true})
  local root = prefab:spawn()
  history:record("remove", function() w:despawn(root) end)
  history:undo()
  root = history:resolve(root)
  history:record("reload", function() prefab:reload_text(orc(9, "bow: ")) end)
  same({w:get(root, "Health").max, w:lookup("orc/axe")}, {9})
  w:field("Health.hp")[root] = 1
  history:undo()
  same({w:get(root, "Health"), w:lookup("orc/bow")}, {{hp = 1, max = 5}})
  local second = prefab:spawn()
  same(w:get(second, "Health").max, 5)
  w:despawn(second)
  prefab:reload_text(orc(9, "bow: "))
  same({w:get(root, "Health"), w:lookup("orc/axe")}, {{hp = 1, max = 9}})
  assert(w:lookup("orc/bow"))
end)

case("a restore keeps the edits from before its checkpoint, and a snapshot none", function(w)
  local ann, bob = populate(w)
  local history = w:history()
  history:record("kept", function() w:despawn(ann) end)
  local checkpoint, bytes = w:checkpoint(), w:save_bytes()
  history:record("dropped", function() w:spawn{Name = "cat"} end)
  w:restore(checkpoint)
  local dog = w:spawn{Name = "dog"}
  same({history:undo(), history:undo()}, {"kept"})
  same({w:lookup("dog"), w:get(bob, "Target").who}, {dog, (assert(w:lookup("ann")))})
  -- The undo gave out a handle that this takes back.
  w:restore(checkpoint)
  same({history:entries(), history:resolve(ann)}, {{}, ann})
  history:record("back", function() w:despawn(bob) end)
  history:undo()
  w:restore(w:checkpoint())
  same(history:resolve(bob), (assert(w:lookup("bob"))))
  w:load_bytes(bytes, {replace = true})
  same(history:entries(), {})
end)

case("a diff carries an undo, with the references that it mends", function(w)
  local ann = populate(w)
  local copy = require("quoin").world()
  define(copy)
  local writer = w:diff_writer{components = {"Name", "Target", "Likes"}}
  local reader = copy:diff_reader()
  reader:apply(writer:write())
  w:history():record("remove", function() w:despawn(ann) end)
  reader:apply(writer:write())
  w:history():undo()
  reader:apply(writer:write())
  local back, bob = assert(copy:lookup("ann")), copy:lookup("bob")
  same({copy:get(bob, "Target").who, copy:target(bob, "Likes")}, {back, back})
end)

return check.cases
