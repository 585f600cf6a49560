local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function declare(w)
  w:component("Health", "hp: i32")
  w:component("Player")
end

local function recorder()
  local list = {}
  return list, function(word)
    return function() table.insert(list, word) end
  end
end

case("systems run in order, and are replaced, disabled and removed by name", function(w)
  declare(w)
  local ran, record = recorder()
  w:system("c", nil, record("c"), {after = {"a", "b"}})
  w:system("b", {}, record("b"))
  w:system("a", nil, record("a"), {before = "b"})
  w:system("idle", nil, record("idle"), {when = "Player"})
  w:system("draw", nil, record("draw"), {schedule = "render"})
  w:step(1)
  w:system("a", nil, record("A"), {before = "b"})
  w:enable_system("b", false)
  w:remove_system("c")
  w:spawn{Player = true}
  w:step(1)
  w:run_schedule("render", 1)
  same(ran, {"a", "b", "c", "A", "idle", "draw"})
  same(w:systems()[1], {name = "b", enabled = false, runs = 1, last_seconds = 0.0,
                        total_seconds = 0.0, skipped = "it is switched off"})
  assert(w:explain_schedule("render"):find("draw") and w:explain_schedule():find("idle"))
  w:time_systems(true)
  w:run_schedule("render", 1)
  assert(w:systems()[4].total_seconds > 0)
  fails("did you mean 'render'", function() w:run_schedule("rendr", 1) end)
  fails("cycle", function() w:system("b", nil, print, {before = "a"}) end)
  fails("the step's length", function() w:step() end)
  fails("expected a function", function() w:system("d", "Player") end)
end)

case("a system gets its queries and dt, and keeps its own record of changes", function(w)
  declare(w)
  local e, seen, kept = w:spawn{Health = 1}, {}, nil
  local queries = {"mut Health, >Health", {filter = "Name.value == $who"}}
  w:system("watch", queries, function(hurt, named, dt)
    table.insert(seen, {hurt:update(".hp += 1"), named:count(), dt})
    kept = hurt
  end)
  w:bind_system("watch", "who", "bob")
  w:step(0.5)
  w:set(e, "Name", "bob")
  w:step(0.25)
  w:set(e, "Health", 7)
  w:step(1)
  same(seen, {{1, 0, 0.5}, {0, 1, 0.25}, {1, 1, 1.0}})
  fails("not running", function() kept:count() end)
end)

case("outside its loops a system's changes are made at once", function(w)
  declare(w)
  local ran, record = recorder()
  w:system("inner", nil, record("inner"), {schedule = "physics"})
  w:system("outer", "Health", function(q)
    local e = w:spawn{Health = 1}
    for _ in q:each() do w:add(e, "Player") end
    same(w:has(e, "Player"), true)
    q:despawn()
    same(w:alive(e), false)
    w:run_schedule("physics", 1)
    w:remove_system("outer")
    collectgarbage()
    same(q:count(), 0)
  end)
  w:step(1)
  w:step(1)
  same(ran, {"inner"})
end)

case("a system's error names its line, and the step goes on", function(w)
  declare(w)
  local e = w:spawn{Health = 1}
  local ran, record = recorder()
  local line = debug.getinfo(1, "l").currentline + 4
  w:system("faulty", "Health", function(q)
    for _, health in q:each() do
      w:add(e, "Player")
      print(health.hp + {})
    end
  end)
  w:system("sound", nil, record("sound"))
  local message = fails("in system 'faulty'", function() w:step(1) end)
  assert(message:find(":" .. line .. ": attempt to perform arithmetic"), message)
  same({ran, w:has(e, "Player"), w:is_deferred()}, {{"sound"}, true, false})
  w:system("faulty", nil, function() pcall(w.get, w, e, "Helth") end)
  w:step(1)
  w:system("faulty", nil, function() w:step(1) end)
  fails("within itself", function() w:step(1) end)
end)

case("a coroutine may step, but a system may not yield or leave a loop open", function(w)
  declare(w)
  local e = w:spawn{Health = 1}
  local patrol = coroutine.wrap(function()
    for hp = 2, math.huge do
      w:set(e, "Health", hp)
      coroutine.yield()
    end
  end)
  w:system("script", nil, function() patrol() end)
  coroutine.wrap(function()
    w:step(1)
    w:step(1)
    same(w:get(e, "Health").hp, 3)
    w:system("script", nil, coroutine.yield)
    fails("yield", function() w:step(1) end)
  end)()
  w:system("script", "Health", function(q)
    patrol = coroutine.wrap(function()
      for _ in q:each() do
        w:add(e, "Player")
        coroutine.yield()
      end
    end)
    patrol()
  end)
  fails("left open", function() w:step(1) end)
  same({w:has(e, "Player"), w:is_deferred()}, {true, false})
end)

case("observers hear of each kind of event", function(w)
  declare(w)
  w:relation("Likes", {fields = "weight: i32"})
  local a, b, heard = w:spawn(), w:spawn(), {}
  local function listen(event, name, options)
    return w:observe(event, name, function(...) table.insert(heard, {event, ...}) end, options)
  end
  local adds = listen("add", "Health")
  listen("set", "Health", {entity = b})
  listen("remove", "Health", {name = "gone"})
  listen("link", "Likes")
  listen("unlink", "Likes")
  listen("emit", "Health")
  w:set(a, "Health", 1)
  w:remove_observer(adds)
  w:set(b, "Health", 1)
  w:link(a, "Likes", b)
  w:emit(a, "Health", 3)
  w:emit(nil, "Health")
  w:despawn(a)
  w:enable_observer("gone", false)
  w:despawn(b)
  same(heard, {
    {"add", a}, {"set", b}, {"link", a, b}, {"emit", a, {hp = 3}}, {"emit", nil, {hp = 0}},
    {"remove", a}, {"unlink", a, b},
  })
  fails("did you mean 'remove'", function() w:observe("remvoe", "Health", print) end)
  fails("not a relation", function() w:observe("link", "Health", print) end)
end)

case("an observer's error is raised by the call, whose change stands", function(w)
  declare(w)
  local ran, record = recorder()
  w:observe("add", "Player", function() error("no players") end, {name = "ban"})
  w:observe("add", "Player", record("next"))
  fails("no players", function() w:spawn{Player = true} end)
  same({w:query("Player"):count(), ran}, {1, {"next"}})
  w:observe("add", "Player", function(e)
    w:remove_observer("ban")
    collectgarbage()
    w:set(e, "Health", 2)
    same(w:has(e, "Health"), false)
  end, {name = "ban"})
  same(w:get(w:spawn{Player = true}, "Health"), {hp = 2})
end)

case("a runaway chain of observers, and endless recursion, are errors", function()
  local w = quoin.world{max_reactions = 50}
  declare(w)
  w:observe("set", "Health", function(e) w:set(e, "Health", 1) end, {name = "echo"})
  fails("'echo'", function() w:spawn{Health = 0} end)
  local function deeper() w:defer(deeper) end
  local ok, message = pcall(deeper)
  assert(not ok and message:find("overflow"), message)
  same(w:alive(w:spawn{Player = true}), true)
end)

case("a batch queues, and a deferred function waits its turn", function(w)
  declare(w)
  local e, seen = w:spawn(), nil
  same({w:batch(function()
    w:set(e, "Health", 1)
    w:defer(function() seen = {w:get(e, "Health"), w:is_deferred()} end)
    w:set(e, "Health", 2)
    return w:has(e, "Health"), "more"
  end)}, {false, "more"})
  same(seen, {{hp = 1}, false})
  fails("halt", function()
    w:batch(function()
      w:remove(e, "Health")
      error("halt")
    end)
  end)
  same({w:has(e, "Health"), w:is_deferred()}, {false, false})
end)

case("a log gives each entry once", function(w)
  declare(w)
  local log <close> = w:log{components = {"Health", "ChildOf"}, spawns = true, despawns = true}
  local a = w:spawn{Health = 1}
  local b = w:spawn()
  w:link(b, "ChildOf", a)
  w:remove(a, "Health")
  w:despawn(b)
  local entries = {}
  for kind, e, name, target in log:each() do table.insert(entries, {kind, e, name, target}) end
  same(entries, {
    {"spawn", a}, {"spawn", b}, {"link", b, "ChildOf", a}, {"remove", a, "Health"},
    {"unlink", b, "ChildOf", a}, {"despawn", b},
  })
  same(log:next(), nil)
end)

return check.cases
