-- Write-back beside the other parts of an editor: undo, live prefabs, toggles and watchers.
local check = require "check"
local files = require "write_back.files"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails
local write, read = files.write, files.read

local types = "types:\n  Health: {hp: i32, max: i32}\n"
local orc = types .. "entities:\n  orc:\n    Health: [5, 5]\n    children:\n      club:\n"

local function load(w, text)
  write("level.yaml", text)
  return w:load("level.yaml")
end

-- Gives the text, which a new world must be able to load.
local function save(scene, options)
  scene:save(options)
  same(scene:changes(options), {})
  local fresh <close> = quoin.world()
  fresh:load("level.yaml")
  return read("level.yaml")
end

case("placing an instance is undone and redone across saves", function(w)
  write("orc.yaml", orc)
  local scene = load(w, types .. "entities:\n  gate:\n")
  local orcs, history = w:prefab("orc.yaml", {live = true}), w:history()
  history:record("Place", function() scene:adopt(orcs:spawn{Health = {1, 5}}) end)
  assert(save(scene):find("from: orc.yaml"))
  local placed = read("level.yaml")
  history:undo()
  history:redo()
  same({save(scene), w:path(scene:find("orc/orc"))}, {placed, "orc/orc"})
  same(w:has(scene:find("orc/orc"), "QuoinInstance"), false)
  history:undo()
  same(save(scene), types .. "entities:\n  gate:\n")
  history:redo()
  same(save(scene), placed)
  same({w:query("Health"):count(), scene:reload()}, {1, {}})
end)

local camp = types .. "entities:\n  camp:\n    children:\n      tent:\n"

-- Gives the scene, the prefab and the history, with one instance placed in the camp and saved.
local function place_and_save(w)
  write("orc.yaml", orc)
  local scene = load(w, camp)
  local orcs, history = w:prefab("orc.yaml", {live = true}), w:history()
  history:record("Place", function()
    local root = orcs:spawn()
    w:link(root, "ChildOf", scene:find("camp"))
    scene:adopt(root)
  end)
  save(scene)
  return scene, orcs, history
end

local function paths(w)
  local all = {}
  for i, entity in ipairs(w:query("Name"):entities()) do
    all[i] = w:path(entity)
  end
  table.sort(all)
  return table.concat(all, " ")
end

case("a placement that is redone after a save is the scene's alone", function(w)
  local scene, orcs, history = place_and_save(w)
  history:undo()
  history:redo()
  write("orc.yaml", orc .. "      axe:\n")
  orcs:reload()
  scene:reload()
  same(paths(w), "camp camp/orc camp/orc/orc camp/orc/orc/axe camp/orc/orc/club camp/tent")
  w:despawn(scene:find("camp/orc"))
  same({save(scene), paths(w)}, {camp, "camp camp/tent"})
end)

case("the holder of a deleted instance goes with the save, and comes back with an undo", function()
  for _, edit_on_disk in ipairs{"", "# A remark\n"} do
    local w <close> = quoin.world()
    local scene, _, history = place_and_save(w)
    local placed = paths(w)
    history:record("Delete", function() w:despawn(scene:find("camp/orc/orc")) end)
    history:record("Other", function() w:add(scene:find("camp/tent"), "Health") end)
    write("level.yaml", edit_on_disk .. read("level.yaml"))
    same({save(scene, {deny_components = {"Health"}}), paths(w)},
      {edit_on_disk .. camp, "camp camp/tent"})
    history:undo()
    history:undo()
    save(scene)
    same({paths(w), w:path(scene:find("camp/orc/orc"))}, {placed, "camp/orc/orc"})
    history:redo()
    same({save(scene), paths(w)}, {edit_on_disk .. camp, "camp camp/tent"})
  end
end)

case("a holder stays if it has come to mean more", function()
  local head = types .. "  Target: {who: entity}\nentities:\n  gate:\n"
  local uses = {
    {"  orc: {from: orc.yaml, id: first}\n"},
    {"  orc: {from: orc.yaml, children: {flag: }}\n"},
    {"  orc: {from: orc.yaml}\n  b: {Target: orc}\n"},
    {"  orc: {from: orc.yaml}\n", function(w, holder) w:add(holder, "Health") end},
    {"  orc: {from: orc.yaml}\n", function(w, who) w:set(w:lookup("gate"), "Target", {who}) end},
  }
  write("orc.yaml", orc)
  for _, use in ipairs(uses) do
    local w <close> = quoin.world()
    local scene = load(w, head .. use[1])
    local holder = w:lookup("orc")
    w:despawn(scene:find("orc/orc"))
    if use[2] then
      use[2](w, holder)
    end
    assert(save(scene):find("\n  orc:") and w:alive(holder))
  end
end)

local armed = orc:gsub("5, 5", "5, 9"):gsub("club:", "club:\n      axe: {Health: [1, 1]}")

case("an undone reload reaches the instances that were spawned after it", function(w)
  local orcs, history = w:prefab_text(orc, {live = true}), w:history()
  history:record("Reload", function() orcs:reload_text(armed) end)
  local later, runt = orcs:spawn(), orcs:spawn{Name = "runt", Health = {5, 2}}
  w:set(later, "Health", {3, 9})
  history:record("Sharpen", function() w:set(w:lookup("axe", later), "Health", {2, 2}) end)
  for _ = 1, 2 do
    history:undo()
    history:undo()
    same({paths(w), w:get(later, "Health"), w:get(runt, "Health").max},
      {"orc orc/club runt runt/club", {hp = 3, max = 5}, 2})
    history:redo()
    history:redo()
    same({w:get(later, "Health"), w:get(w:lookup("axe", later), "Health").hp},
      {{hp = 3, max = 9}, 2})
  end
end)

case("an instance that comes back has had the reloads in between", function(w)
  local orcs, history = w:prefab_text(orc, {live = true}), w:history()
  history:record("Place", function() orcs:spawn() end)
  history:record("Delete", function() w:despawn(w:lookup("orc")) end)
  orcs:reload_text((orc:gsub("5, 5", "6, 5")))
  orcs:reload_text((armed:gsub("5, 9", "6, 9")))
  for _, step in ipairs{"undo", "redo", "undo", "undo", "redo"} do
    history[step](history)
    local root = w:lookup("orc")
    same(paths(w), root and "orc orc/axe orc/club" or "")
    same(root and w:get(root, "Health"), root and {hp = 6, max = 9})
  end
end)

case("with random reloads and undos, each instance is as a new one would be", function()
  local function describe(w, root)
    local health = w:get(root, "Health")
    local parts = {health.hp, health.mana}
    for _, child in ipairs(w:sources(root, "ChildOf")) do
      local target = w:get(child, "Target")
      parts[#parts + 1] = w:path(child) .. (target and ">" .. w:path(target.who) or "")
    end
    return parts
  end
  local function any_version()
    local lines = {"types:", "  Target: {who: entity}",
      math.random(3) == 1 and "  Health: {mana: i32, hp: i32}" or "  Health: {hp: i32}",
      "entities:", "  orc:", "    Health: {hp: " .. math.random(3) .. "}", "    children:"}
    for _, child in ipairs{"club: {id: c}", "axe: {id: a, Target: orc}", "bow: {id: b}"} do
      lines[#lines + 1] = math.random(3) > 1 and "      " .. child or nil
    end
    return table.concat(lines, "\n")
  end
  for seed = 1, 40 do
    math.randomseed(seed)
    local w <close> = quoin.world()
    local orcs, history = w:prefab_text(any_version(), {live = true}), w:history()
    local steps = {
      function() orcs:spawn() end,
      function() history:record("Place", function() orcs:spawn() end) end,
      function() history:record("Reload", function() orcs:reload_text(any_version()) end) end,
      function(root) return root and history:record("Delete", function() w:despawn(root) end) end,
      function() history:undo() end,
      function() history:undo() end,
      function() history:redo() end,
    }
    for _ = 1, 25 do
      steps[math.random(#steps)](w:query("Health"):entities()[1])
      local new = orcs:spawn()
      local wanted, roots = describe(w, new), w:query("Health"):entities()
      for _, root in ipairs(roots) do
        same({seed, describe(w, root)}, {seed, wanted})
      end
      same({seed, w:query("Name"):count()}, {seed, #roots * (1 + #w:sources(new, "ChildOf"))})
      w:despawn(new)
    end
  end
end)

case("adopting all leaves out the run's clock and random streams", function(w)
  local scene = load(w, camp)
  w:set_seed(7)
  w:system("tick", nil, function() end, {every = 1})
  w:step(0.5)
  assert(w:save_text():find("QuoinClock") and w:save_text():find("QuoinRandom"))
  same(save(scene, {adopt_all = true}), camp)
end)

case("adopting all leaves out what other scenes have", function(w)
  local scene = load(w, camp)
  local other = w:load_text(types .. "resources: {Health: [1, 1]}\nentities: {cave: }")
  w:link(w:spawn{Name = "bat"}, "ChildOf", other:find("cave"))
  other:adopt(w:spawn{Name = "rat"})
  w:spawn{Name = "gull"}
  same(save(scene, {adopt_all = true}), camp .. "  gull: {}\n")
end)

local referring = "types: {Aim: {who: entity, power: i32}}\nentities:\n  a:\n  c:\n"

case("a merging save keeps the references that an undo mends", function(w)
  w:relation("Guards", {fields = "who: entity, power: i32"})
  local text = referring .. "  b:\n    Aim: [a, 1]\n    Guards: {to: c, who: a, power: 1}\n"
  local scene = load(w, text)
  local b, c = scene:find("b"), scene:find("c")
  w:history():record("Delete", function() w:despawn(scene:find("a")) end)
  write("level.yaml", (text:gsub("a, 1", "a, 2")))
  scene:save()
  w:history():undo()
  local a = w:lookup("a")
  same({w:get(b, "Aim"), w:link_data(b, "Guards", c)}, {{who = a, power = 2}, {who = a, power = 1}})
end)

case("a reference that the file has gained is not written as null", function()
  local edits = {["Aim.who"] = "Aim: [a, 1]", Guards = "Guards: {to: c, who: a}",
    Likes = "Likes: a"}
  for subject, edit in pairs(edits) do
    local w <close> = quoin.world()
    w:relation("Guards", {fields = "who: entity"})
    w:relation("Likes")
    local scene = load(w, referring .. "  b:\n")
    w:despawn(scene:find("a"))
    local edited = referring .. "  b:\n    " .. edit .. "\n"
    write("level.yaml", edited)
    fails("b: " .. subject .. ": the file has made this refer", function() scene:save() end)
    same(read("level.yaml"), edited)
  end
end)

case("despawning all of one use of a file leaves that file and its other uses", function(w)
  write("orc.yaml", orc)
  local scene = load(w, "entities:\n  a: {from: orc.yaml}\n  b: {from: orc.yaml}\n")
  w:despawn(scene:find("a/orc"))
  same(save(scene, {nested = true}), "entities:\n  a: {}\n  b: {from: orc.yaml}\n")
  same({read("orc.yaml"), w:query("Health"):count()}, {orc, 1})
end)

case("a type that went with the last use of its file is described", function(w)
  write("orc.yaml", "resources: {Health: [9, 9]}\n" .. orc)
  local scene = load(w, "entities:\n  a: {from: orc.yaml}\n  b: {Health: [1, 2]}\n")
  w:despawn(scene:find("a"))
  same(save(scene), types .. "entities:\n  b: {Health: [1, 2]}\n")
end)

case("a type that nothing uses goes with its file, until something does", function(w)
  write("orc.yaml", orc)
  local scene = load(w, "entities:\n  a: {from: orc.yaml}\n  b:\n")
  w:despawn(scene:find("a"))
  same(save(scene), "entities:\n  b:\n")
  w:add(scene:find("b"), "Health")
  assert(save(scene):find(types, 1, true))
end)

case("an undo mends a reference after a save that merged", function(w)
  local text = types .. "  Target: {who: entity}\nentities:\n  a:\n  b: {Target: a}\n"
  local scene = load(w, text)
  w:history():record("Delete", function() w:despawn(scene:find("a")) end)
  write("level.yaml", text .. "  c:\n")
  assert(save(scene):find("Target: null"))
  w:history():undo()
  same(w:path(w:get(scene:find("b"), "Target").who), "a")
end)

case("a resource that an undo brings back is saved again", function(w)
  local scene = load(w, types .. "resources:\n  Health: {hp: 1, max: 2}\n")
  w:history():record("Remove", function() w:remove_resource("Health") end)
  assert(not save(scene):find("hp: 1"))
  w:history():undo()
  assert(save(scene):find("Health: {hp: 1, max: 2}"))
end)

case("whether a component is off is saved, left out and reverted with it", function(w)
  local text = types .. "entities:\n  a:\n    Health: [1, 2]\n"
  local scene = load(w, text)
  local a = scene:find("a")
  w:toggle(a, "Health", false)
  same(save(scene, {deny_components = {"Health"}}), text)
  assert(not w:save_text{deny_components = {"Health"}}:find("Off"))
  assert(w:save_text{components = {"Health"}}:find("QuoinOff_Health"))
  scene:revert(a, "Health")
  same(w:is_on(a, "Health"), true)
  w:toggle(a, "Health", false)
  assert(save(scene, {components = {"Health"}}):find("    QuoinOff_Health:"))
end)

case("a component stays off when it is renamed", function()
  local entities = "entities:\n  a:\n    Health: [1, 2]\n"
  for _, described in ipairs{types, types .. "  QuoinOff_Health: {}\n"} do
    for _, is_registered in ipairs{false, true} do
      local w <close> = quoin.world()
      w:component("Life", "hp: i32, max: i32", {was = "Health"})
      if is_registered then
        w:register_toggle("Life")
      end
      local scene = load(w, described .. entities .. "    QuoinOff_Health:\n")
      local a = scene:find("a")
      same({w:is_on(a, "Life"), w:has(a, "Life"), scene:reload()}, {false, true, {}})
      w:toggle(a, "Life", true)
      same(save(scene), described .. entities)
    end
  end
  fails("unknown component 'QuoinOff_Helth'", function()
    quoin.world():load_text(types .. "entities: {a: {QuoinOff_Helth: }}")
  end)
end)

case("a watcher does not take a save for an edit", function(w)
  local scene = load(w, types .. "entities: {a: {Health: [1, 9]}}")
  local a, watcher = scene:find("a"), w:watcher{reset = true}
  watcher:poll(0)
  w:set(a, "Health", {2, 9})
  scene:save()
  w:set(a, "Health", {3, 9})
  same({watcher:poll(1), watcher:poll(2), w:get(a, "Health").hp}, {{}, {}, 3})
  write("level.yaml", types .. "entities: {a: {Health: [40, 9]}}")
  same({watcher:poll(3), watcher:poll(4), w:get(a, "Health").hp}, {{}, {"level.yaml"}, 40})
end)

case("neither an instance nor an adoption shows, and a clone is not adopted", function(w)
  write("orc.yaml", orc)
  local scene = load(w, types)
  local root = w:prefab("orc.yaml", {live = true}):spawn()
  scene:adopt(root)
  local names = w:components_of(root)
  table.sort(names)
  same(names, {"Health", "Name"})
  local count = #scene:changes()
  w:clone(root)
  same(#scene:changes(), count)
end)

case("an unloaded prefab leaves nothing but plain entities", function(w)
  local orcs = w:prefab_text(orc, {live = true})
  local root = orcs:spawn()
  orcs:unload()
  orcs:unload()
  same(w:stats().entities, 2)
  orcs:reload_text((orc:gsub("5, 5", "7, 7")))
  same(w:get(root, "Health").hp, 5)
end)

case("a reload that replaced an enumerator is undone, unless play would be lost", function(w)
  local text = "types: {Mood: {now: {enum: [calm, sad]}, level: i32}}\nentities: {a: {Mood: [sad]}}"
  local scene, history = load(w, text), w:history()
  local a = scene:find("a")
  write("level.yaml", (text:gsub("sad", "angry")))
  history:record("Reload", function() scene:reload() end)
  history:undo()
  same(w:get(a, "Mood").now, "sad")
  history:redo()
  w:set(a, "Mood", {"angry", 3})
  fails("cannot undo", function() history:undo() end)
  same(w:get(a, "Mood"), {now = "angry", level = 3})
end)

case("new lines of JSON are indented with tabs where the old ones are", function(w)
  w:component("Boss")
  write("level.json", '{\n\t"entities": {\n\t\t"a": {\n\t\t\t"Name": "b"\n\t\t}\n\t}\n}\n')
  local scene = w:load("level.json")
  w:add(scene:find("a"), "Boss")
  scene:save()
  assert(read("level.json"):find('"b",\n\t\t\t"Boss": {}\n\t\t}'))
end)

-- No edit despawns a club alone, which an override cannot say.
case("random edits, undos and saves leave a file that loads as the world", function()
  local function dump(w)
    local lines = {}
    for i, entity in ipairs(w:query("Name"):entities()) do
      local health, target = w:get(entity, "Health"), w:get(entity, "Target")
      lines[i] = ("%s %s %s %s"):format(w:path(entity), health and health.hp,
        w:is_on(entity, "Health"), target and w:alive(target.who) and w:path(target.who) or "-")
    end
    table.sort(lines)
    return lines
  end
  write("orc.yaml", (orc:gsub("entities:", "  Target: {who: entity}\n%0")))
  for seed = 1, 12 do
    local w <close> = quoin.world{seed = seed}
    local scene = load(w, "entities:\n  a: {Target: b/orc}\n  b: {from: orc.yaml}\n")
    local orcs, history = w:prefab("orc.yaml", {live = true}), w:history()
    math.randomseed(seed)
    local function any()
      local all = w:query("Name"):entities()
      table.sort(all)
      return all[math.random(math.max(#all, 1))]
    end
    local edits = {
      function(e) w:set(e, "Health", {math.random(9), 9}) end,
      function(e) w:set(e, "Target", {who = any()}) end,
      function(e) w:toggle(e, "Health", math.random(2) == 1) end,
      function(e) return w:path(e):find("club$") or w:despawn(e) end,
    }
    for step = 1, 20 do
      local choice, entity = math.random(10), any()
      if choice == 5 or entity == nil then
        history:record("Place", function() scene:adopt(orcs:spawn{Name = "o" .. step}) end)
      elseif choice <= #edits then
        history:record("Edit", function() edits[choice](entity) end)
      elseif choice <= 7 then
        history:undo()
      elseif choice == 8 then
        history:redo()
      else
        scene:save()
        local fresh <close> = quoin.world()
        fresh:load("level.yaml")
        fresh:prefab("orc.yaml")
        same({seed, dump(fresh), scene:reload()}, {seed, dump(w), {}})
      end
    end
  end
end)

return check.cases
