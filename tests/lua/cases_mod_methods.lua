-- Goes through every method that the annotations list, as a mod.
--
-- A method is closed to mods unless it is in OPEN, and the test fails for one that is open without
-- being there. To open one, add its rule in src/lua/mod/guard/rules.c, and a line here.
local check = require "check"
local quoin = require "quoin"
local case, same = check.case, check.same

-- Each call is made in a new world. The mod may write Health, Likes, Mood and Disabled, and read
-- Wallet, Owes, Mode and Name; Secret, Knows and Plot are hidden from it.
local function make_world()
  local w = quoin.world()
  for _, name in ipairs{"Health", "Wallet", "Secret"} do
    w:component(name, "x: f32, y: f32")
    w:set_resource(name, {1, 1})
  end
  w:relation("Likes")
  w:relation("Owes")
  w:relation("Knows")
  for _, name in ipairs{"Mood", "Mode", "Plot"} do w:state(name, {"a", "b"}) end
  w:system_set("physics", {fixed = 0.5})
  w:space("Wallet")
  w:space("Secret")
  local hero = w:spawn{Name = "hero", Health = true, Wallet = true, Secret = true}
  local pawn = w:spawn{Health = true}
  w:system("host", nil, function() end)
  w:observe("emit", "Secret", function() end, {name = "host"})
  return w, ("local w, hero, pawn, f = world, %d, %d, function() end "):format(hero, pawn)
end

local GRANTS = {
  writes = {"Health", "Likes", "Mood", "Disabled"}, reads = {"Wallet", "Owes", "Mode", "Name"},
}

-- In these, each % stands for a component. It must work for what the mod may read or write, and be
-- refused for the rest.
local function reads(code) return {code = code, works = "Wallet", refused = "Secret"} end
local function writes(code) return {code = code, works = "Health", refused = "Wallet"} end
local function reads_links(code) return {code = code, works = "Owes", refused = "Knows"} end
local function writes_links(code) return {code = code, works = "Likes", refused = "Owes"} end

-- The first must work. Each of the others must be refused, and change nothing.
local function only(works, ...) return {code = "%", works = works, refused = {...}} end

local OPEN = {
  World = {
    batch = writes "w:batch(function() w:set(hero, '%', {2, 2}) end)",
    defer = writes "w:defer(function() w:set(hero, '%', {2, 2}) end)",
    is_deferred = only "w:is_deferred()",

    component = only("w:component('Own', 'x: i32', {required = {'Health'}})",
      "w:component('Secret', 'x: f32, y: f32')", "w:component('Own', nil, {required = {'Wallet'}})",
      "w:component('Own', nil, {hides = true})", "w:component('Own', nil, {was = 'Secret'})",
      "w:component('QuoinLater')", "w:component('DuringLater')", "w:component('SpawnedBy_other')"),
    relation = only("w:relation('Own', {many = true})", "w:relation('Knows')"),
    describe = reads "w:describe('%')",
    components = only [[
      assert(table.concat(w:components(), " ")
        == "Name Disabled Health Wallet Likes Owes Mood Mode SpawnedBy_guest")]],

    spawn = writes "w:spawn{% = true}",
    spawn_many = writes "w:spawn_many(2, {% = true})",
    clone = only("w:clone(w:spawn{Health = true})", "w:clone(hero)", "w:clone(pawn)"),
    despawn = only("w:despawn(pawn) w:despawn{w:spawn()}", "w:despawn(hero)",
      "w:despawn{pawn, hero}", "w:despawn(w:resource_entity('Health'))"),
    alive = only "assert(w:alive(hero))",
    has = reads "assert(w:has(hero, '%'))",
    get = reads "assert(w:get(hero, '%'))",
    field = only("w:field('Health.x')[hero] = w:field('Wallet.x')[hero]", "w:field('Secret.x')",
      "w:field('Wallet.x')[hero] = 2"),
    set = writes "w:set(hero, '%', {2, 2})",
    add = writes "w:add(pawn, '%')",
    remove = writes "w:remove(hero, '%')",
    set_column = writes "w:set_column('%.x', {hero}, {2})",
    toggle = writes "w:toggle(pawn, '%', false) w:despawn(pawn)",
    is_on = reads "assert(w:is_on(hero, '%'))",
    enable = only "w:enable(pawn, false)",
    components_of = only "assert(#w:components_of(hero) == 3)",
    lookup = only "assert(w:lookup('hero') == hero)",
    path = only "assert(w:path(hero) == 'hero')",

    resource = reads "assert(w:resource('%'))",
    resource_entity = reads "assert(w:resource_entity('%'))",
    resources = only "assert(#w:resources() == 4)",
    set_resource = writes "w:set_resource('%', {2, 2})",
    remove_resource = writes "w:remove_resource('%')",
    get_state = only("assert(w:get_state('Mode') == 'a')", "w:get_state('Plot')"),
    set_state = only("w:set_state('Mood', 'b')", "w:set_state('Mode', 'b')"),

    target = reads_links "w:target(hero, '%')",
    targets = reads_links "w:targets(hero, '%')",
    sources = reads_links "w:sources(hero, '%')",
    source_count = reads_links "w:source_count(hero, '%')",
    link_data = reads_links "w:link_data(hero, '%', pawn)",
    ancestors = reads_links "w:ancestors(hero, '%')",
    descendants = reads_links "w:descendants(hero, '%')",
    link = writes_links "w:link(hero, '%', pawn)",
    unlink = writes_links "w:unlink(hero, '%', pawn)",
    unlink_all = writes_links "w:unlink_all(hero, '%')",
    sort_sources = writes_links "w:sort_sources(hero, '%', f)",
    replace = only("w:replace(pawn, 'Likes', {hero})", "w:replace(pawn, 'Owes', {hero})",
      "w:replace(pawn, 'Likes', {}, {despawn_dropped = true})"),
    splice = only("w:splice(pawn, 'Likes', 1, 0, {hero})", "w:splice(pawn, 'Owes', 1, 0, {hero})",
      "w:splice(pawn, 'Likes', 1, 0, {}, {despawn_dropped = true})"),

    query = only("w:query('mut Health Wallet', {sort_by = 'Wallet.x'})",
      "w:query('mut Wallet')", "w:query{filter = 'Secret'}", "w:query('Health', {late = true})",
      "w:query('Health', {sort_by = ' Secret.x'})",
      "w:query{fetch = 'Health', sort_by = 'Secret.x'}",
      "w:query('Health', {parents_first = 'Knows'})"),
    within = reads "w:within('%', 1, hero)",
    nearest = reads "w:nearest('%', 1, hero)",
    inside = reads "w:inside('%', {0, 0}, {1, 1})",
    offset = reads "w:offset('%', hero, hero)",

    system = only(
      "w:system('a', 'mut Health', f, {after = 'host', when = 'Wallet', during = 'Mode.a'})",
      "w:system('a', nil, f, {during = 'Mode.a Plot.a'})",
      "w:system('a', nil, f, {on_enter = {'Mode.a', 'Plot.a'}})",
      "w:system('a', nil, f, {on_exit = 'Plot.a'})",
      "w:system('a', 'mut Wallet', f)", "w:system('a', {'Health', {fetch = 'Secret'}}, f)",
      "w:system('a', nil, f, {when = 'Secret'})",
      "w:system('a', 'Health', f, {sort_by = 'Secret.x'})",
      "w:system('a', nil, f, {before = 'absent'})", "w:system('a', 'Absent', f, {late = true})"),
    system_set = only(
      "w:system_set('a', {fixed = 0.1, set = 'physics'}) w:system('b', nil, f, {set = 'a'})",
      "w:system_set('a', {when = 'Secret'})", "w:system_set('a', {during = 'Plot.a'})",
      "w:system_set('a', {fixed = 1e-6})", "w:system_set('a', {fixed = 1, max_passes = 1000})"),
    fraction = only "w:fraction('physics') w:system_set('a', {every = 1}) w:fraction('a')",
    clock = only "w:clock()",
    remove_system = only("w:system('a', nil, f) w:remove_system('a')", "w:remove_system('host')"),
    enable_system = only("w:system('a', nil, f) w:enable_system('a', false)",
      "w:enable_system('host', false)"),
    observe = reads "w:observe('set', '%', f, {old = true})",
    remove_observer = only("w:remove_observer(w:observe('add', 'Wallet', f))",
      "w:remove_observer('host')"),
    enable_observer = only(
      "w:observe('add', 'Wallet', f, {name = 'a'}) w:enable_observer('a', false)",
      "w:enable_observer('host', false)"),
    emit = writes "w:emit(hero, '%')",
    bubble = only("w:bubble(hero, 'Owes', 'Health')", "w:bubble(hero, 'Knows', 'Health')",
      "w:bubble(hero, 'Owes', 'Wallet')"),
    stop_event = only(
      "w:observe('emit', 'Health', function() w:stop_event() end) w:bubble(hero, 'Owes', 'Health')",
      "w:stop_event()"),
    log = reads "w:log{components = {'%'}}",

    random = only("w:random('dice')"),
  },
  Query = {
    each = only("for _, health in w:query('mut Health'):each() do health.x = 2 end"),
    map = only("w:query('mut Health'):map('Health.x', function() return 2 end)",
      "w:query('Health'):map('Secret.x', f)"),
    columns = only("w:query('Wallet'):columns('Wallet.x')",
      "w:query('Wallet'):columns('Secret.x')"),
    match = only "assert(w:query('Wallet'):match(hero))",
    entities = only "w:query('Wallet'):entities()",
    count = only "w:query('Wallet'):count()",
    first = only "w:query('Wallet'):first()",
    summary = only "w:query('Wallet'):summary('sum(Wallet.x)')",
    update = writes "w:query('mut %'):update('.x = 2')",
    despawn = only(
      "w:query('Health, !Wallet !Name Health.x == 0'):despawn() assert(not w:alive(pawn))",
      "w:query('Health'):despawn()"),
    bind = only "w:query('Wallet.x > $least'):bind('least', 1)",
    text = only "w:query('Wallet'):text()",
    parameters = only "w:query('Wallet'):parameters()",
    fetches = only "w:query('Wallet'):fetches()",
    close = only "w:query('Wallet'):close()",
  },
  Log = {
    next = only "w:log{spawns = true}:next()",
    each = only "for _ in w:log{spawns = true}:each() do end",
    close = only "w:log{}:close()",
  },
  Random = {
    int = only "w:random('a'):int(1, 6)",
    float = only "w:random('a'):float()",
    normal = only "w:random('a'):normal()",
    chance = only "w:random('a'):chance(0.5)",
    pick = only "w:random('a'):pick{1}",
    shuffle = only "w:random('a'):shuffle{1}",
    ints = only "w:random('a'):ints(2, 1, 6)",
    floats = only "w:random('a'):floats(2)",
    normals = only "w:random('a'):normals(2)",
    of = only "w:random('a'):of(hero):float()",
  },
  quoin = {
    all = only "require('quoin').all('Health', 'Wallet')",
    any = only "require('quoin').any('Health', 'Wallet')",
    none = only "require('quoin').none('Health')",
  },
}

-- How a mod gets an object of each class. It can get no other, as the methods that make those are
-- closed.
local OBJECTS = {
  World = "w", Query = "w:query('Wallet')", Log = "w:log{}", Random = "w:random('a')",
  quoin = "require 'quoin'",
}

-- Returns the error, if there is one, and whether the world is as before.
local function try(code)
  local w, prelude = make_world()
  local _ <close> = w
  w:mod("guest", "", GRANTS)
  local hash = w:hash()
  local ok, message = pcall(w.mod, w, "guest", prelude .. code, GRANTS)
  return not ok and message or nil, w:hash() == hash
end

local function assert_refused(code)
  local message, is_unchanged = try(code)
  assert(message and message:find("guest:1: the mod 'guest' may not ", 1, true) and is_unchanged,
    ("%s: %s"):format(code, message or "it was not refused"))
end

-- By class, the names of its functions. Another test sees to it that those are all.
local function annotated()
  local path = package.searchpath("check", package.path)
    :gsub("check.lua$", "../../src/lua/quoin.lua")
  local found = {}
  for line in io.lines(path) do
    local class, name = line:match("^function (%w+)[.:]([%w_]+)%(")
    if class then
      found[class] = found[class] or {}
      found[class][name] = true
    end
  end
  return found
end

case("a mod may call each open method, with what it is granted and nothing else", function()
  local methods = annotated()
  for class, entries in pairs(OPEN) do
    for name, entry in pairs(entries) do
      assert(methods[class][name], name .. " is no method")
      local function fill(part) return (entry.code:gsub("%%", function() return part end)) end
      assert(fill(entry.works):find("[:.]" .. name .. "%f[^%w_]"), name .. " is not called")
      same({name, (try(fill(entry.works)))}, {name})
      local refused = type(entry.refused) == "table" and entry.refused or {entry.refused}
      for _, part in ipairs(refused) do assert_refused(fill(part)) end
    end
  end
end)

case("every other method is closed to a mod", function()
  local closed = 0
  for class, methods in pairs(annotated()) do
    assert((OBJECTS[class] == nil) == (OPEN[class] == nil), class)
    for name in pairs(OBJECTS[class] and methods or {}) do
      if not OPEN[class][name] then
        local code = ("(%s):%s()"):format(OBJECTS[class], name)
        local wanted = class == "quoin" and "attempt to call a nil value"
          or ("guest:1: the mod 'guest' may not call '%s'"):format(name)
        local message = try("; " .. code) or "it was not refused"
        assert(message:find(wanted, 1, true), code .. ": " .. message)
        closed = closed + 1
      end
    end
  end
  assert(closed > 40)
end)

case("no form of a query reaches what a mod may not read or write", function()
  for _, query in ipairs{
    "%", "?%", "has(%)", "any(Health %)", "res %", "Health, %", "Health, !%", "Health, +%",
    "Health, >%", "Health, %.x > 0", "Health, Health | %", "Health, % | !%",
    "Likes:%", "Likes+:%", "Likes*:%", "Health, Likes{%}", "Health, Likes+{!%.x > 0}",
    "Health, >Likes*:%", "Health, Likes*:%.x > 0", "Health, Health.x > Likes*:%.x",
    "Health, Health.x > %.x", "@a:%, Likes[@a]", "Health, Likes[@a] @a{%}",
    "Health, Likes[@a] @a:%.x > 0", "Health, Likes[@a] Health.x > @a:%.x",
    "Health, within(%, 1, 0, 0)", "Health, nearest(%, 1, @a)", "Health, inside(%, 0, 0, 1, 1)",
    "Query<&Health, Without<%>>",
  } do
    local code = ("w:query(%q):count()"):format(query)
    same({query, (try((code:gsub("%%", "Wallet"))))}, {query})
    assert_refused((code:gsub("%%", "Secret")))
  end
  for _, query in ipairs{
    "%", "%:Health", "%*:Health", "Health, %['hero']", "Health, %[@a]", "Health, %+{Health}",
    "Health, >sources(%)", "Health, >%*:Health", "Health, Health.x > %*:Health.x",
  } do
    local code = ("w:query(%q):count()"):format(query)
    same({query, (try((code:gsub("%%", "Owes"))))}, {query})
    assert_refused((code:gsub("%%", "Knows")))
  end
  for _, query in ipairs{"*", "* except(Secret)", "mut res Wallet", "?mut Wallet", "mut Owes"} do
    assert_refused(("w:query(%q)"):format(query))
  end
end)

case("updates, summaries and views reach only what the query fetches", function()
  for _, code in ipairs{
    "w:query('mut Health'):update('Health.x = Secret.x')",
    "w:query('mut Health'):update('Health.x = Likes:Secret.x')",
    "w:query('mut Health Wallet'):update('Wallet.x = 5')",
    "w:query('Health'):summary('sum(Secret.x)')",
    "w:query('Health'):summary('count(Secret.x)')",
    "w:query('Health'):summary('count', {by = 'Secret.x'})",
    "w:query('Health'):summary('count', {by = 'has(Secret)'})",
    "w:query('Health'):summary('count', {by = 'Knows'})",
    "for _, wallet in w:query('Wallet'):each() do wallet.x = 5 end",
    "w:query('Wallet'):map('Wallet.x', function() return 5 end)",
    "w:remove(w:spawn(), 'SpawnedBy_guest')",
    "w:add(hero, 'SpawnedBy_guest')",
  } do
    local message, is_unchanged = try(code)
    assert(message and (is_unchanged or code:find("spawn")), code)
  end
end)

return check.cases
