local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function populate(w, count, options)
  w:component("Health", "hp: i32", options)
  w:component("Armor", "points: i32")
  w:component("Player")
  local values = {}
  for i = 1, count do values[i] = i end
  return w:spawn_many(count, {Health = values})
end

for _, sparse in ipairs{false, true} do
  local storage = sparse and " (sparse)" or ""

  case("a write marks its entity alone, and its own query misses it" .. storage, function(w)
    local all = populate(w, 1000, {sparse = sparse})
    local reader, writer = w:query(">Health"), w:query("mut Health, >Health")
    reader:entities()
    for _, health in writer:each() do
      if health.hp == 700 then health.hp = 0 end
    end
    same({reader:entities(), writer:entities()}, {{all[700]}, {}})
  end)

  case("the first match follows the order, or is nil" .. storage, function(w)
    local all = populate(w, 3, {sparse = sparse})
    same(w:query("Health", {sort_by = "Health.hp", descending = true}):first(), all[3])
    same(w:query("Player"):first(), nil)
  end)

  case("a view stays with its entity for the whole loop" .. storage, function(w)
    local all = populate(w, 3, {sparse = sparse})
    w:add(all[1], "Player")
    local reader, views, count = w:query(">Health"), {}, 0
    for e, health in w:query("mut Health"):each() do
      views[e], count = health, count + 1
      if count == 3 then
        reader:entities()
        for i, other in ipairs(all) do same(views[other].hp, i) end
        for other, view in pairs(views) do
          if other ~= e then view.hp = 0 end
        end
        same({#reader:entities(), w:query("Health.hp == 0"):count()}, {2, 2})
      end
    end
    same(count, 3)
  end)
end

case("a stale view is an error with its line", function(w)
  local e = populate(w, 1)[1]
  local q, kept = w:query("mut Health"), nil
  for _, health in q:each() do kept = health end
  for _ = 1, 2 do
    fails("loop has ended", function() return kept.hp end)
    fails("loop has ended", function() kept.hp = 5 end)
    fails("loop has ended", function() w:set(e, "Health", kept) end)
    fails("loop has ended", function() return pairs(kept)() end)
    for _ in q:each() do
      fails("loop has ended", function() return kept.hp end)
    end
    w:migrate("Health", "other: string, hp: i32")
  end
  same(w:get(e, "Health").hp, 1)
end)

case("a view refuses a write without mut, and a field that it lacks", function(w)
  populate(w, 1)
  for _, health in w:query("Health"):each() do
    fails("Health is read-only", function() health.hp = 2 end)
    fails("unknown field 'hq'", function() return health.hq end)
    fails("expected a field's name", function() return health[1] end)
  end
end)

case("every kind of fetch gives its item", function(w)
  local child, parent = table.unpack(populate(w, 2))
  w:relation("Likes", {many = true, fields = "weight: i32"})
  w:link(child, "ChildOf", parent)
  w:link(child, "Likes", parent, 7)
  w:link(child, "Likes", child, 8)
  w:add(child, "Player")
  w:set_resource("Armor", 3)
  local q = w:query(
    "Health Entity ?Name has(Player) has(Armor) mut res Armor ChildOf:Health ChildOf mut Likes")
  local likers = w:query(">Likes")
  likers:entities()
  local rows = 0
  for e, health, name, player, armored, armor, above, link, likes in q:each() do
    same({e, health.hp, name, player, armored}, {child, 1, nil, true, false})
    same({armor.points, above.hp, link.to}, {3, 2, parent})
    same({#likes, likes[1].to, likes[2].weight}, {2, parent, 8})
    armor.points, likes[2].weight = 4, 9
    fails("read-only", function() above.hp = 0 end)
    fails("only through 'link'", function() likes[1].to = child end)
    rows = rows + 1
  end
  same({rows, likers:entities()}, {1, {child}})
  same({q:match(child)}, {
    true, {hp = 1}, nil, true, false, {points = 4}, {hp = 2}, {to = parent},
    {{to = parent, weight = 7}, {to = child, weight = 9}},
  })
  same({q:match(parent)}, {false, "unmatched"})
  w:despawn(child)
  same({q:match(child)}, {false, "dead"})
end)

case("a star gives the components by name", function(w)
  local e = populate(w, 1)[1]
  w:set(e, "Armor", 2)
  w:add(e, "Player")
  for _, all in w:query("mut * except(Armor)"):each() do all.Health.hp = 6 end
  same({w:query("* except(Armor)"):match(e)}, {true, {Health = {hp = 6}, Player = {}}})
end)

case("a query of resources runs once, with false for its entity", function(w)
  populate(w, 2)
  w:set_resource("Armor", 1)
  local q, rows = w:query("mut res Armor ?res Health"), {}
  for e, armor, health in q:each() do
    table.insert(rows, {e, armor.points, health})
  end
  same({rows, q:entities()}, {{{false, 1}}, {}})
end)

case("a row may have as many items as a query may fetch", function(w)
  local names, values = {}, {}
  for i = 1, 64 do
    names[i] = "Part" .. i
    values[names[i]] = i
    w:component(names[i], "n: i32")
  end
  w:spawn(values)
  w:spawn(values)
  local next_row, _, _, closer = w:query{fetch = names}:each()
  local _ <close> = closer
  for _ = 1, 2 do
    local row = {next_row()}
    same({#row, row[65].n}, {65, 64})
  end
end)

case("changes wait for the outermost loop, however it ends", function(w)
  local all = populate(w, 3)
  local q, born = w:query("Health"), nil
  for _ in q:each() do
    for e in q:each() do w:add(e, "Player") end
    born = w:spawn{Armor = 1}
    w:set(born, "Armor", 2)
    same({w:has(all[1], "Player"), w:alive(born), w:is_deferred()}, {false, false, true})
    if born then break end
  end
  same({w:query("Player"):count(), w:get(born, "Armor"), w:is_deferred()}, {3, {points = 2}, false})
  fails("halt", function()
    for e in q:each() do
      w:despawn(e)
      error("halt")
    end
  end)
  same({q:count(), w:is_deferred()}, {2, false})
  for _ in q:each() do q:despawn() end
  same(q:count(), 0)
end)

case("a queued change that fails is the loop's error, and the rest are made", function(w)
  local a, b = table.unpack(populate(w, 2))
  local message = fails("cycle", function()
    for e in w:query("Health"):each() do
      w:link(e, "ChildOf", e)
      w:add(e, "Player")
    end
  end)
  assert(message:find("and 1 more") and w:has(a, "Player") and w:has(b, "Player"))
end)

case("a loop that is left consumes no changes", function(w)
  populate(w, 3)
  local q = w:query("+Health")
  for e in q:each() do
    if e then break end
  end
  same({q:count(), #q:entities(), q:count()}, {3, 3, 0})
end)

case("a coroutine may yield in a loop", function(w)
  local all = populate(w, 3)
  local next_one = coroutine.wrap(function()
    for e, health in w:query("mut Health"):each() do coroutine.yield(e, health) end
  end)
  for _, expected in ipairs(all) do
    local e, health = next_one()
    same(e, expected)
    health.hp = 0
    w:add(e, "Player")
  end
  same({w:query("Player"):count(), next_one()}, {0})
  same(w:query("Player Health.hp == 0"):count(), 3)
end)

case("a step reports and closes a loop that a coroutine left open", function(w)
  local e = populate(w, 2)[1]
  local line = debug.getinfo(1, "l").currentline + 2
  local routine = coroutine.create(function()
    for _, health in w:query("Health"):each() do coroutine.yield(health) end
  end)
  local _, health = coroutine.resume(routine)
  w:add(e, "Player")
  fails(":" .. line .. ": this loop was left open", function() w:step(1) end)
  same(w:has(e, "Player"), true)
  fails("loop has ended", function() return health.hp end)
  local ok, message = coroutine.resume(routine)
  assert(not ok and message:find("closed while it was suspended"))
  w:step(1)
end)

case("a suspended loop ends when its coroutine is closed, and not in a collection", function(w)
  local e = populate(w, 1)[1]
  local function suspended()
    local routine = coroutine.create(function()
      for _ in w:query("Health"):each() do coroutine.yield() end
    end)
    coroutine.resume(routine)
    return routine
  end
  local routine = suspended()
  same(w:is_deferred(), true)
  coroutine.close(routine)
  same(w:is_deferred(), false)
  suspended()
  w:add(e, "Player")
  collectgarbage()
  collectgarbage()
  same(w:has(e, "Player"), false)
  w:step(1)
  same(w:has(e, "Player"), true)
end)

case("brackets and bars within either kind of string are text", function(w)
  for _, text in ipairs{":)", "([{", "a|b", '"', "'", "\\", "\\')"} do
    local e = w:spawn{Name = text}
    for _, quote in ipairs{'"', "'"} do
      local term = "Name.value == " .. quote .. text:gsub("[\\" .. quote .. "]", "\\%0") .. quote
      same(quoin.all(term), term)
      same(w:query{filter = {term, quoin.none(quoin.none(term))}}:entities(), {e})
      local writer <close> = w:diff_writer{filter = term, components = {"Name"}}
      assert(writer:write():find(text, 1, true))
    end
  end
  fails("not a whole filter", function() quoin.all("Name.value == 'a") end)
end)

case("filters join with the brackets that they need", function(w)
  populate(w, 1)
  same(quoin.all("A | B", 'Name.value == "|("', quoin.none("C", "D E")),
       '(A | B) Name.value == "|(" !(C | D E)')
  same({quoin.all(), quoin.any(), quoin.any{"A", "B"}}, {"()", "!()", "A | B"})
  same(w:query{filter = {"Player | Armor", "allow(Disabled)"}}:text(),
       w:query("(Player | Armor) allow(Disabled)"):text())
  fails("not a whole filter", function() quoin.all("A) | (B") end)
  fails("not a whole filter", function() quoin.any("A", " ") end)
  fails("expected a filter, not nil", function() quoin.all("A", nil) end)
  fails("did you mean 'filter'", function() w:query{filtre = "Player"} end)
  fails("^", function() w:query{fetch = {"Helth"}} end)
end)

case("each text of a query's table is read by itself", function(w)
  populate(w, 1)
  local given = {fetch = {"mut Health", "", "?Armor Entity"}, filter = {"Player | Armor", "!Name"}}
  same(w:query(given):text(), "mut Health ?Armor Entity, (Player | Armor) !Name")
  fails("expected a fetch\n  Health, Player\n        ^",
    function() w:query{fetch = "Health, Player"} end)
  fails("\n  Player |\n          ^", function() w:query{filter = {"Player |", "Armor"}} end)
  fails("\n  Health, Player Armr\n                 ^",
        function() w:query{fetch = "Health", filter = {"Player", "Armr"}} end)
end)

case("a system takes tables for its queries and its condition", function(w)
  local e = w:spawn{}
  w:component("Seen")
  w:component("Go")
  local runs = {}
  w:system("look", {{filter = {"!Seen"}}, {fetch = "Seen"}}, function(first, second)
    runs[#runs + 1] = {first:text(), second:text()}
  end, {when = {filter = {"Go"}}})
  w:step(1)
  same(runs, {})
  w:add(e, "Go")
  w:step(1)
  same(runs, {{"Entity, !Seen", "Seen"}})
end)

case("parameters take numbers, text and entities", function(w)
  local a, b = table.unpack(populate(w, 2))
  w:component("Target", "who: entity")
  w:link(a, "ChildOf", b)
  w:set(a, "Name", '" | Health')
  w:add(a, "Target")
  local q = w:query("ChildOf[$parent] Name.value == $name Health.hp < $most Target.who == $who")
  same(q:parameters(), {"parent", "name", "most", "who"})
  fails("$", function() for _ in q:each() do error("a row") end end)
  same(w:is_deferred(), false)
  q:bind("parent", b):bind("name", '" | Health'):bind("most", 1.5):bind("who", nil)
  same(q:entities(), {a})
  local aim = w:query("mut Target")
  aim:update(".who = foe", {foe = b})
  same({q:count(), q:bind("who", b):count()}, {0, 1})
  aim:update(".who = foe", {foe = false})
  same(w:get(a, "Target"), {})
  fails("did you mean 'most'", function() q:bind("mots", 1) end)
end)

case("an update needs all its parameters each time", function(w)
  local e = populate(w, 2)[2]
  local q = w:query("mut Health")
  same(q:update(".hp = Health.hp * by + more", {by = 3, more = 1}), 2)
  fails("$more has not", function() q:update(".hp = Health.hp * by + more", {by = 3}) end)
  fails("unknown parameter", function() q:update(".hp += 1", {by = 3}) end)
  fails("^", function() q:update(".hp +=") end)
  for i = 1, 100 do q:update(".hp += " .. i % 40) end
  same(w:get(e, "Health").hp, 7 + 2 * 780 + 210)
end)

case("queries take their options, and describe themselves", function(w)
  local a, b, c = table.unpack(populate(w, 3))
  same(w:query("Health", {sort_by = "Health.hp", descending = true}):entities(), {c, b, a})
  w:link(a, "ChildOf", b)
  w:link(b, "ChildOf", c)
  same(w:query{fetch = "Health", parents_first = "ChildOf"}:entities(), {c, b, a})
  local q = w:query("?mut Shield", {late = true})
  for _, shield in q:each() do same(shield, nil) end
  same(q:fetches(), {
    {kind = "value", name = "Shield", mut = true, optional = true, resource = false,
     ancestor = false},
  })
  assert(w:query("Player !Player"):explain():find("never"))
  same({w:conflicts(w:query("mut Health"), {fetch = {"Health"}})}, {true, "Health"})
  same({w:conflicts("mut Health, Player", "Health, !Player")}, {false})
  fails("another world", function() w:conflicts("Health", quoin.world():query("Name")) end)
end)

case("a row's items stay its own when the query is sorted anew within the loop", function(w)
  local all = populate(w, 40)
  for i = 21, 40 do
    w:link(all[i], "ChildOf", all[i - 20])
    w:set(all[i], "Armor", i)
  end
  local q = w:query("Health mut Armor ChildOf:Health", {sort_by = "Armor.points"})
  fails("during a run", function()
    for _, health, armor, above in q:each() do
      same(above.hp, health.hp - 20)
      armor.points = 100
      q:count()
    end
  end)
end)

case("a query may be closed in its own loop", function(w)
  populate(w, 3)
  local q, sum = w:query("Health"), 0
  for _, health in q:each() do
    q:close()
    sum = sum + health.hp
  end
  same(sum, 6)
  fails("the query is closed", function() q:count() end)
end)

case("an update chooses, wraps and goes through links", function(w)
  local a, b, c = table.unpack(populate(w, 3))
  w:relation("Owes", {many = true, fields = "coins: i32"})
  w:link(a, "Owes", b, 9)
  w:link(a, "Owes", c, 30)
  w:query("mut Health"):update(".hp = if(.hp < least, (.hp - 5) % 10, sqrt(.hp * 3))", {least = 3})
  same({w:get(a, "Health").hp, w:get(b, "Health").hp, w:get(c, "Health").hp}, {6, 7, 3})
  w:query("mut Health mut Owes")
    :update("Owes.coins = clamp(Owes.coins, 10, 20), Health.hp -= Owes.coins")
  same(w:get(a, "Health").hp, -24)
end)

return check.cases
