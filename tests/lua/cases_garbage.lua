local check = require "check"
local quoin = require "quoin"
local case, same = check.case, check.same

local function collect()
  collectgarbage()
  collectgarbage()
end

local function on_collection(finalise)
  return setmetatable({}, {__gc = finalise})
end

case("a query keeps its world, and a loop its query", function()
  local function orphan()
    local own = quoin.world()
    own:spawn_many(3, {Name = {"a", "b", "c"}})
    return own:query("Name")
  end
  local letters = ""
  for _, name in orphan():each() do
    collect()
    letters = letters .. name.value
  end
  same(letters, "abc")
end)

case("a world is collected although its callbacks hold it, and runs none of them", function()
  local worlds, heard = setmetatable({}, {__mode = "k"}), false
  local function make()
    local own = quoin.world()
    local q = own:query("Name")
    own:spawn{Name = "a"}
    own:system("hold", "Name", function() q:count() end)
    own:observe("remove", "Name", function() heard = own end)
    own:step(1)
    coroutine.wrap(function()
      for _ in q:each() do
        own:defer(function() heard = own end)
        coroutine.yield()
      end
    end)()
    worlds[own] = true
  end
  make()
  collect()
  same({next(worlds), heard}, {nil, false})
end)

case("a callback's function is let go once it is replaced, removed, refused or run", function(w)
  local held = setmetatable({}, {__mode = "k"})
  local function fresh()
    local token = {}
    held[token] = true
    return function() return token end
  end
  w:system("one", nil, fresh())
  w:system("one", nil, print)
  w:remove_observer(w:observe("add", "Name", fresh()))
  pcall(w.system, w, "bad", "Helth", fresh())
  w:batch(function() w:defer(fresh()) end)
  collect()
  same(next(held), nil)
end)

case("a finaliser that outlives a world gets errors", function()
  local outcomes = {}
  local function make()
    local own, q, view
    -- Made first, so finalised last.
    local last = on_collection(function()
      for _, use in ipairs{
        function() own:spawn() end, function() q:count() end, function() return view.value end,
      } do
        table.insert(outcomes, (select(2, pcall(use)):gsub("^.-%d: ", ""):sub(1, 19)))
      end
    end)
    own = quoin.world()
    own:spawn{Name = "a"}
    q = own:query("Name")
    coroutine.wrap(function()
      for _, name in q:each() do
        view = name
        coroutine.yield(last)
      end
    end)()
  end
  make()
  collect()
  same(outcomes, {"the world is closed", "the world is closed", "this item's loop ha"})
end)

case("queries and logs may be collected in an observer and in a loop", function(w)
  local litter = {}
  local function drop()
    litter.items = nil
    collect()
  end
  w:observe("add", "Name", drop)
  litter.items = {w:query(">Name"), w:log{components = {"Name"}}}
  w:spawn{Name = "a"}
  litter.items = {w:query(">Name"), w:log{spawns = true}}
  for _ in w:query("Name"):each() do drop() end
  same({litter, w:query(">Name"):count()}, {{}, 1})
end)

case("finalisers may change the world in the midst of a read", function(w)
  w:component("Story", "lines: [string]")
  local lines = {}
  for i = 1, 60 do lines[i] = ("line %d "):format(i):rep(9) end
  local root, e, finalised, done = w:spawn(), w:spawn{Story = lines}, 0, false
  local function meddle()
    if not done then
      finalised = finalised + 1
      w:clear(e)
      w:set(e, "Story", lines)
      if finalised % 2 == 0 then w:add(e, "Name") end
      w:replace(root, "ChildOf", w:spawn_many(20, {Story = true}), {despawn_dropped = true})
      on_collection(meddle)
    end
  end
  meddle()
  local _ <close> = check.collect_eagerly()
  while finalised < 100 do
    local copy = w:get(e, "Story").lines
    assert(copy[60] == lines[60] and #w:sources(root, "ChildOf") == 20)
    assert(#w:query("Story"):entities() == 21)
  end
  done = true
end)

case("finalisers may migrate a component while copies of it are made", function(w)
  local shapes = {"x: i32, y: i32", "y: i64, z: f64, x: i64"}
  w:component("Box", shapes[1])
  local e, migrations, done = w:spawn{Box = {x = 1, y = 2}}, 0, false
  local x = w:field("Box.x")
  local function meddle()
    if not done then
      -- It is refused in the midst of a call.
      if pcall(w.migrate, w, "Box", shapes[migrations % 2 + 1]) then
        migrations = migrations + 1
        w:get(e, "Box")
      end
      on_collection(meddle)
    end
  end
  meddle()
  local _ <close> = check.collect_eagerly()
  while migrations < 50 do
    local box = w:get(e, "Box")
    assert(box.x == 1 and box.y == 2 and x[e] == 1)
    w:set(e, "Box", {x = 1, y = 2})
  end
  done = true
end)

return check.cases
