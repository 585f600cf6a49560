-- Switching components off and on.
local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function describe(w, sparse)
  w:component("A", "n: i32", {sparse = sparse})
  w:component("B", "n: i32")
  w:component("P", "x: f32, y: f32")
  w:component("Tag", nil, {sparse = sparse})
  w:relation("Likes", {many = true})
  return w
end

local texts = {
  "A", "Entity, !A", "Entity, A | Tag", "Entity, !(A Tag)", "B ?A", "Entity ?A ?B", "any(A B)",
  "has(A) has(Tag)", "Entity, A.n == 2", "Entity, A.n > 1 | !B", "Entity, !(A.n < 2)",
  "ChildOf:A", "Entity ?ChildOf:A", "ChildOf+:A", "ChildOf*:A", "B ?ChildOf*:A",
  "Entity, ChildOf{A}", "Entity, ChildOf{!A}", "Entity, ChildOf+{A.n > 1}", "Entity, Likes{A Tag}",
  "Entity, ChildOf*{A}", "Entity, ChildOf*:A.n >= 2", "Entity, A.n > B.n", "Entity, !(A.n > B.n)",
  "@o:A, Likes[@o]", "@o ?@o:A, Likes[@o]", "@o, Likes[@o] A.n >= @o:A.n", "@o, B.n == @o:A.n",
  "@o, Likes[@o] @o{!A}", "@o, Likes[@o] ChildOf*:A.n > @o:B.n",
  "Entity, within(P, 4, 5, 5)", "Entity, nearest(P, 3, 5, 5)", "Entity, Tag | nearest(P, 2, 1, 1)",
  "@o, within(P, 3, @o)", "@o, nearest(P, 2, @o)", "Entity, !within(P, 3, @o)",
}

local function show(item)
  return type(item) == "userdata" and "n" .. item.n or tostring(item)
end

local function rows_of(query)
  local rows = {}
  for entity, first, second, third in query:each() do
    rows[#rows + 1] = table.concat({entity, show(first), show(second), show(third)}, " ")
  end
  same(query:count(), #rows)
  table.sort(rows)
  return table.concat(rows, "; ")
end

local function open_readers(w)
  w:index("A.n")
  w:space("P")
  local readers = {}
  for _, text in ipairs(texts) do
    local query = w:query(text)
    readers[text] = function() return rows_of(query) end
  end
  local sorted, summed = w:query("Entity", {sort_by = "A.n"}), w:query("B ?A")
  function readers.sorted() return #sorted:entities() end
  function readers.least() return sorted:first() and w:get(sorted:first(), "A") end
  function readers.summary() return summed:summary("count, sum(A.n)") end
  function readers.within() return w:within("P", 4, {5, 5}) end
  function readers.nearest() return w:nearest("P", 3, {5, 5}) end
  return readers
end

-- Its twin removes a component where the world switches it off, and keeps the value aside.
local function run_twins(w, seed, sparse)
  local twin <close> = describe(quoin.world(), sparse)
  local chooser <close> = quoin.world{seed = seed}
  local follower <close> = describe(quoin.world(), sparse)
  local dice, names = chooser:random("edits"), {"A", "A", "B", "P", "Tag"}
  local ours, theirs = open_readers(describe(w, sparse)), open_readers(twin)
  local writer = w:diff_writer{components = {"A", "B", "P", "Tag"}, filter = "Entity, !Tag"}
  local reader = follower:diff_reader()
  local entities, aside, switched = w:spawn_many(10), {}, 0
  twin:spawn_many(10)
  local function both(method, ...)
    w[method](w, ...)
    twin[method](twin, ...)
  end
  local function edit()
    local index, name, choice = dice:int(1, #entities), dice:pick(names), dice:int(1, 10)
    local entity, key = entities[index], entities[index] .. name
    local value = name == "Tag" or name == "P" and {dice:float() * 9, dice:float() * 9}
        or {dice:int(0, 3)}
    if choice <= 3 and aside[key] then
      w:set(entity, name, value)
      aside[key] = value
    elseif choice <= 3 then
      both("set", entity, name, value)
    elseif choice <= 5 then
      local moves = w:stats().row_moves
      w:toggle(entity, name, false)
      same(w:stats().row_moves, moves)
      switched = switched + (twin:has(entity, name) and 1 or 0)
      aside[key] = aside[key] or twin:get(entity, name)
      twin:remove(entity, name)
    elseif choice <= 7 then
      w:toggle(entity, name, true)
      if aside[key] then twin:set(entity, name, aside[key]) end
      aside[key] = nil
    elseif choice == 8 then
      both("remove", entity, name)
      aside[key] = nil
    elseif choice == 9 and index > 1 then
      both("link", entity, "ChildOf", entities[dice:int(1, index - 1)])
    else
      both("link", entity, "Likes", dice:pick(entities))
    end
  end
  for round = 1, 25 do
    for _ = 1, 10 do edit() end
    if round % 5 == 0 then
      local hash, checkpoint = w:hash(), w:checkpoint()
      for _, entity in ipairs(entities) do w:toggle(entity, "A", not w:is_on(entity, "A")) end
      for _, read in pairs(ours) do read() end
      w:restore(checkpoint)
      same(w:hash(), hash)
    elseif round == 13 then
      w:load_bytes(w:save_bytes(), {replace = true})
    end
    for name, read in pairs(ours) do same({name, read()}, {name, theirs[name]()}) end
    reader:apply(writer:write())
    for _, entity in ipairs(entities) do
      local copy = reader:entity(entity)
      same(copy == nil, twin:has(entity, "Tag"))
      for _, name in ipairs(names) do
        same(w:is_on(entity, name), twin:has(entity, name))
        same(w:has(entity, name), twin:has(entity, name) or aside[entity .. name] ~= nil)
        if copy then
          same({follower:is_on(copy, name), follower:get(copy, name)},
            {w:is_on(entity, name), w:get(entity, name)})
        end
      end
    end
  end
  assert(switched > 5)
end

for seed = 1, 2 do
  case("to every reader, what is off is as if it were removed: seed " .. seed, function(w)
    run_twins(w, seed + (tonumber(os.getenv("QUOIN_SEED")) or 0), seed == 2)
  end)
end

case("`allow` sees what is off, and an update leaves it alone", function(w)
  local off, on = describe(w):spawn{A = 1, B = 1}, w:spawn{A = 1, B = 1}
  local tag = w:register_toggle("A")
  w:toggle(off, "A", false)
  same({w:query("A, allow(A)"):count(), w:query("Entity, " .. tag):entities()}, {2, {off}})
  same(w:query("mut A"):update(".n += 1"), 1)
  w:query("mut B ?A"):update(".n += A.n")
  w:query("B ?mut A"):update("A.n += 10")
  same({w:get(off, "A").n, w:get(on, "A").n, w:get(off, "B").n, w:get(on, "B").n}, {1, 12, 1, 3})
end)

case("change terms see a component that is switched on as new", function(w)
  local parent, child = describe(w):spawn{A = 1}, w:spawn{A = 2}
  w:link(child, "ChildOf", parent)
  local queries = {w:query("Entity, +A"), w:query("Entity, >A"), w:query("Entity, >ChildOf*:A")}
  local function seen()
    return {queries[1]:entities(), queries[2]:entities(), queries[3]:entities()}
  end
  seen()
  w:toggle(child, "A", false)
  same(seen(), {{}, {}, {child}})
  w:set(parent, "A", 5)
  same(#seen()[3], 2)
  w:toggle(parent, "A", false)
  w:set(child, "A", 3)
  same(seen(), {{}, {}, {}})
  w:toggle(child, "A", true)
  same(seen(), {{child}, {child}, {child}})
  w:toggle(child, "A", true)
  same(seen(), {{}, {}, {}})

  w:toggle(parent, "A", true)
  local while_on = w:checkpoint()
  w:toggle(child, "A", false)
  local while_off = w:checkpoint()
  w:toggle(child, "A", true)
  seen()
  w:restore(while_off)
  same(seen(), {{}, {}, {child}})
  w:restore(while_on)
  same(seen(), {{child}, {child}, {child}})
end)

case("observers hear the tag, and not the component", function(w)
  local entity, heard = describe(w):spawn{A = 1}, {}
  for _, name in ipairs{"A", w:register_toggle("A")} do
    for _, event in ipairs{"add", "remove"} do
      w:observe(event, name, function() heard[#heard + 1] = event .. " " .. name end)
    end
  end
  for _, on in ipairs{false, false, true, false} do w:toggle(entity, "A", on) end
  w:remove(entity, "A")
  same(heard, {"add QuoinOff_A", "remove QuoinOff_A", "add QuoinOff_A", "remove A",
    "remove QuoinOff_A"})
  for _ in w:query("Entity"):each() do
    w:add(entity, "A")
    w:toggle(entity, "A", false)
  end
  same({w:has(entity, "A"), w:is_on(entity, "A")}, {true, false})
end)

case("clones, saves, scenes and prefabs keep what is off", function(w)
  local entity, hash = describe(w):spawn{Name = "lamp", A = 4}, w:hash()
  w:toggle(entity, "A", false)
  assert(w:hash() ~= hash)
  local function is_kept(world, copy)
    same({world:is_on(copy, "A"), world:get(copy, "A"), world:query("A"):count()},
      {false, {n = 4}, 0})
  end
  local text, bytes = w:save_text(), w:save_bytes()
  is_kept(w, w:clone(entity))
  local loaded, merged, read = quoin.world(), quoin.world(), quoin.world()
  loaded:load_bytes(bytes)
  is_kept(loaded, entity)
  is_kept(merged, describe(merged):load_bytes(bytes, {merge = true})[entity])
  read:load_text(text)
  is_kept(read, read:lookup("lamp"))
  read:prefab_text(text):spawn()
  same({read:query("A"):count(), read:query("A, allow(A)"):count()}, {0, 2})
  local renamed <close> = quoin.world()
  renamed:component("Glow", "n: i32", {was = "A"})
  renamed:load_bytes(bytes)
  same({renamed:is_on(entity, "Glow"), renamed:get(entity, "Glow")}, {false, {n = 4}})
  loaded:toggle(entity, "A", true)
  same(loaded:hash(), hash)
end)

case("a history undoes a toggle, and the removal of what is off", function(w)
  local lamp, history = describe(w):spawn{A = 1}, w:history()
  local function state() return {w:has(lamp, "A"), w:is_on(lamp, "A"), w:query("A"):count()} end
  history:record("off", function() w:toggle(lamp, "A", false) end)
  history:record("remove", function() w:remove(lamp, "A") end)
  history:undo()
  same(state(), {true, false, 0})
  history:undo()
  same(state(), {true, true, 1})
  history:redo()
  same(state(), {true, false, 0})
end)

case("a reload leaves off what the game has switched off", function(w)
  local scene = describe(w):load_text("entities: {lamp: {A: 1}}")
  local lamp = w:lookup("lamp")
  w:toggle(lamp, "A", false)
  scene:reload_text("entities: {lamp: {A: 2}}")
  same({w:is_on(lamp, "A"), w:get(lamp, "A").n}, {false, 2})
  scene:reload_text("entities: {lamp: {B: 2}}")
  scene:reload_text("entities: {lamp: {A: 3}}")
  same(w:is_on(lamp, "A"), true)
  scene:reload_text("entities: {lamp: {A: 3, QuoinOff_A: {}}}")
  same(w:is_on(lamp, "A"), false)
end)

case("a client is told what is off, and nothing of the seed", function(w)
  local away <close> = describe(quoin.world())
  local server, client, now = describe(w):server{}, away:client(), 0
  local peer, entity = server:add_peer(), w:spawn{A = 1}
  w:set_seed(7)
  for _, on in ipairs{true, false, true} do
    w:toggle(entity, "A", on)
    for _ = 1, 8 do
      now = now + 1 / 60
      server:capture()
      for _, datagram in ipairs(peer:write(now)) do client:read(now, datagram) end
      for _, datagram in ipairs(client:write(now)) do peer:read(now, datagram) end
    end
    same({away:get(client:entity(entity), "A").n, away:query("A"):count()}, {1, on and 1 or 0})
  end
  same({away:seed(), away:resources()}, {0, {}})
end)

case("what cannot be toggled is refused by name", function(w)
  local entity, long = describe(w):spawn(), ("N"):rep(56)
  w:component(long)
  w:set_resource("A", 1)
  fails("cannot toggle Likes: it is a relation", function() w:toggle(entity, "Likes", false) end)
  fails("cannot toggle Disabled: it hides", function() w:toggle(entity, "Disabled", false) end)
  fails("more than 55 bytes", function() w:toggle(entity, long, false) end)
  fails("a resource's entity", function() w:toggle(w:resource_entity("A"), "A", false) end)
  fails("must be a plain tag", function() w:component("QuoinOff_B", "n: i32") end)
  w:toggle(entity, "B", false)
  same(w:components_of(entity), {})
end)

return check.cases
