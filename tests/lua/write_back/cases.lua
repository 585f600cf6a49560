-- What a write-back does to a file's text, byte for byte.
local check = require "check"
local files = require "write_back.files"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails
local write, read = files.write, files.read

local function load(w, text, options)
  w:component("Health", "hp: f32, max: f32")
  w:component("Target", "who: entity")
  w:component("Label", "text: string")
  w:component("Path", "points: [i32]")
  w:component("Boss")
  w:relation("Likes", {many = true, fields = "much: i32"})
  local path = text:sub(1, 1) == "{" and "level.json" or "level.yaml"
  write(path, text)
  return w:load(path, options), path
end

-- `edit` gets a function that finds entities, and the scene. It may return the save's options.
local function saves(name, before, edit, after)
  case(name, function(w)
    local scene, path = load(w, before, {allow_unbound = true})
    local options = edit(w, function(key) return scene:find(key) end, scene)
    scene:save(options)
    if read(path) ~= after then
      error("the file is\n" .. read(path), 0)
    end
    same(scene:changes(options), {})
    same(scene:reload{bind = {unused = false}}, {})
  end)
end

saves("a value keeps its form and its quotes", [[
entities:
  a:
    Health: {hp: 0x10,   max: 1e1}  # hex
    Label: 'old'
  b: {Health: [1], Label: "old", Path: [1, 2,  3]}
  c:
    Health:   # defaults
    Label: |  # long
      one
      two

    Target: a
]], function(w, find)
  w:set(find "a", "Health", {16, 0.1})
  w:set(find "a", "Label", {"new"})
  w:set(find "b", "Health", {1, 2})
  w:set(find "b", "Label", {"new"})
  w:set(find "b", "Path", {points = {1, 9, 2, 3}})
  w:set(find "c", "Health", {0, math.huge})
  w:set(find "c", "Label", {"true"})
  w:set(find "c", "Target", {})
end, [[
entities:
  a:
    Health: {hp: 0x10,   max: 0.1}  # hex
    Label: 'new'
  b: {Health: [1, 2], Label: "new", Path: [1, 9, 2,  3]}
  c:
    Health: {max: .inf}   # defaults
    Label: "true"  # long

    Target: {who: null}
]])

saves("new text follows its neighbours", [[
entities:
    a:
        Health:
            hp: 1
        children:
            x: { Boss: true }

    b:
        Health: [2, 2]
# the end
]], function(w, find, scene)
  w:set(find "a", "Label", {"hi"})
  scene:adopt(w:spawn{Name = "c", Health = {3, 4}, Boss = {}})
  local y = w:spawn{Name = "x", Boss = {}}
  w:link(y, "ChildOf", find "a")
  scene:adopt(y)
end, [[
entities:
    a:
        Health:
            hp: 1
        Label:
            text: hi
        children:
            x: { Boss: true }
            x~2: { Name: x, Boss: true }

    b:
        Health: [2, 2]

    c:
        Health: [3, 4]
        Boss:
# the end
]])

saves("JSON stays JSON", [[
{
  "entities": {
    "a": {
      "Health": {"hp": 1, "max": 2},
      "Boss": {}
    }
  }
}
]], function(w, find, scene)
  w:remove(find "a", "Boss")
  scene:adopt(w:spawn{Name = "b", Health = {math.huge, 4}, Target = {find "a"}})
end, [[
{
  "entities": {
    "a": {
      "Health": {"hp": 1, "max": 2}
    },
    "b": {
      "Health": {"hp": "Infinity", "max": 4},
      "Target": {"who": "a"}
    }
  }
}
]])

saves("an entity moves with its comments, and references follow", [[
entities:
  # The camp

  # Sharp
  axe:  # heavy
    id: axe-1
    Health: [1, 1]
  chief:
    Likes: [axe, "@nobody", rat]
    children:
      hat: {Target: chief/hat}
  # Doomed
  rat: {Target: axe}
  cat: {Target: rat}
]], function(w, find)
  w:replace(find "chief", "ChildOf", {find "axe", find "hat"})
  w:set(find "chief", "Name", {"boss"})
  w:despawn(find "rat")
end, [[
entities:
  # The camp

  boss:
    Likes: [axe, "@nobody"]
    children:
      # Sharp
      axe:  # heavy
        id: axe-1
        Health: [1, 1]
      hat: {Target: boss/hat}
  cat: {Target: null}
]])

saves("links keep their text", [[
entities:
  a:
    Likes:
    - b  # old friend
    - to: c
      much: 1
  b: {Likes: a}
  c:
]], function(w, find)
  w:unlink(find "a", "Likes", find "b")
  w:link(find "a", "Likes", find "b", {much = 0})
  w:link(find "a", "Likes", find "c", {much = 2})
  w:link(find "b", "Likes", find "c", {much = 3})
end, [[
entities:
  a:
    Likes:
    - to: c
      much: 2
    - b  # old friend
  b: {Likes: [a, {to: c, much: 3}]}
  c:
]])

saves("an edit of a shared anchor stays at that use", [[
entities:
  a: {Health: &tough {hp: 9, max: 9}, Path: &round [1, 2]}
  b: {Health: *tough, Path: *round}
  c: {Health: *tough, Path: *round}
  d: &guard
    Boss:
    Label: guard
  e: *guard
  f: *guard
]], function(w, find)
  w:set(find "a", "Health", {1, 9})
  w:set(find "b", "Health", {9, 2})
  w:set(find "a", "Path", {points = {1, 3}})
  w:despawn(find "d")
  w:remove(find "f", "Boss")
end, [[
entities:
  a: {Health: {<<: &tough {hp: 9, max: 9}, hp: 1}, Path: [1, 3]}
  b: {Health: {<<: *tough, max: 2}, Path: &round [1, 2]}
  c: {Health: *tough, Path: *round}
  e: &guard
    Boss:
    Label: guard
  f:
    Label: guard
]])

saves("a save can be limited",
    "entities: {a: {Health: [1, 1], Label: x}, b: {Health: [1, 1]}, c: }",
function(w, find, scene)
  w:set(find "a", "Health", {2, 1})
  w:set(find "a", "Label", {"y"})
  w:set(find "b", "Health", {2, 1})
  local c = find "c"
  w:despawn(c)
  same(scene:changes{components = {"Label"}},
       {{kind = "set", entity = find "a", key = "a", component = "Label"}})
  same(scene:changes{entities = {}}, {})
  same(#scene:changes(), 4)
  return {entities = {find "a", c}, deny_components = {"Label"}}
end, "entities: {a: {Health: [2, 1], Label: x}, b: {Health: [1, 1]}}")

saves("an empty file gains a section", "# Nothing yet\n", function(w, _, scene)
  scene:adopt(w:spawn{Name = "a"})
  w:set_resource("Health", {1, 2})
  scene:adopt(w:resource_entity("Health"))
end, "# Nothing yet\nresources:\n  Health: {hp: 1, max: 2}\nentities:\n  a: {}\n")

saves("a file that describes its types gains the new ones",
    "types:\n  Mass: {kg: f32}\nentities:\n  a:\n",
function(w, find)
  w:link(find "a", "Likes", find "a", {much = 1})
  w:set(find "a", "Path", {points = {1}})
end, [[
types:
  Mass: {kg: f32}
  Path: {points: [i32]}
relations:
  Likes: {many: true, fields: {much: i32}}
entities:
  a:
    Path: {points: [1]}
    Likes: [{to: a, much: 1}]
]])

local crate = [[
entities:
  box:
    Health: {hp: 5, max: 5}
    Boss:
    children:
      lid: {}
]]
local yard = "entities:\n  one:\n    from: crate.yaml\n  two:\n    from: crate.yaml\n"

case("an edit inside a nested file becomes an override", function(w)
  write("crate.yaml", crate)
  local scene = load(w, yard)
  local box = scene:find("one/box")
  w:set(box, "Health", {4, 5})
  w:remove(box, "Boss")
  w:set(scene:find("one/box/lid"), "Name", {"top"})
  scene:save()
  same(read("crate.yaml"), crate)
  same(read("level.yaml"), (yard:gsub("  two", [[
    children:
      box:
        Health: {hp: 4}
        Boss: false
        children:
          lid:
            Name: top
  two]])))
  w:remove(box, "Health")
  fails("one/box: Health: an override cannot remove", function() scene:save() end)
  scene:revert(box)
  w:despawn(scene:find("one/box/lid"))
  fails("lid: an override cannot despawn", function() scene:save() end)
end)

case("an edit that is saved into the nested file reaches its other uses", function(w)
  write("crate.yaml", crate)
  local scene = load(w, yard)
  w:set(scene:find("one/box"), "Health", {4, 5})
  w:set(scene:find("two/box"), "Health", {3, 5})
  fails("Health.hp: the file cannot express", function() scene:save{nested = true} end)
  scene:revert(scene:find("two/box"), "Health")
  w:despawn(scene:find("one/box/lid"))
  scene:save{nested = true}
  same(read("level.yaml"), yard)
  same(read("crate.yaml"), "entities:\n  box:\n    Health: {hp: 4, max: 5}\n    Boss:\n")
  same({w:get(scene:find("two/box"), "Health").hp, w:lookup("two/box/lid")}, {4.0})
  same(scene:changes(), {})
end)

case("a new key does not capture a nested file's reference", function(w)
  write("crate.yaml", "entities: {box: {Target: lid, children: {lid: }}}")
  local scene = load(w, "entities: {one: {from: crate.yaml}}")
  local lid = w:spawn{Name = "lid"}
  w:link(lid, "ChildOf", scene:find("one"))
  scene:adopt(lid)
  scene:save()
  same(read("level.yaml"), "entities: {one: {from: crate.yaml, children: {lid~2: {Name: lid}}}}")
end)

case("an override that loses its target still overrides", function(w)
  write("crate.yaml", "entities: {box: {Target: box}}")
  local one = "one: {from: crate.yaml, children: {box: {Target: %s}}}"
  local scene = load(w, "entities: {rat: , " .. one:format("rat") .. "}")
  w:despawn(scene:find("rat"))
  scene:save()
  same(read("level.yaml"), "entities: {" .. one:format("{who: null}") .. "}")
end)

case("an edit of a model becomes an override", function(w)
  write("ship.gltf",
      '{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"name": "hull"}]}')
  local scene = load(w, "entities:\n  ship: {from: ship.gltf}\n")
  w:set(scene:find("hull"), "Health", {1, 2})
  scene:save{nested = true}
  same(read("level.yaml"),
       "entities:\n  ship: {from: ship.gltf, children: {hull: {Health: {hp: 1, max: 2}}}}\n")
  local model = w:load("ship.gltf")
  w:add(model:find("hull"), "Boss")
  fails("a model cannot be written", function() model:save() end)
end)

case("an edit of the file is merged, unless it is of the same field", function(w)
  local scene = load(w, "entities:\n  a: {Health: [1, 1]}\n  b: {Health: [1, 1]}\n")
  local a, b = scene:find("a"), scene:find("b")
  w:set(a, "Health", {2, 1})
  write("level.yaml",
      "# Theirs\nentities:\n  z: {was: a, Health: [1, 7]}\n  b: {Health: [1, 1]}\n  c:\n")
  scene:save()
  same(read("level.yaml"),
       "# Theirs\nentities:\n  z: {was: a, Health: [2, 7]}\n  b: {Health: [1, 1]}\n  c:\n")
  same({w:get(a, "Health"), scene:find("z"), w:alive(scene:find("c"))}, {{hp = 2.0, max = 7.0}, a,
      true})
  same({scene:changes(), scene:reload()}, {{}, {}})

  local theirs = "entities:\n  z: {Health: [2, 7]}\n  b: {Health: [1, 8]}\n"
  write("level.yaml", theirs)
  w:set(b, "Health", {1, 9})
  fails("level.yaml:3:3: b: Health.max: both the file and the world", function() scene:save() end)
  w:despawn(b)
  fails("b: Health: both the file and the world", function() scene:save() end)
  w:add(scene:find("c"), "Boss")
  fails("c: Boss: the world has changed this, but the file has dropped",
      function() scene:save() end)
  same(read("level.yaml"), theirs)
  write("level.yaml", "entities: [")
  fails("level.yaml:1:", function() scene:save() end)
  same(read("level.yaml"), "entities: [")
end)

case("what a file cannot express fails the save by name", function(w)
  local text = '{"entities": {"a": {"Target": "@player"}}}'
  local scene = load(w, text, {bind = {player = w:spawn()}})
  local a = scene:find("a")
  w:set(a, "Target", {w:spawn{Name = "stranger"}})
  fails("a: Target.who: stranger is not in the scene", function() scene:save() end)
  scene:revert(a)
  w:set(a, "Label", {"\xFF"})
  fails("a: Label.text: the text is not UTF-8", function() scene:preview() end)
  scene:revert(a)
  w:link(a, "ChildOf", w:lookup("stranger"))
  fails("a: ChildOf: stranger is not in the scene", function() scene:save() end)
  scene:revert(a)
  scene:adopt(w:load_text("entities: {b: }"):find("b"))
  fails("b: it was adopted, but belongs to another scene", function() scene:save() end)
  same(read("level.json"), text)
  fails("came from a text", function() w:load_text(""):save() end)
end)

case("a preview shows the lines, and writes nothing", function(w)
  local text = "entities:\n  a:\n  b:\n  c:\n  d:\n  e: {Health: [1, 1]}"
  local scene = load(w, text)
  same(scene:preview(), {})
  w:set(scene:find("e"), "Health", {2, 1})
  same(scene:preview(), {{
    path = "level.yaml", before = text, after = text:gsub("1,", "2,"), diff = [[
--- level.yaml
+++ level.yaml
@@ -3,4 +3,4 @@
   b:
   c:
   d:
-  e: {Health: [1, 1]}
\ No newline at end of file
+  e: {Health: [2, 1]}
\ No newline at end of file
]]}})
  same({read("level.yaml"), #scene:changes()}, {text, 1})
end)

case("a revert takes back values, links and places", function(w)
  local scene = load(w, [[
resources: {Health: [5, 5]}
entities: {p: {children: {a: {Health: [1, 1], Label: x, Likes: [b, {to: c, much: 2}]}, b: ,
    c: }}}]])
  local p, a, b, c = scene:find("p"), scene:find("a"), scene:find("b"), scene:find("c")
  w:set(a, "Health", {2, 2})
  w:remove(a, "Label")
  w:add(a, "Boss")
  w:unlink(a, "Likes", b)
  w:link(a, "Likes", c, {much = 9})
  w:link(a, "Likes", p)
  w:link(a, "ChildOf", b)
  scene:revert(a, "Health")
  same({w:get(a, "Health").hp, w:has(a, "Boss")}, {1.0, true})
  scene:revert(a)
  same({scene:changes(), files.children(w, p)}, {{}, {a, b, c}})

  w:replace(p, "ChildOf", {c, b, a})
  w:set_resource("Health", {1, 1})
  local stray = w:spawn()
  scene:adopt(stray)
  same(#scene:changes(), 3)
  for _, entity in ipairs{p, w:resource_entity("Health"), stray} do
    scene:revert(entity)
  end
  same(scene:changes(), {})
  fails("do not list that entity", function() scene:revert(stray) end)
end)

case("in a loop, the calls wait for its end", function(w)
  local scene = load(w, "entities: {a: {Health: [1, 1]}}")
  for entity in w:query("Entity, Health"):each() do
    w:set(entity, "Health", {2, 2})
    scene:revert(entity)
    scene:adopt(w:spawn{Name = "b"})
    scene:save{deny_components = {"Boss"}}
    same(read("level.yaml"), "entities: {a: {Health: [1, 1]}}")
  end
  same(read("level.yaml"), "entities: {a: {Health: [1, 1]}, b: {}}")
end)

case("an adoption is part of the world's state", function(w)
  local scene = load(w, "entities: {a: }")
  scene:adopt(w:spawn{Name = "b"})
  local checkpoint <close> = w:checkpoint()
  local other <close> = quoin.world()
  other:load_bytes(w:save_bytes())
  same(#other:scenes()[1]:changes(), 1)
  scene:save()
  w:restore(checkpoint)
  fails("b: an earlier save has added it", function() scene:save() end)
  scene:reload()
  same({scene:changes(), w:query("Name"):count()}, {{}, 2})
end)

case("an undo after a save is saved in turn", function(w)
  local scene, history = load(w, "entities:\n  a: {Target: b}\n  b: {Health: [1, 2]}\n"),
      w:history()
  history:record("swap", function()
    w:despawn(scene:find("b"))
    scene:adopt(w:spawn{Name = "c"})
  end)
  scene:save()
  history:undo()
  scene:save()
  same(read("level.yaml"), "entities:\n  a: {Target: {who: b}}\n  b: {Health: {hp: 1, max: 2}}\n")
  history:redo()
  scene:save()
  same(read("level.yaml"), "entities:\n  a: {Target: {who: null}}\n  c: {}\n")
end)

case("a plain save over a hand-written file keeps its text", function(w)
  local scene = load(w, "# Mine\ntypes: {Boss: {}}\nentities:\n  a: {id: one}\n")
  w:spawn{Name = "b", Boss = {}}
  fails("would lose its comments", function() w:save("level.yaml", {root = scene:find("a")}) end)
  w:save("./level.yaml")
  same(read("level.yaml"),
      "# Mine\ntypes: {Boss: {}}\nentities:\n  a: {id: one}\n  b: {Boss: {}}\n")
end)

case("a deep tree is laid flat", function(w)
  local scene = load(w, "entities:\n  top:\n")
  local last = scene:find("top")
  for i = 1, 300 do
    local child = w:spawn{Name = "n" .. i}
    w:link(child, "ChildOf", last)
    scene:adopt(child)
    last = child
  end
  scene:save()
  local other <close> = quoin.world()
  same(other:path(other:load("level.yaml"):find("n300")), w:path(last))
end)

case("an adopted instance is saved as from, with its overrides", function(w)
  local scene = load(w, "entities:\n  yard:\n    children:\n      a:\n      z:\n")
  write("crate.yaml", crate)
  local crates <close> = w:prefab("crate.yaml", {live = true})
  local box, broken = crates:spawn{Health = {hp = 2}}, crates:spawn()
  local lid = w:lookup("lid", box)
  w:set(lid, "Target", {scene:find("a")})
  w:set(scene:find("a"), "Target", {lid})
  w:despawn(w:lookup("lid", broken))
  w:splice(scene:find("yard"), "ChildOf", 2, 0, {box})
  scene:adopt(box)
  scene:adopt(broken)
  scene:save()
  same(read("level.yaml"), [[
entities:
  yard:
    children:
      a:
        Target: {who: yard/box/box/lid}
      box:
        from: crate.yaml
        children:
          box:
            Health: {hp: 2}
            children:
              lid:
                Target: {who: yard/a}
      z:
  box:
    Health: {hp: 5, max: 5}
    Boss:
]])
  same({scene:find("yard/box/box"), scene:changes()}, {box, {}})
  write("crate.yaml", crate:gsub("max: 5", "max: 6") .. "      hinge:\n")
  crates:reload()
  scene:reload()
  same({w:get(box, "Health"), w:source_count(box, "ChildOf")}, {{hp = 2.0, max = 6.0}, 2})
end)

return check.cases
