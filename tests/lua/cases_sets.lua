local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function recorder()
  local list = {}
  return list, function(word)
    return function() table.insert(list, word) end
  end
end

case("sets order, gate and repeat their members", function(w)
  w:component("Paused")
  w:component("Spot", "x: f32")
  local ran, record = recorder()
  local e = w:spawn{Spot = 0}
  w:system("draw", nil, record("draw"), {after = "physics"})
  w:system_set("physics", {fixed = 0.25, max_passes = 2, when = {filter = quoin.none("Paused")}})
  w:system("move", "mut Spot", function(q, dt)
    q:update(".x += $dt", {dt = dt})
    table.insert(ran, dt)
  end, {set = "physics"})
  w:step(1.125)
  same(w:fraction("physics"), 0.5)
  w:run_set("physics")
  w:run_set("physics", 2)
  w:enable_system("physics", false)
  w:step(1)
  same(ran, {0.25, 0.25, "draw", 0.25, 2.0, "draw"})
  same(w:get(e, "Spot").x, 2.75)
  same(w:system_sets(), {{name = "physics", enabled = false, runs = 4, fixed = 0.25,
                          dropped_passes = 2, last_seconds = 0.0, total_seconds = 0.0,
                          skipped = "it is switched off"}})
  same(w:systems()[2].skipped, "its set did not run")
  same(w:clock(), {steps = 2, seconds = 2.125, passes = 6})
  fails("'physics' in 'physics'", function() w:system_set("physics", {set = "physics"}) end)
  fails("did you mean 'physics'", function() w:run_set("physic") end)
  fails("fixed", function() w:system("a", nil, print, {fixed = 1}) end)
  w:remove_system("physics")
  same(w:system_sets(), {})
end)

case("a clock counts only once it is started", function(w)
  w:step(1)
  same(w:clock(), {steps = 0, seconds = 0.0, passes = 0})
  w:start_clock()
  for _ = 1, 3 do w:step(0.1) end
  same(w:clock().seconds, 0.1 + 0.1 + 0.1)
end)

case("a state is a resource, and entities end with its values", function(w)
  local ran, record = recorder()
  w:state("Mode", {"menu", "play", "over"})
  w:system("leave", nil, record("leave"), {on_exit = "Mode.menu"})
  w:system("begin", nil, function()
    table.insert(ran, "begin")
    w:spawn{DuringMode = "play"}
  end, {on_enter = "Mode.play"})
  w:system("move", nil, function()
    table.insert(ran, "move")
    w:set_state("Mode", "over")
  end, {during = {"Mode.play"}})
  w:step(1)
  w:load_text("resources: {Mode: play}\nentities: {title: {DuringMode: menu}}")
  same(w:states(), {{name = "Mode", values = {"menu", "play", "over"}, value = "play",
                     entered = "menu"}})
  w:step(1)
  same(w:lookup("title"), nil)
  same(w:query("DuringMode"):count(), 1)
  w:step(1)
  same(ran, {"leave", "begin", "move"})
  same(w:get_state("Mode"), "over")
  same(w:query("DuringMode"):count(), 0)
  fails("it has: menu, play, over", function() w:set_state("Mode", "won") end)
  fails("unknown state 'Turn'", function() w:system("a", nil, print, {during = "Turn.me"}) end)
end)

case("a loaded world goes on where it stopped, with its state added before or after", function(w)
  local ran, record = recorder()
  local function define(world)
    world:state("Mode", {"menu", "play"})
    world:system("begin", nil, record("begin"), {on_enter = "Mode.play"})
    world:system("tick", nil, record("tick"), {every = 1})
  end
  define(w)
  w:set_state("Mode", "play")
  w:step(0.75)
  local bytes = w:save_bytes()
  w:step(0.25)
  local before <close> = quoin.world()
  define(before)
  before:load_bytes(bytes, {replace = true})
  before:step(0.25)
  local after <close> = quoin.world()
  after:load_bytes(bytes)
  define(after)
  after:step(0.25)
  same(ran, {"begin", "tick", "tick", "tick"})
  same({before:hash(), after:hash()}, {w:hash(), w:hash()})
end)

return check.cases
