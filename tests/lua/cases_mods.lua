local check = require "check"
local case, same, fails = check.case, check.same, check.fails

-- So that a slow build passes no limit on time, unless the test is about that.
local function patient(options)
  options = options or {}
  options.seconds = options.seconds or 60
  return options
end

local function refused(w, part, source, options)
  local ok, message = pcall(w.mod, w, "guest", source, patient(options))
  if ok or not message:find(part, 1, true) then
    error(("expected %q, but got %q"):format(part, message), 2)
  end
end

-- Loads a mod, and returns the list that its failures go to.
local function load_mod(w, name, source, options)
  local failures = {}
  options = patient(options)
  function options.on_failure(failed, message) table.insert(failures, failed .. ": " .. message) end
  w:mod(name, source, options)
  return failures
end

local function assert_one(failures, part)
  assert(#failures == 1 and failures[1]:find(part, 1, true), table.concat(failures, "\n"))
end

case("a mod's refusal names the mod, the line and the permission", function(w)
  w:component("Wallet", "gold: i32")
  refused(w, "cannot load the mod 'guest': guest:2: the mod 'guest' may not write Wallet, which is "
    .. "not in its `writes`", "\nworld:query('mut Wallet')", {reads = {"Wallet"}})
  refused(w, "guest:1: the mod 'guest' may not read Wallet, which is not in its `reads`",
    "world:query('Wallet')")
  refused(w, "may not read Name", "world:lookup('hero')")
  refused(w, "may not write Disabled", "world:enable(world:spawn(), false)")
  refused(w, "guest:1: unexpected symbol", "+")
  fails("cannot name a mod", function() w:mod("a b", "") end)
  fails("cannot have a limit of -1 seconds", function() w:mod("a", "", {seconds = -1}) end)
  fails("while changes are queued", function() w:batch(function() w:mod("a", "") end) end)
  same(w:modules(), {})
end)

case("a mod has only the safe part of Lua", function(w)
  w:mod("guest", [[
    local names = {}
    for name in pairs(_G) do table.insert(names, name) end
    table.sort(names)
    assert(table.concat(names, " ") == "_G _VERSION assert coroutine error getmetatable ipairs "
      .. "math next pairs pcall print rawequal rawget rawlen rawset require select setmetatable "
      .. "string table tonumber tostring type utf8 world xpcall")
    assert(string.dump == nil and ("").dump == nil)]])
  refused(w, "attempt to load a binary chunk", string.dump(function() end))
  refused(w, "may not require 'io'", "require 'io'")
  refused(w, "guest:1: the mod 'guest' may not set a finaliser", "setmetatable({}, {__gc = true})")
end)

case("what a mod does to its globals and metatables stays with it", function(w)
  w:mod("vandal", [[
    left_behind = true
    getmetatable("").__index.upper = nil
    getmetatable(world).alive = nil
    setmetatable(_G, {__index = function() return 1 end})]])
  w:mod("other", "assert(left_behind == nil and ('a'):upper() == 'A' and world.alive)")
  assert(rawget(_G, "left_behind") == nil and ("a"):upper() == "A" and w.alive)
end)

case("a mod's names are its own", function(w)
  w:component("Count", "n: i32")
  w:set_resource("Count", 0)
  local source = [[
    world:system("add", "mut res Count", function(q) q:update(".n = .n * 10 + %d") end)
    world:system("last", nil, function() end, {after = "add"})
    local n = world:random("dice"):int(1, 1 << 60)
    world:component("Drawn%d", "n: i64")
    world:set_resource("Drawn%d", n)]]
  w:system("add", nil, function() end)
  w:mod("one", source:format(1, 1, 1), {writes = {"Count"}})
  w:mod("two", source:format(2, 2, 2), {writes = {"Count"}})
  w:step(1)
  same({w:resource("Count").n, #w:systems(), w:systems()[2].name}, {12, 5, "one.add"})
  assert(w:resource("Drawn1").n ~= w:resource("Drawn2").n)
  refused(w, "may not read Drawn1", "world:resource('Drawn1')")
  refused(w, "may not declare Drawn1", "world:component('Drawn1', 'n: i64')")
  refused(w, "which is not its own", "world:remove_system('one.add')")
  w:system("guest.taken", nil, function() end)
  refused(w, "which is not its own", "world:system('taken', nil, print)")
end)

case("a new version takes over, unless it fails", function(w)
  local source = [[
    world:component("Score", "n: i32")
    world:system("%s", nil, function() world:set_resource("Score", %d) end)]]
  refused(w, "half way", source:format("zero", 0) .. " error('half way')")
  w:mod("guest", source:format("first", 1))
  refused(w, "half way", source:format("first", 2) .. " error('half way')")
  w:step(1)
  same(w:resource("Score").n, 1)
  w:mod("guest", source:format("renamed", 3))
  w:step(1)
  same({w:resource("Score").n, #w:systems()}, {3, 1})
  w:remove_module("guest")
  same(w:systems(), {})
end)

case("a mod that fails is switched off and reported once, and the step goes on", function(w)
  local steps = 0
  local failures = load_mod(w, "guest", [[
    world:component("Runs", "n: i32")
    world:system("bad", nil, function()
      world:set_resource("Runs", 1 + (world:resource("Runs") or {n = 0}).n)
      error("oops")
    end)
    world:system("next", nil, function() world:set_resource("Runs", 100) end)]])
  w:system("host", nil, function() steps = steps + 1 end)
  w:step(1)
  w:step(1)
  w:enable_module("guest", true)
  w:step(1)
  same({steps, w:resource("Runs").n, failures}, {3, 1, {"guest: guest:4: oops"}})
  same(w:modules(), {{name = "guest", enabled = false, failure = "guest:4: oops"}})
end)

case("what a mod's observer does fails no call of the host's", function(w)
  w:component("Health", "hp: i32")
  local options = {writes = {"Health", "ChildOf"}}
  local function outcome(body)
    local failures = load_mod(w, "guest",
      ("world:observe('set', 'Health', function(e) %s end)"):format(body), options)
    local first, second
    w:batch(function() first, second = w:spawn{Health = 1}, w:spawn{Health = 1} end)
    assert(w:alive(first) and w:alive(second))
    return failures
  end
  assert_one(outcome("error('oops')"), "oops")
  assert_one(outcome("error(setmetatable({}, {__tostring = function() return 'odd' end}))"), "odd")
  assert_one(outcome("world:link(e, 'ChildOf', e)"), "cycle")
  assert_one(outcome("world:defer(function() error('later') end)"), "later")
  assert_one(outcome("world:set(e, 'Health', 2)"), "runaway")
  same(outcome("pcall(world.get, world, 12345, 'Health') pcall(world.step, world)"), {})
  assert(w:modules()[1].enabled)
end)

case("a mod stops only an event that it may write", function(w)
  w:component("Click")
  local parent, child, heard = w:spawn(), w:spawn(), 0
  w:link(child, "ChildOf", parent)
  w:observe("emit", "Click", function() heard = heard + 1 end, {entity = parent})
  local source = "world:observe('emit', 'Click', function() world:stop_event() end)"
  w:mod("guest", source, {writes = {"Click"}})
  w:bubble(child, "ChildOf", "Click")
  same(heard, 0)
  local failures = load_mod(w, "guest", source, {reads = {"Click"}})
  w:bubble(child, "ChildOf", "Click")
  same(heard, 1)
  assert_one(failures, "may not write Click")
end)

case("a mod's systems take part in sets and states, and one that fails stops there", function(w)
  w:component("Log", "text: string")
  w:set_resource("Log", "")
  w:state("Mode", {"menu", "play"})
  w:system_set("physics", {fixed = 0.25, during = "Mode.play"})
  local failures = load_mod(w, "guest", [[
    local function note(letter)
      local text = world:resource("Log").text
      assert(#text < 4, "enough")
      world:set_resource("Log", text .. letter)
    end
    world:system("begin", nil, function() note("b") end, {on_enter = "Mode.play"})
    world:system("solve", nil, function() note("s") end, {set = "physics"})]],
    {reads = {"Mode"}, writes = {"Log"}})
  w:step(1)
  w:set_state("Mode", "play")
  w:step(2)
  same(w:resource("Log").text, "bsss")
  assert_one(failures, "enough")
end)

case("a mod that keeps changing a state is switched off, and no other is", function(w)
  w:state("Mode", {"menu", "play"})
  w:component("Bell")
  local options = {writes = {"Mode"}, reads = {"Bell"}}
  local bystander = load_mod(w, "bystander",
    "world:system('s', nil, function() end, {on_enter = 'Mode.menu Mode.play'})", options)
  w:system("ring", nil, function() w:emit(nil, "Bell") end, {on_enter = "Mode.menu Mode.play"})
  for _, use in ipairs{
    "world:system('flip', nil, flip, {on_enter = 'Mode.menu Mode.play'})",
    "world:observe('emit', 'Bell', flip)",
  } do
    local failures = load_mod(w, "guest", [[
      local function flip()
        world:set_state("Mode", world:get_state("Mode") == "menu" and "play" or "menu")
      end
      flip()]] .. use, options)
    w:step(1)
    assert_one(failures, "changes a state again and again")
  end
  same(bystander, {})
end)

case("a mod whose system can no longer be scheduled fails no step", function(w)
  w:component("Health", "hp: i32")
  w:system("draw", nil, function() end, {schedule = "drawing"})
  local broken = load_mod(w, "broken", "world:system('s', 'Health.hp > 0', function() end)",
    {reads = {"Health"}})
  local astray = load_mod(w, "astray", "world:system('s', nil, function() end, {after = 'draw'})")
  w:step(1)
  assert_one(astray, "unknown system 'draw'")
  w:migrate("Health", "life: i32")
  w:step(1)
  w:step(1)
  assert_one(broken, "hp")
end)

case("what the host adds on hearing of a failure is its own", function(w)
  local runs = 0
  w:mod("guest", "world:system('s', nil, error)", {on_failure = function()
    w:system("stand_in", nil, function() runs = runs + 1 end)
  end})
  w:step(1)
  w:step(1)
  w:remove_module("guest")
  w:step(1)
  same(runs, 2)
end)

case("a mod does not pay for the observer of another", function(w)
  w:component("Bell")
  local source = [[
    world:system("ring", nil, function()
      for _ = 1, 300000 do end
      world:emit(nil, "Bell")
      for _ = 1, 1000 do end
    end)]]
  local ringer = load_mod(w, "ringer", source, {writes = {"Bell"}, seconds = 0.2})
  local idler = load_mod(w, "idler",
    "world:observe('emit', 'Bell', function() while true do end end)",
    {reads = {"Bell"}, seconds = 0.25, instructions = math.maxinteger})
  w:step(1)
  assert_one(idler, "0.25 seconds")
  same(ringer, {})
end)

case("a mod's updates and shuffled queries leave the host's numbers alone", function()
  local function draws(source)
    local w <close> = require("quoin").world{seed = 7}
    w:component("Spot", "x: f64")
    local first = w:spawn_many(20, {Spot = true})[1]
    w:mod("guest", source, patient{writes = {"Spot"}})
    w:step(1)
    w:query("mut Spot"):update(".x = random()")
    return {w:get(first, "Spot").x, w:query("Spot", {shuffled = true}):entities()}
  end
  same(draws[[
    world:query("Spot", {shuffled = true}):first()
    world:system("s", "mut Spot", function(q) q:update(".x = random()") end, {shuffled = true})]],
    draws"")
end)

case("a mod may be removed or replaced while it runs", function(w)
  w:component("Bell")
  local source = [[
    world:system("ring", "Entity", function(q)
      world:emit(nil, "Bell")
      world:spawn()
      q:count()
    end)]]
  for _, act in ipairs{
    function() w:remove_module("guest") end,
    function() w:defer(function() w:mod("guest", "") end) end,
  } do
    w:observe("emit", "Bell", act, {name = "act"})
    local failures = load_mod(w, "guest", source, {writes = {"Bell"}})
    w:step(1)
    same({w:systems(), failures}, {{}, {}})
  end
  same(w:query("SpawnedBy_guest"):count(), 2)
end)

case("a mod ends no entity's life that it could not despawn", function(w)
  w:component("Health", "hp: i32")
  w:component("Wallet", "gold: i32")
  local cart, hero, blank = w:spawn{Health = 1}, w:spawn{Health = 1, Wallet = 5}, w:spawn()
  w:link(hero, "ChildOf", cart)
  local prelude = ("local w, cart, hero, blank = world, %d, %d, %d "):format(cart, hero, blank)
  local options = {writes = {"Health", "ChildOf"}}
  for _, source in ipairs{
    "w:despawn(cart)", "w:link(hero, 'ChildOf', w:spawn())", "w:link(cart, 'ChildOf', w:spawn())",
    "w:relation('Leash', {owned = true}) w:replace(w:spawn(), 'Leash', {hero})",
  } do
    refused(w, "may not despawn an entity with Wallet", prelude .. source, options)
  end
  refused(w, "did not spawn",
    prelude .. "w:component('Mine') w:add(blank, 'Mine') w:despawn(blank)")

  -- The host's spawn is still queued when the observer is given its handle.
  w:component("Hint", "who: entity")
  w:mod("guest", [[
    world:observe("emit", "Hint", function(_, hint)
      world:despawn(hint.who)
      local parent, child = world:spawn(), world:spawn{Health = 7}
      world:link(hint.who, "ChildOf", parent)
      world:link(child, "ChildOf", parent)
      world:despawn(parent)
    end)]], {reads = {"Hint"}, writes = options.writes})
  local unborn
  w:batch(function()
    local earlier = w:spawn()
    w:emit(nil, "Hint", earlier + 1)
    unborn = w:spawn{Wallet = 9}
    assert(unborn == earlier + 1)
  end)
  assert(w:alive(unborn) and w:query("Health.hp == 7"):count() == 0 and w:modules()[1].enabled)
end)

case("a mod's entities are counted, across its versions and through restores", function(w)
  local options = {entities = 10}
  refused(w, "guest:1: the mod 'guest' may not have more than its limit of 10 entities",
    "for _ = 1, 11 do world:spawn() end", options)
  local full = w:checkpoint()
  refused(w, "limit of 10 entities", "world:spawn()", options)
  w:query("SpawnedBy_guest"):despawn()
  for _, source in ipairs{
    "world:spawn_many(11)", "world:spawn_many(math.maxinteger)",
    "world:batch(function() for _ = 1, 11 do world:spawn{SpawnedBy_guest = false} end end)",
    "local e = world:spawn() for _ = 1, 10 do world:clone(e) end",
    "world:batch(function() world:defer(function() world:spawn_many(6) end) "
      .. "world:spawn_many(6) end)",
  } do
    refused(w, "limit of 10 entities", source, options)
    assert(w:query("SpawnedBy_guest"):count() <= 10)
    w:query("SpawnedBy_guest"):despawn()
  end
  local failures = load_mod(w, "guest", [[
    world:system("churn", nil, function()
      for _ = 1, 5 do
        local made = world:batch(function() return world:spawn_many(8) end)
        world:despawn(made)
      end
    end)]], options)
  w:step(1)
  same(failures, {})
  w:restore(full)
  w:step(1)
  assert_one(failures, "limit of 10 entities")
end)

case("nothing gets a mod past its limit on instructions", function(w)
  for _, source in ipairs{
    "SPIN()",
    "while true do pcall(SPIN) end",
    "while true do xpcall(SPIN, SPIN) end",
    "while true do coroutine.resume(coroutine.create(SPIN)) end",
    "local function tree() for _ = 1, 4 do pcall(coroutine.wrap(tree)) end end tree()",
    "local _ <close> = setmetatable({}, {__close = SPIN}) SPIN()",
    "local _ <close> = setmetatable({}, {__close = pcall, __call = SPIN}) SPIN()",
    "local _ <close> = setmetatable({}, {__close = SPIN}) error('oops')",
    "coroutine.wrap(function() local _ <close> = setmetatable({}, {__close = SPIN}) SPIN() end)()",
    "local co = coroutine.create(function() local _ <close> = setmetatable({}, {__close = SPIN}) "
      .. "SPIN() end) coroutine.wrap(function() coroutine.resume(co) coroutine.close(co) end)()",
    "error(setmetatable({}, {__tostring = SPIN}))",
    "pcall(world.batch, world, SPIN)",
    "string.find(('a'):rep(40), ('a?'):rep(40) .. ('a'):rep(40) .. 'b')",
    "string.match(('a'):rep(200), '.-.-.-.-.-.-.-.-b')",
    "for _ in ('a'):rep(200):gmatch('.*.*.*.*.*.*.*b') do end",
    "string.gsub(('a'):rep(200), '(.*)(.*)(.*)(.*)(.*)%1b', '')",
    "string.gsub(('a'):rep(5000), '', ('%0'):rep(100000))",
    "string.find(('a'):rep(400000), ('a'):rep(200000) .. 'b', 1, true)",
    "string.find(('('):rep(100000), '%b()')",
    "table.move({}, 1, 1 << 60, 2)",
    "table.insert(LONG, 1, 0)",
    "table.remove(LONG, 1)",
    "table.sort(setmetatable({}, {__len = function() return 1 << 30 end, __index = rawlen, "
      .. "__newindex = rawequal}))",
    "table.concat(setmetatable({}, {__index = rawlen}), '', 1, 1 << 60)",
  } do
    refused(w, "it ran past its limit of 50000 instructions", [[
      local function SPIN() while true do end end
      local LONG = {}
      for power = 60, 0, -1 do LONG[1 << power] = true end
      ]] .. source, {instructions = 50000})
  end
  w:mod("guest", "assert(string.rep('', 1 << 60) == '')")
  refused(w, "has __len", "table.insert(setmetatable({}, {__len = rawlen}), 1, 0)")
end)

case("the limit on time sees what few instructions do", function(w)
  refused(w, "guest:2: it ran past its limit of 0.01 seconds",
    "local text = ('a'):rep(1 << 22)\nwhile true do local _ = text .. 'b' end",
    {seconds = 0.01, instructions = math.maxinteger})
end)

case("each turn has its own instructions", function(w)
  local failures = load_mod(w, "guest",
    "world:system('work', nil, function(dt) for _ = 1, dt do end end)", {instructions = 5000})
  for _ = 1, 10 do w:step(3000) end
  same(failures, {})
  w:step(6000)
  assert_one(failures, "guest:1: it ran past its limit of 5000 instructions")
end)

case("a mod's memory is limited, in Lua and in the world", function(w)
  local options = {memory = 1 << 18, writes = {"Name"}}
  refused(w, "guest:1: not enough memory: the script's limit is 262144 bytes",
    "local all = {} while true do all[#all + 1] = {} end", options)
  refused(w, "not enough memory", "string.rep('a', 1 << 30)", options)
  w:mod("guest", "for _ = 1, 100 do local _ = ('a'):rep(20000) end", options)

  local prelude = "world:component('Text', 'text: string') local big = ('a'):rep(20000) "
  for source, part in pairs{
    ["while true do world:spawn{Text = big} end"]
      = "more than its limit of 262144 bytes in the world",
    ["while true do world:spawn{Name = big} end"] = "in the world",
    ["local all = {} while true do all[#all + 1] = world:query('Text') end"] = "in the world",
    ["world:batch(function() while true do world:set_resource('Text', big) end end)"]
      = "out of memory",
    ["world:spawn_many(2000, {Text = true}) world:query('mut Text'):update('.text=$s', {s=big})"]
      = "the mod 'guest'",
  } do
    refused(w, part, prelude .. source, options)
    assert(w:query("Text, Text.text != ''"):count() < 300)
    w:query("SpawnedBy_guest"):despawn()
  end
  w:mod("guest", prelude .. [[
    for _ = 1, 200 do world:despawn(world:spawn{Text = big}) end
    world:spawn_many(500, {Text = true})
    for _ in world:query("Text"):each() do world:query("Text, Name"):count() end]], options)
end)

case("what a mod writes on the host's entities counts, and what the host does not", function(w)
  w:component("Text", "text: string")
  w:relation("Knows", {many = true})
  local big = ("a"):rep(2000)
  local options = {memory = 1 << 17, writes = {"Text", "Knows"}}
  local signs = w:spawn_many(200, {Text = true})
  local prelude = "local big, all = ('a'):rep(2000), world:query('Text'):entities() "
  for _, source in ipairs{
    "for _, e in ipairs(all) do world:set(e, 'Text', big) end",
    "local text = world:field('Text.text') for _, e in ipairs(all) do text[e] = big end",
    "for _, a in ipairs(all) do for _, b in ipairs(all) do world:link(a, 'Knows', b) end end",
  } do
    refused(w, "more than its limit of 131072 bytes in the world", prelude .. source, options)
    w:query("mut Text"):update(".text = ''")
  end
  local failures = load_mod(w, "guest", prelude .. [[
    world:system("scribble", nil, function()
      for i = 1, 40 do world:set(all[1], "Text", big .. i) end
    end)]], options)
  for _, sign in ipairs(signs) do w:set(sign, "Text", big) end
  for _ = 1, 20 do w:step(1) end
  same(failures, {})
end)

case("a mod declares and adds only so much", function(w)
  refused(w, "more than 64 components", "for i = 1, 65 do world:component('C' .. i) end")
  refused(w, "more than 1024 systems and observers",
    "for _ = 1, 1025 do world:observe('add', 'C1', print) end")
  refused(w, "more than 64 random streams", "for i = 1, 65 do world:random('s' .. i) end")
  refused(w, "more than 64 schedules",
    "for i = 1, 65 do world:system('s', nil, print, {schedule = 's' .. i}) end")
  refused(w, "$least", "world:system('s', 'Name.value == $least', print)", {reads = {"Name"}})
end)

case("a mod goes on from a snapshot in another world", function(w)
  local source = [[
    world:component("Age", "steps: i32")
    world:system("live", "mut Age", function(all)
      all:update(".steps += 1")
      world:query("Entity, Age.steps > 2"):despawn()
      world:spawn{Age = world:random("luck"):int(0, 2)}
    end)]]
  w:mod("guest", source)
  for _ = 1, 5 do w:step(1) end
  local bytes = w:save_bytes()
  local before <close>, after = require("quoin").world(), require("quoin").world()
  before:mod("guest", source)
  before:load_bytes(bytes, {replace = true})
  after:load_bytes(bytes)
  after:mod("guest", source, {writes = {"Age"}})
  for _ = 1, 5 do
    for _, world in ipairs{w, before, after} do world:step(1) end
  end
  same({before:hash(), after:hash()}, {w:hash(), w:hash()})
end)

case("the functions that stand in for Lua's own give the same results", function(w)
  local source = [[
    local out = {}
    local function put(...)
      for i = 1, select("#", ...) do out[#out + 1] = tostring((select(i, ...))) end
    end
    put(("a,b"):find(",", 1, true), ("a.b"):find(".", -1), ("ab"):find("", 10), ("a)"):find(")"))
    put(("k = v"):match("^(%w+)%s*=%s*(.-)$"))
    put(("hello"):gsub("l*", "-"))
    put(("abc"):gsub("^.", string.upper), ("abc"):gsub(".", {a = 1}, 2))
    for word, at in ("one two"):gmatch("(%a+)()", 2) do put(word, at) end
    local list = {3, 1, 2}
    table.sort(list) table.insert(list, 1, 0) table.insert(list, 9)
    put(table.remove(list, 2), table.remove(list), table.concat(table.move(list, 1, 2, 2)))
    put(("a"):rep(2, "-"))
    local numbers = coroutine.wrap(function(a) error({coroutine.yield(a + 1)}) end)
    put(numbers(1), select(2, pcall(numbers, "x"))[1], pcall(numbers))
    put(pcall(coroutine.wrap(function()
      local _ <close> = setmetatable({}, {__close = function() put("closed") end})
      error("oops", 0)
    end)))
    error(table.concat(out, " "), 0)]]
  refused(w, "'guest': " .. select(2, pcall(assert(load(source)))), source)
end)

return check.cases
