-- What a script finds when it runs again, as under `quoin run --watch`.
local quoin = require "quoin"
local rerun = debug.getregistry()["quoin-cli.rerun"]

local function write(path, text)
  local file <close> = assert(io.open(path, "w"))
  assert(file:write(text))
end

local function declare(world)
  world:component("Health", "hp: i32")
  world:component("Speed", "pace: i32")
  world:component("Boss")
  return world
end

local w = declare(_G.world)
_G.w = w
local path, script_count = "", 0

-- Goes on to another script, and an empty world.
local function begin()
  w:despawn_all()
  script_count = script_count + 1
  path = ("script%d.lua"):format(script_count)
end

-- Runs these lines as the script's next version.
local function run(...)
  write(path, table.concat({...}, "\n"))
  w:module(path, function() rerun(path, assert(loadfile(path))) end)
end

local function expect(query, count)
  local found = w:query(query):count()
  if found ~= count then
    error(("%d match '%s', and not %d"):format(found, query, count), 2)
  end
end

write("level.yaml", "entities: {rose: {Health: 9}}")
write("other.yaml", "entities: {tulip: {Health: 1}, daisy: {Health: 1}}")

do -- Each way to make entities gives the same ones again.
  begin()
  local source = quoin.world()
  source:spawn{Name = "merged"}
  source:save("part.qns")
  local script = [[
    local level = w:load("level.yaml")
    w:load_text("entities: {weed: {Health: 2}}")
    w:spawn()
    w:spawn_many(2, {Speed = {1, 2}})
    w:clone(level:find("rose"))
    w:prefab("level.yaml"):spawn{Boss = true}
    w:load_snapshot("part.qns", {merge = true})
    w:batch(function() w:load("other.yaml") end)
    for _, speed in w:query("Speed, !Name"):each() do
      w:spawn{Name = "copy", Speed = speed}
      coroutine.wrap(w.spawn)(w, {Boss = true})
    end
    assert(require("quoin").world():spawn{Name = "elsewhere"})]]
  run(script)
  local hash = w:hash()
  run(script)
  run("-- a comment", script)
  assert(w:hash() == hash)
  run("w:spawn{Name = 'alone'}")
  assert(not w:lookup("rose") and not w:lookup("weed") and not w:lookup("merged"))
  expect("Speed", 0)
end

do -- What the game did stays, unless the script now says otherwise.
  begin()
  run("w:spawn{Name = 'bob', Health = 10, Speed = 1}")
  local bob = w:lookup("bob")
  w:set(bob, "Health", 4)
  run("w:spawn{Name = 'bob', Health = 10, Speed = 2, Boss = true}")
  assert(w:get(bob, "Health").hp == 4 and w:get(bob, "Speed").pace == 2 and w:has(bob, "Boss"))
  run("w:spawn{Name = 'bob', Health = 20}")
  assert(w:get(bob, "Health").hp == 20 and not w:has(bob, "Speed"))
  w:despawn(bob)
  run("w:set(w:spawn{Name = 'bob', Health = 20}, 'Speed', 3)")
  expect("Speed", 1)

  run("w:load_text('entities: {weed: {Health: 2, Speed: 1}}')")
  local weed = w:lookup("weed")
  w:set(weed, "Health", 1)
  run("w:load_text('entities: {weed: {Health: 2, Speed: 7}}')")
  assert(w:get(weed, "Health").hp == 1 and w:get(weed, "Speed").pace == 7)
end

do -- A script that guards its calls loses nothing, and a new one takes nothing from it.
  begin()
  local guarded = [[
    level = level or w:load("level.yaml")
    if w:query("Speed"):count() == 0 then
      w:spawn{Speed = 1}
    end]]
  local named = [[
    for _, name in ipairs(names) do
      if not w:lookup(name) then w:spawn{Name = name} end
    end]]
  run(guarded, "player = player or w:spawn{Health = 1}", "names = {'a'}", named)
  run(guarded, "player = player or w:spawn{Health = 1}", "enemy = enemy or w:spawn{Health = 1}",
    "names = {'a', 'b'}", named)
  run((guarded:gsub("Speed = 1", "Speed = 2")), "player = player or w:spawn{Health = 5}")
  expect("Health", 3)
  expect("Speed", 1)
  expect("Name", 3)
  run(guarded, "player = player or w:spawn{Health = 6}", "w:spawn{Boss = true}")
  assert(w:alive(_G.player) and w:alive(_G.enemy) and w:lookup("rose"))
end

do -- An observer without a name is replaced, and what systems and observers spawn is the game's.
  begin()
  local script = [[
    w:observe("emit", "Boss", function() w:spawn{Speed = 1} end)
    w:system("breed", nil, function() w:spawn{Health = 1} end)
    w:step(1)]]
  run(script)
  run(script)
  expect("Health", 2)
  w:emit(nil, "Boss")
  expect("Speed", 1)
  w:remove_system("breed")
end

do -- Bad arguments get the call's own error, and the methods are put back.
  begin()
  local spawn = w.spawn
  local _, message = pcall(run, "w:spawn{Health = io.stdout}")
  assert(message:find("^script%d+.lua:1: Health"), message)
  _, message = pcall(run, "local loop = {} loop.hp = loop w:spawn{Health = loop}")
  assert(message:find("^script%d+.lua:1: Health.hp"), message)
  assert(w.spawn == spawn)
end

-- After any edits, failed runs and play, a script without guards leaves what one run of it would.
local LINES = {
  "for _ = 1, %d do w:spawn{Health = 1} end",
  "w:spawn{Health = %d, Speed = 1}",
  "w:spawn{Name = 'n%d', Boss = true}",
  "w:link(w:spawn{Speed = %d}, 'ChildOf', w:spawn{Boss = true})",
  "w:spawn_many(%d, {Boss = true})",
  "w:load(%d > 1 and 'level.yaml' or 'other.yaml')",
  "w:prefab('level.yaml'):spawn{Speed = %d}",
}

local function census(of)
  local counts = {of:stats().entities, of:stats().links}
  for _, query in ipairs{"Boss", "Name", "Health.hp == 1", "Health.hp == 2", "Speed.pace == 2"} do
    counts[#counts + 1] = of:query(query):count()
  end
  return table.concat(counts, " ")
end

for seed = 1, 10 do
  math.randomseed(seed)
  begin()
  local lines = {}
  for edit = 1, 15 do
    if #lines > 0 and math.random(2) == 1 then
      table.remove(lines, math.random(#lines))
    end
    table.insert(lines, math.random(#lines + 1), LINES[math.random(#LINES)]:format(math.random(3)))
    local script = table.concat(lines, "\n")
    if math.random(4) == 1 then
      assert(not pcall(run, script, "error()"))
    else
      local victim = w:query("Speed, !Name"):first()
      if victim then
        w:despawn(victim)
      end
      run(script)
      local fresh = declare(quoin.world())
      assert(load(script, "fresh", "t", {w = fresh}))()
      assert(census(w) == census(fresh), ("seed %d, edit %d:\n%s"):format(seed, edit, script))
    end
  end
end
