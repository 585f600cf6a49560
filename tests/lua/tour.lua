-- Uses a little of everything, for the test that fails each allocation in turn.
local quoin = require "quoin"

return function(w)
  w:component("Story", "title: string, lines: [string], count: {type: i32, default: 1}")
  w:relation("Likes", {many = true, fields = "why: string"})
  local log <close> = w:log{components = {"Story"}}
  local heard = 0
  w:observe("emit", "Story", function(_, story) heard = heard + #story.lines end, {name = "hear"})
  local scene = w:load_text("entities: {root: {children: {leaf: {Story: [old]}}}}")
  local root = scene:find("root")
  local rows = w:spawn_many(2, {Story = {{"b", {"x"}}, {"a"}}})
  w:splice(root, "ChildOf", 1, 0, rows)
  w:link(rows[1], "Likes", root, "home")
  w:system("tell", {{fetch = {"mut Story", "?Likes"}, filter = quoin.none("Name")}}, function(q)
    for e, story, likes in q:each() do
      story.title = story.title .. (likes and likes[1].why or "")
      table.insert(story.lines, "more")
      w:remove(e, "Story")
      w:set(e, "Story", story)
      w:emit(e, "Story", story)
      w:sort_sources(root, "ChildOf", function(a, b) return a > b end)
      w:group_sources("ChildOf")
    end
    q:update(".count += by", {by = 2})
    q:summary("count, sum(.count)", {by = ".title"})
  end)
  w:state("Mode", {"menu", "play"})
  w:system_set("slow", {fixed = 0.5, during = {"Mode.menu", "Mode.play"}})
  w:system("wait", nil, function() w:set_state("Mode", w:states()[1].values[2]) end, {set = "slow"})
  w:run_set(w:system_sets()[1].name)
  local writer <close> = w:diff_writer{components = {"Story", "Likes"}}
  local other <close> = quoin.world()
  other:component("Story", "title: string, lines: [string], count: i32")
  other:relation("Likes", {many = true, fields = "why: string"})
  local reader <close> = other:diff_reader()
  reader:apply(writer:write())
  assert(other:get(reader:entity(rows[1]), "Story").title == "b")
  w:step(1)
  local history = w:history()
  history:record("prune", function() w:despawn(scene:find("leaf")) end)
  assert(history:undo() == "prune" and #history:entries() == 1)
  w:component("Shelf", "stories: [Story]")
  w:spawn{Shelf = {{"a"}, {"b"}}}
  local thrown = {}
  w:observe("set", "Shelf", function() error(thrown) end)
  local _, caught = pcall(coroutine.wrap(function()
    for e, shelf in w:query("mut Shelf"):each() do
      table.insert(shelf.stories, table.remove(shelf.stories, 1))
      w:set(e, "Shelf", shelf)
    end
  end))
  -- Without memory for the value, the error is its message.
  assert(caught == thrown or caught:find("table: "), caught)
  w:migrate("Story", "title: string, count: i64")
  w:component("Spot", "x: f32, y: f32")
  local spot, x = w:spawn{Spot = {1, 2}}, w:field("Spot.x")
  w:set(w:spawn{Spot = true}, "Spot", w:get(spot, "Spot"))
  w:query("mut Story"):map("Story.title Story.count", function(_, title, count)
    x[spot] = x[spot] + 1
    return title, count + 1
  end)
  assert(x[spot] == 4)
  w:index("Spot.x")
  w:space("Spot")
  assert(w:within("Spot", 1, {4, 2})[1] == spot and #w:nearest("Spot", 3, spot) == 1)
  assert(w:query("Entity, Spot.x == 4 inside(Spot, 0, 0, 9, 9)"):first() == spot)
  w:toggle(spot, "Spot", false)
  local spots, xs = w:query("Spot", {shuffled = true}):columns("Spot.x")
  w:set_column("Spot.x", spots, w:random("tour"):of(spot):shuffle(xs))
  w:set_column("Story.title", {rows[2]}, {w:random("tour"):pick{"new"}})
  w:query("mut Spot"):update(".y = random()")
  w:bubble(rows[1], "ChildOf", "Spot")
  assert(#spots == 1 and w:get(spot, "Spot").y == 2)
  w:despawn(w:clone(rows[1]))
  assert(heard == 3 and log:next() == "remove" and w:get(rows[1], "Story").title == "bhome")
  assert(w:query("*"):match(root) and not w:conflicts("Story", "Name"))
  assert(w:describe("Likes").many and #w:descendants(root, "ChildOf") == 3)
  for _ = 1, 2 do
    w:module("part", function() w:observe("add", "Spot", print) end)
  end
  assert(w:modules()[1].name == "part")
  w:remove_module("part")
  assert(w:explain_schedule() and w:parse("Story", "[a]").title == "a")
end
