-- Which write stands where changes are queued.
local check = require "check"
local case, same, fails = check.case, check.same, check.fails

-- Calls `body` with a view of the entity's component, in a loop.
local function viewing(w, entity, name, body)
  for e, view in w:query("mut " .. name):each() do
    if e == entity then body(view) end
  end
end

local function scored(w, options)
  w:component("Score", "points: i32", options)
  w:component("Flag")
  return w:spawn{Score = 0}
end

local function points(w, e)
  return w:get(e, "Score").points
end

for _, sparse in ipairs{false, true} do
  local storage = sparse and " (sparse)" or ""

  case("a set in a loop is seen by get, by views and by queries" .. storage, function(w)
    local e = scored(w, {sparse = sparse})
    local changed = w:query(">Score")
    changed:entities()
    viewing(w, e, "Score", function(score)
      for _ = 1, 3 do w:set(e, "Score", points(w, e) + 1) end
      same({points(w, e), score.points, changed:entities()}, {3, 3, {e}})
      score.points = 4
      w:query("mut Score"):update(".points += 1")
    end)
    same(points(w, e), 5)
  end)

  case("a set wins over what was queued before it, and not after" .. storage, function(w)
    local e = scored(w, {sparse = sparse})
    w:component("Ranked", nil, {required = {"Score"}})
    local function remove() w:remove(e, "Score") end
    for _, earlier in ipairs{
      remove,
      function() w:clear(e) end,
      function() remove() w:add(e, "Score") end,
      function() remove() w:add(e, "Ranked") end,
      function() remove() w:set(e, "Score", 9) remove() w:add(e, "Score") end,
    } do
      w:set(e, "Score", 0)
      viewing(w, e, "Score", function(score)
        earlier()
        w:set(e, "Score", 1)
        score.points = score.points + 1
      end)
      same(points(w, e), 2)
    end
    viewing(w, e, "Score", function()
      w:set(e, "Score", 3)
      remove()
    end)
    same(w:has(e, "Score"), false)
  end)
end

case("a set that adds waits, and one of a doomed entity revives nothing", function(w)
  local e, bare, heard = scored(w), w:spawn(), {}
  w:observe("set", "Score", function(entity) table.insert(heard, entity) end)
  viewing(w, e, "Score", function()
    w:set(bare, "Score", 1)
    w:set(bare, "Score", 2)
    same(w:has(bare, "Score"), false)
    w:despawn(e)
    w:set(e, "Score", 3)
  end)
  same({points(w, bare), w:alive(e), heard}, {2, false, {bare, bare}})
end)

case("set observers hear of each set once, after the loop", function(w)
  local e, heard = scored(w), {}
  w:observe("set", "Score", function() table.insert(heard, points(w, e)) end)
  viewing(w, e, "Score", function()
    w:set(e, "Score", 1)
    w:set(e, "Score", 2)
    same(heard, {})
  end)
  same(heard, {2, 2})
end)

case("what an observer adds to a value that the loop also set is kept", function(w)
  local e = scored(w)
  w:observe("add", "Flag", function() w:set(e, "Score", points(w, e) + 10) end)
  viewing(w, e, "Score", function()
    w:add(e, "Flag")
    w:set(e, "Score", points(w, e) + 1)
  end)
  same(points(w, e), 11)
end)

case("observers of one call see each other's sets", function(w)
  scored(w)
  w:set_resource("Score", 0)
  local function count() w:set_resource("Score", w:resource("Score").points + 1) end
  w:observe("add", "Flag", count)
  w:observe("remove", "Flag", count)
  w:despawn(w:spawn_many(3, {Flag = true}))
  same(w:resource("Score").points, 6)
end)

case("a resource is set at once, and again if it was to be removed", function(w)
  local e = scored(w)
  for _, earlier in ipairs{w.stats, w.remove_resource, w.despawn_all} do
    w:set_resource("Score", 0)
    viewing(w, e, "Score", function()
      earlier(w, "Score")
      for _ = 1, 2 do w:set_resource("Score", w:resource("Score").points + 1) end
    end)
    same(w:resource("Score").points, 2)
  end
end)

case("a link's data is set at once, and again if the link was to go", function(w)
  local e = scored(w)
  local friend, other = w:spawn(), w:spawn()
  w:relation("Likes", {fields = "weight: i32"})
  for _, earlier in ipairs{
    function() end,
    function() w:unlink(e, "Likes", friend) end,
    function() w:link(e, "Likes", other) end,
    function() w:replace(friend, "Likes", {}) w:replace(friend, "Likes", {e}) end,
  } do
    w:link(e, "Likes", friend, 1)
    viewing(w, e, "Likes", function(likes)
      earlier()
      w:link(e, "Likes", friend, w:link_data(e, "Likes", friend).weight + 1)
      likes.weight = likes.weight + 1
    end)
    same(w:link_data(e, "Likes", friend), {weight = 3})
  end
end)

case("views, and lookups by name, follow a value that a set replaces", function(w)
  w:component("Story", "lines: [string]")
  local e = w:spawn_many(200, {Name = true})[1]
  w:set(e, "Story", {"a", "b"})
  same(w:lookup("new"), nil)
  viewing(w, e, "Story", function(story)
    local lines = story.lines
    w:set(e, "Story", {"c"})
    w:set(e, "Story", story)
    same({#lines, lines[1]}, {1, "c"})
    w:set(e, "Name", "new")
    same(w:lookup("new"), e)
    fails("expected", function() w:set(e, "Story", {"d", print}) end)
  end)
  same(w:get(e, "Story"), {lines = {"c"}})
end)

case("a batch queues its sets, and a loop's later set stands", function(w)
  local e = scored(w)
  w:batch(function()
    w:set(e, "Score", 1)
    same(points(w, e), 0)
    viewing(w, e, "Score", function(score)
      w:set(e, "Score", 2)
      score.points = score.points + 1
    end)
  end)
  same(points(w, e), 3)
end)

case("seeded writes in a loop leave what they would outside one", function(w)
  w:component("Story", "text: string")
  w:component("Told", nil, {required = {"Story"}})
  local e = w:spawn()
  for seed = 1, 300 do
    math.randomseed(seed)
    w:clear(e)
    w:set(e, "Story", "first")
    -- `current` says whether reads and views show `expected`, with no removal waiting.
    local expected, current = "first", true
    viewing(w, e, "Story", function(story)
      for turn = 1, 8 do
        local choice = math.random(6)
        if choice == 1 then
          expected, current = "set " .. turn, true
          w:set(e, "Story", expected)
        elseif choice == 2 and current then
          expected = expected .. " and more"
          w:set(e, "Story", w:get(e, "Story").text .. " and more")
        elseif choice == 3 and current then
          expected, story.text = expected .. " in place", story.text .. " in place"
        elseif choice == 4 then
          expected, current = nil, false
          w:clear(e)
        elseif choice == 5 then
          expected = expected or ""
          w:add(e, turn % 2 == 0 and "Story" or "Told")
        end
      end
    end)
    same({seed, w:get(e, "Story")}, {seed, expected and {text = expected}})
  end
end)

return check.cases
