-- The views of a component's parts behave as references to tables do.
local check = require "check"
local case, same, fails = check.case, check.same, check.fails

local function point(x)
  return {x = x, tag = {text = "p" .. x}}
end

-- Calls `body` with the view of a new route, and gives the route as it is afterwards.
local function editing(w, count, body)
  w:component("Tag", "text: string")
  w:component("Point", "x: i32, tag: Tag")
  w:component("Route", "points: [Point], spares: [Point], from: Point, to: Point")
  local points = {}
  for x = 1, count do points[x] = point(x) end
  local e = w:spawn{Route = {points = points, from = point(-1), to = point(-2)}}
  for _, route in w:query("mut Route"):each() do body(route, e) end
  return w:get(e, "Route")
end

case("table.remove gives the item that it removed, which outlasts the loop", function(w)
  local removed = {}
  local route = editing(w, 4, function(route)
    removed = {table.remove(route.points, 1), table.remove(route.points)}
    removed[1].x = 10
    same(table.remove(route.spares), nil)
  end)
  same(route.points, {point(2), point(3)})
  same({removed[1].x, removed[1].tag, removed[2].x}, {10, {text = "p1"}, 4})
  local keys = 0
  for _ in pairs(removed[2]) do keys = keys + 1 end
  same(keys, 2)
  same(w:get(w:spawn{Point = removed[2]}, "Point"), point(4))
end)

case("fields swap as a table's do", function(w)
  local route = editing(w, 2, function(route)
    route.from, route.to = route.to, route.from
    route.points, route.spares = route.spares, route.points
  end)
  same(route, {points = {}, spares = {point(1), point(2)}, from = point(-2), to = point(-1)})
end)

case("a part that is kept shows its old value once it is replaced", function(w)
  local route = editing(w, 2, function(route)
    local from, tag, points = route.from, route.from.tag, route.points
    route.to = from
    from.x = 5
    route.from = point(7)
    route.points = {}
    same({from.x, tag.text, #points, points[2].x}, {5, "p-1", 2, 2})
  end)
  same({route.from, route.to}, {point(7), point(-1)})
end)

case("an item that a set has taken away is an error", function(w)
  editing(w, 2, function(route, e)
    local last = route.points[2]
    w:set(e, "Route", {points = {point(1)}})
    fails("no longer has this item", function() return last.x end)
    table.insert(route.points, point(9))
    assert(not pcall(function() return last.x end))
  end)
end)

-- Each acts on a route, whether a view or a table, and may give an item to keep.
local edits = {
  function(route, i, _, fresh) table.insert(route.points, i, point(fresh)) end,
  function(route, i) return table.remove(route.points, i) end,
  function(route, i) return route.points[i] end,
  function(route, i, j) route.points[i], route.points[j] = route.points[j], route.points[i] end,
  function(route, i) route.points[i], route.from = route.from, route.points[i] end,
  function(route, i, _, fresh) route.points[i] = point(fresh) end,
  function(route, i) table.insert(route.spares, table.remove(route.points, i)) end,
  function(route, i, j)
    table.sort(route.points, function(a, b) return a.x ~= b.x and (a.x < b.x) == (i < j) end)
  end,
  function(route, i)
    local count = #route.points
    table.move(route.points, i, count, #route.spares + 1, route.spares)
    for _ = i, count do table.remove(route.points) end
  end,
}

case("seeded edits of a list agree with those of a table", function(w)
  for seed = 1, 12 do
    math.randomseed(seed)
    local model = {points = {}, spares = {}, from = point(-1), to = point(-2)}
    local kept = {}
    w:despawn_all()
    same(editing(w, 0, function(route)
      for fresh = 1, 120 do
        local count = #model.points
        local edit = edits[count < 5 and 1 or math.random(#edits)]
        local i, j = math.random(math.max(count, 1)), math.random(math.max(count, 1))
        local view, item = edit(route, i, j, fresh), edit(model, i, j, fresh)
        if item then table.insert(kept, {view = view, item = item}) end
        if #kept > 0 then
          local chosen = kept[math.random(#kept)]
          same({chosen.view.x, chosen.view.tag.text}, {chosen.item.x, chosen.item.tag.text})
          chosen.view.tag.text, chosen.item.tag.text = "t" .. fresh, "t" .. fresh
        end
      end
    end), model)
  end
end)

return check.cases
