-- Error values, coroutines that fail or are dropped, and objects that are closed while in use.
local check = require "check"
local quoin = require "quoin"
local case, same = check.case, check.same

case("an error that is no string passes through every call as it is", function(w)
  local root = w:spawn()
  w:replace(root, "ChildOf", w:spawn_many(2, {Name = true}))
  for _, thrown in ipairs{{code = 7}, 7, false, print} do
    local function throw() error(thrown) end
    w:system("throw", nil, throw)
    w:system("later", nil, function() error("the second") end)
    w:observe("emit", "Name", throw, {name = "throw"})
    for _, call in ipairs{
      function() w:batch(throw) end,
      function() w:defer(throw) end,
      function() w:batch(function() w:defer(throw) end) end,
      function() w:step(1) end,
      function() w:emit(root, "Name") end,
      function() w:sort_sources(root, "ChildOf", throw) end,
      function() for _ in w:query("Name"):each() do w:emit(root, "Name") end end,
      function() w:batch(function() w:defer(error) throw() end) end,
      function()
        w:batch(function()
          local _ <close> = setmetatable({}, {__close = throw})
          error("superseded")
        end)
      end,
    } do
      local ok, caught = pcall(call)
      assert(not ok and rawequal(caught, thrown), tostring(caught))
    end
  end
  same({pcall(w.batch, w, error)}, {false})
  same({pcall(w.batch, w, function() error("as it is", 0) end)}, {false, "as it is"})
end)

case("a coroutine's error ends its loop, and no other", function(w)
  local e = w:spawn{Name = "a"}
  local function fail_in_loop(name)
    local task = coroutine.create(function()
      for _ in w:query("Name"):each() do
        w:spawn{Name = name}
        error("halt")
      end
    end)
    assert(not coroutine.resume(task))
  end
  fail_in_loop("b")
  collectgarbage()
  assert(w:lookup("b") and not w:is_deferred())
  for entity in w:query("Name"):each() do
    if entity == e then fail_in_loop("c") end
    same(w:lookup("c"), nil)
  end
  assert(w:lookup("c"))
  w:system("task", nil, function() fail_in_loop("d") end)
  w:step(1)
  assert(w:lookup("d"))
end)

case("a dropped coroutine's loop ends without an error", function(w)
  local function first_name()
    return coroutine.wrap(function()
      for _, name in w:query("Name"):each() do coroutine.yield(name.value) end
    end)()
  end
  w:spawn_many(2, {Name = true})
  w:system("peek", nil, function() w:spawn{Name = first_name() .. "inner"} end)
  w:spawn{Name = first_name() .. "outer"}
  w:step(1)
  assert(w:lookup("inner") and w:lookup("outer") and not w:is_deferred())
end)

-- Makes each new name close the objects, where changes are made at once, and then reuse memory.
local function close_on_name(w, objects)
  w:observe("set", "Name", function()
    w:defer(function()
      for _, object in ipairs(objects) do object:close() end
      w:query("Name"):close()
    end)
  end, {name = "close"})
end

case("a watcher may be closed during its poll", function(w)
  local base = os.tmpname()
  local path = base .. ".yaml"
  local function write(name)
    local file <close> = assert(io.open(path, "w"))
    file:write("entities: {a: {Name: ", name, "}}")
  end
  write("old")
  w:load(path)
  local watcher, changed = w:watcher(), {}
  watcher:poll(0)
  close_on_name(w, {watcher})
  write("newer")
  for now = 1, 3 do
    if #changed == 0 then changed = watcher:poll(now) end
  end
  os.remove(path)
  os.remove(base)
  same(changed, {path})
  check.fails("the watcher is closed", function() watcher:poll(4) end)
end)

case("a prefab, a reader and a client may be closed during their calls", function(w)
  local prefab = w:prefab_text("entities: {a: {children: {b: }}}")
  close_on_name(w, {prefab})
  same(#w:sources(prefab:spawn(), "ChildOf"), 1)
  w:remove_observer("close")

  local other <close> = quoin.world()
  local reader = other:diff_reader()
  close_on_name(other, {reader})
  reader:apply(w:diff_writer{components = {"Name"}}:write())
  same(other:query("Name"):count(), 2)

  other:despawn_all()
  local server, client = w:server{components = {"Name"}}, other:client()
  local peer = server:add_peer()
  close_on_name(other, {client})
  check.fails("the client is closed", function()
    for now = 1, 5 do
      server:capture()
      for _, datagram in ipairs(client:write(now)) do peer:read(now, datagram) end
      for _, datagram in ipairs(peer:write(now)) do client:read(now, datagram) end
    end
  end)
  same(other:query("Name"):count(), 2)
end)

return check.cases
