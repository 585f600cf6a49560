-- The everyday calls have shortcuts, which must do just what the long way does.
local check = require "check"
local case, same, fails = check.case, check.same, check.fails

-- Lua keeps one copy of a short string only, so a long name always takes the long way.
local LONG = ("o"):rep(45)

local function outcome(name, attempt)
  local ok, result = pcall(attempt, name)
  if ok then return {result} end
  return (result:gsub("^.-%d: ", ""):gsub(name, "NAME"))
end

local scalars = {
  0, 1, -1, 127, 128, -128, -129, 255, 256, 32767, 32768, -32769, 65535, 65536, 1 << 31,
  (1 << 31) - 1, -(1 << 31) - 1, (1 << 32) - 1, 1 << 32, (1 << 60) + (1 << 36) + 1,
  math.maxinteger, math.mininteger, 2.0, 0.1, 1e39, math.huge, 0 / 0, "1", true, false,
}

case("each plain kind takes and refuses the same values either way", function(w)
  local e = w:spawn()
  for kind in ("bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 entity"):gmatch("%w+") do
    local short, long = "Of_" .. kind, "Of_" .. kind .. LONG
    w:component(short, "n: " .. kind)
    w:component(long, "n: " .. kind)
    for _, value in ipairs(scalars) do
      local function set(name)
        w:set(e, name, {n = value})
        return w:get(e, name)
      end
      local function spawn(name) return w:get(w:spawn{[name] = value}, name) end
      local function write(name)
        w:set(e, name)
        w:field(name .. ".n")[e] = value
        return {n = w:field(name .. ".n")[e]}
      end
      same(outcome(short, set), outcome(long, set))
      same(outcome(short, spawn), outcome(long, spawn))
      same(outcome(short, write), outcome(long, set))
    end
  end
end)

case("each form of a value means the same either way", function(w)
  local short, long, e = "Box", "Box" .. LONG, w:spawn()
  for _, name in ipairs{short, long} do
    w:component(name, "x: f32, y: {type: i32, default: 7}, on: bool")
  end
  for _, value in ipairs{
    {}, {1}, {1, 2, true}, {1, 2, true, 4}, {1, nil, true}, {[2] = 2}, {1, y = 2}, {[0] = 1, 1},
    {y = 1}, {x = 1, z = 2}, {x = {}}, {[true] = 1}, true, false, 5, "x", print,
  } do
    local function set(name)
      w:set(e, name, value)
      return w:get(e, name)
    end
    local function set_resource(name)
      w:set_resource(name, value)
      return w:resource(name)
    end
    local function spawn(name) return w:get(w:spawn{[name] = value}, name) end
    for _, attempt in ipairs{set, set_resource, spawn} do
      same(outcome(short, attempt), outcome(long, attempt))
    end
  end
end)

case("a known name follows a migration", function(w)
  w:component("Box", "x: f32")
  local e = w:spawn{Box = 1}
  for _ = 1, 2 do same(w:get(e, "Box"), {x = 1.0}) end
  w:migrate("Box", "y: f64, x: i64")
  for i = 1, 2 do
    same(w:get(e, "Box"), {x = i, y = 0.0})
    w:set(e, "Box", {x = i + 1})
  end
end)

case("a spawn may have many components", function(w)
  local values = {}
  for i = 1, 40 do
    w:component("Part" .. i, "n: i32")
    values["Part" .. i] = i
    w:spawn(values)
    local e = w:spawn(values)
    for name, n in pairs(values) do same(w:get(e, name).n, n) end
  end
end)

case("a shortcut raises an observer's error, and needs a world", function(w)
  w:component("Box", "x: f32")
  local e, thrown = w:spawn{Box = 1}, {}
  w:observe("set", "Box", function() error(thrown) end)
  for _ = 1, 2 do
    assert(select(2, pcall(w.set, w, e, "Box", 2)) == thrown)
    fails("call it with a colon", function() w.get(w:query("Box"), e, "Box") end)
    fails("call it with a colon", function() w.has(e, "Box") end)
    fails("expected an entity", function() w:has(e + 0.0, "Box") end)
  end
end)

case("a shortcut first ends the loop of a coroutine that has failed", function(w)
  w:component("Box", "x: f32")
  local e = w:spawn{Box = 1}
  local x = w:field("Box.x")
  for _, look in ipairs{function() return w:has(e, "Box") end, function() return x[e] end} do
    w:add(e, "Box")
    coroutine.resume(coroutine.create(function()
      for _ in w:query("Box"):each() do
        w:remove(e, "Box")
        error("halt")
      end
    end))
    assert(not look())
  end
end)

case("a view that is written again after its change was read is a change again", function(w)
  w:component("Box", "x: f32")
  local e, reader = w:spawn{Box = 1}, w:query(">Box")
  for _, box in w:query("mut Box"):each() do
    for _ = 1, 3 do
      box.x = 1
      same({reader:entities(), reader:entities()}, {{e}, {}})
    end
  end
end)

case("views that come to have the same address are each a change", function(w)
  w:component("Box", "x: f32")
  w:spawn_many(200, {Box = true})
  local reader = w:query(">Box")
  reader:entities()
  local next_row, _, _, closer = w:query("mut Box"):each()
  local _ <close> = closer
  for _ = 1, 200 do
    select(2, next_row()).x = 1
    collectgarbage()
  end
  same(reader:count(), 200)
end)

return check.cases
