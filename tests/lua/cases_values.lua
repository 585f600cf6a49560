local check = require "check"
local case, same, fails = check.case, check.same, check.fails

local nan = 0 / 0

-- By type: values that come back as given, and values that are refused.
local kinds = {
  {"bool", {true, false}, {0, "true", {}}},
  {"i8", {-128, 127}, {128, -129, 0.5, "1", true}},
  {"i16", {-32768, 32767}, {32768, -32769}},
  {"i32", {-2147483648, 2147483647}, {2147483648, -2147483649, 1.5, nan, "7", print}},
  {"i64", {math.mininteger, math.maxinteger, (1 << 53) + 1}, {2.0 ^ 63, math.huge}},
  {"u8", {0, 255}, {-1, 256}},
  {"u16", {65535}, {-1, 65536}},
  {"u32", {4294967295}, {-1, 4294967296}},
  {"u64", {0, math.maxinteger, math.mininteger, -1}, {-1.0, 2.0 ^ 64}},
  {"f32", {0.5, -0.0, 2.0 ^ -149, 2.0 ^ 127, math.huge, nan}, {1e39, "1", false}},
  {"f64", {0.1, -0.0, 5e-324, 1.7976931348623157e308, -math.huge, nan}, {"0.1", {}}},
  {"string", {"", "no", "naïve 文字 %s", ("long "):rep(999)}, {"a\0b", 1, true, {}}},
  {"{enum: [calm, angry]}", {"angry", "calm"}, {"angyr", true, 0.5}},
  {"entity", {1 << 32 | 7, math.mininteger}, {"bob", true, 1.0}},
  {"[u8, 2]", {{1, 2}}, {{1}, {1, 2, 3}, {1, 256}, 1}},
  {"[string]", {{"a", "b"}, {}, {"c"}}, {{"a", nil, "c"}, {x = "a"}, "a", {1}}},
  {"[entity]", {{5, false, 6, false}}, {{true}}},
  {"[[i8]]", {{{1}, {}, {2, 3}}}, {{1}, {{1}, {200}}}},
  {"Point", {{x = 1, label = "a"}}, {{y = 1}, {1, "a", 3}, {1, label = "a"}, 5}},
  {"[Point]", {{{x = 1, label = "a"}, {x = 2, label = ""}}}, {{{x = 1}, {x = "far"}}}},
}

local function declare(w)
  w:component("Point", "x: i32, label: string")
  w:component("Mark")
end

for _, kind in ipairs(kinds) do
  local type, good, bad = table.unpack(kind)
  case("a field of " .. type .. " holds its values and refuses others", function(w)
    declare(w)
    w:component("Box", "before: u8, field: " .. type .. ", after: u8")
    local e = w:spawn{Box = true}
    local q = w:query("mut Box")
    for _, value in ipairs(good) do
      local expected = {before = 1, field = value, after = 2}
      w:set(e, "Box", expected)
      same(w:get(e, "Box"), expected)
      w:set(e, "Box", {before = 1, after = 2})
      for _, box in q:each() do
        box.field = value
        w:set_resource("Box", {before = 1, field = box.field, after = 2})
      end
      same({w:get(e, "Box"), w:resource("Box")}, {expected, expected})
    end
    local last = w:get(e, "Box")
    for _, value in ipairs(bad) do
      fails("Box.field", function() w:set(e, "Box", {field = value}) end)
      for _, box in q:each() do
        fails("Box.field", function() box.field = value end)
      end
      same(w:get(e, "Box"), last)
    end
  end)
end

case("numbers convert where nothing is lost, and an f32 is rounded once", function(w)
  w:component("Box", "whole: i32, real: f32, mood: {enum: {calm: 1, angry: 5}}")
  local halfway_twice = (1 << 60) + (1 << 36) + 1
  local e = w:spawn{Box = {3.0, halfway_twice, 5}}
  local expected = {whole = 3, real = 2.0 ^ 60 + 2.0 ^ 37, mood = "angry"}
  same(w:get(e, "Box"), expected)
  for _, box in w:query("mut Box"):each() do
    box.whole, box.real = 3.0, halfway_twice
  end
  same(w:get(e, "Box"), expected)
end)

case("values take a scene's short forms", function(w)
  declare(w)
  w:component("Shown", "on: bool")
  w:component("Route", "points: [Point]")
  w:component("Target", "who: entity")
  local e = w:spawn{Name = "bob", Point = {4}, Shown = false, Mark = false, Route = {{1, "a"}, {2}}}
  same(w:get(e, "Name"), {value = "bob"})
  same(w:get(e, "Point"), {x = 4, label = ""})
  same({w:get(e, "Shown"), w:has(e, "Mark")}, {{on = false}, false})
  same(w:get(e, "Route").points, {{x = 1, label = "a"}, {x = 2, label = ""}})
  w:set(e, "Shown", true)
  w:set(e, "Target", e)
  same({w:get(e, "Shown").on, w:get(e, "Target").who}, {true, e})
  w:set(e, "Target", {who = false})
  same(w:get(e, "Target"), {})
  fails("Mark: expected", function() w:set(e, "Mark", false) end)
  fails("Route.points[2].x", function() w:set(e, "Route", {{1}, {0.5}}) end)
end)

case("a table that holds itself is refused", function(w)
  w:component("Deep", "rows: [[[i8]]]")
  local rows = {}
  rows[1] = rows
  fails("Deep.rows[1][1][1]: expected i8, not table", function() w:spawn{Deep = {rows = rows}} end)
end)

case("parts of a view write through", function(w)
  declare(w)
  w:component("Route", "points: [Point], scale: {type: [f32, 2], default: [1, 1]}, home: Point")
  local e = w:spawn{Route = {points = {{1}, {2}}}}
  local changed = w:query(">Route")
  changed:entities()
  for _, route in w:query("mut Route"):each() do
    local points, second = route.points, route.points[2]
    for i = 3, 40 do table.insert(points, {i, "new"}) end
    second.label = "moved along"
    while #points > 3 do table.remove(points) end
    route.scale[2] = 5
    route.home = points[3]
    points[1] = points[2]
    points[2].x = 0

    local seen = {}
    for i, point in ipairs(points) do seen[i] = point.x end
    for name, value in pairs(route.home) do seen[name] = value end
    same(seen, {2, 0, 3, x = 3, label = "new"})
    same({points[0], points[4], #route.scale}, {nil, nil, 2})
    fails("cannot write item 5 of 3", function() points[5] = {} end)
    fails("cannot write item 3 of 2", function() route.scale[3] = 1 end)
    fails("Route.points[4].x", function() points[4] = {"x"} end)
    fails("expected a position", function() return points.x end)
    points[3] = nil
    local gone = points[2]
    points[2] = nil
    same(gone.x, 0)
  end
  same(w:get(e, "Route"), {
    points = {{x = 2, label = "moved along"}}, scale = {1.0, 5.0}, home = {x = 3, label = "new"},
  })
  same(changed:entities(), {e})
  for _, route in w:query("Route"):each() do
    fails("read-only", function() route.points[1].x = 1 end)
  end
end)

case("a name that is written through a view is found by its path", function(w)
  local e = w:spawn{Name = "old"}
  same(w:lookup("old"), e)
  for _, name in w:query("mut Name"):each() do name.value = "new" end
  same({w:lookup("old"), w:lookup("new")}, {nil, e})
end)

case("a field's name may be longer than Lua interns", function(w)
  local long = ("x"):rep(60)
  w:component("Wide", long .. ": i32")
  local e = w:spawn{Wide = 1}
  for _, wide in w:query("mut Wide"):each() do wide[long] = wide[long] + 1 end
  same(w:get(e, "Wide"), {[long] = 2})
end)

return check.cases
