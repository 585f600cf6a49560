-- Each case has a part of the message that every rank must end with, and what to do in a small
-- world.
local function loop(query, body)
  return function()
    for e, first in world:query(query):each() do body(e, first) end
  end
end

local function neighbours(body)
  return loop("Entity, Position", function(e)
    for _, other in ipairs(world:within("Position", 2, e)) do body(e, other) end
  end)
end

local function count(query, options)
  return function() world:query(query, options):count() end
end

local function call(method, ...)
  local arguments = {...}
  return function() world[method](world, table.unpack(arguments)) end
end

local function on_grid(body)
  local grid = {component = "Position", width = 20, height = 20}
  return function() body(world:query("mut Position mut Health"), grid) end
end

local function link_neighbours()
  neighbours(function(e, other) world:link(e, "Likes", other) end)()
end

local cases = {
  {"reaches as far as 2.5, but the cluster's halo is 2", count("@o, within(Position, 2.5, @o)")},
  {"reaches as far as 3,", count("@b, within(Position, 1.5, @a) @a{within(Position, 1.5, @b)}")},
  {"reaches as far as 9,",
    function() world:query("@o, within(Position, $r, @o)"):bind("r", 9):count() end},
  {"reaches as far as 3 from", loop("Position", function(e) world:within("Position", 3, e) end)},
  {"from its loop's entity", loop("Position", function() world:within("Position", 1, {0, 0}) end)},
  {"only within a loop", call("within", "Position", 1, {0, 0})},
  {"`nearest` needs the whole world", count("@o, nearest(Position, 1, @o)")},
  {"`nearest` needs the whole world", count("Entity, nearest(Position, 1, 0, 0)")},
  {"find the nearest", call("nearest", "Position", 1, {0, 0})},
  {"search a box", call("inside", "Position", {0, 0}, {1, 1})},
  {"no radius or link leads to @o", count("@o, Health.hp == @o:Health.hp")},
  {"sorted or shuffled", count("Health", {sort_by = "Health.hp"})},
  {"sorted or shuffled", count("Health", {shuffled = true})},
  {"would count as changed", count("Entity, >Health")},
  {"each entity with IsResource", count("Entity, IsResource")},
  {"first match", function() world:query("Health"):first() end},
  {"list a query's entities", function() world:query("Health"):entities() end},
  {"list a query's columns", function() world:query("Health"):columns("Health.hp") end},
  {"cannot run within a loop", loop("Health", count("Position"))},
  {"cannot be left early",
    function() for e in world:query("Health"):each() do if e then break end end end},
  {"both change Health and read it",
    loop("mut Health @o:Health, within(Position, 2, @o)", function() end)},
  {"both change Position and search it",
    loop("mut Position", function(e) world:within("Position", 1, e) end)},
  {"--share Health", neighbours(function(_, other) world:get(other, "Health") end)},
  {"both change Health and read it", function()
    count("@o:Health, within(Position, 2, @o)")()
    neighbours(function(_, other)
      world:set(other, "Health", world:get(other, "Health").hp + 1)
    end)()
  end},
  {"another entity's Position in place",
    neighbours(function(_, other) world:field("Position.x")[other] = 0 end)},
  {"cannot write the resource Total",
    loop("Health", function() world:set_resource("Total", 1) end)},
  {"cannot write the resource Total", loop("Health mut res Total", function() end)},
  {"may only add to a field of the resource Total", function()
    world:query("mut res Total Health"):update("Total.value = Health.hp")
  end},
  {"the resource Total differs", function()
    local sum = 0
    loop("Position", function(_, at) sum = sum + at.x * at.x + at.y end)()
    world:set_resource("Total", sum)
  end},
  {"gone different ways", function()
    local sum = 0
    loop("Position", function(_, at) sum = sum + at.x * at.x + at.y end)()
    world:spawn{Health = sum}
  end},
  {"cannot reach Health of one entity outside a loop",
    function() world:get(world:spawn{Health = 1}, "Health") end},
  {"cannot reach Position of an entity that lies beyond the halo", function()
    local far = world:spawn{Position = {5, 5}}
    loop("Health", function() world:get(far, "Position") end)()
  end},
  {"a handle from a loop ends", function()
    local kept
    loop("Health", function(e) kept = e; world:despawn(e) end)()
    count("Health")()
    world:alive(kept)
  end},
  {"a link of Likes reaches beyond", function()
    world:link(world:spawn{Position = {0, 0}}, "Likes", world:spawn{Position = {3, 0}})
  end},
  {"beyond the halo along Likes", function()
    link_neighbours()
    count("@b, Likes[@a] @a{Likes[@b]}")()
  end},
  {"beyond the halo along Likes", function()
    link_neighbours()
    count("@b, Likes+[@b]")()
  end},
  {"walk along Likes", function()
    local kind = world:spawn()
    loop("Health", function(e) world:link(e, "Likes", kind) end)()
    loop("Health", function() world:sources(kind, "Likes") end)()
  end},
  {"since it is symmetric", neighbours(function(e, other) world:link(e, "Touches", other) end)},
  {"Body cannot move between the ranks", loop("Health", function(e) world:set(e, "Body", 1) end)},
  {"add an observer", call("observe", "add", "Health", function() end)},
  {"create a log", call("log", {spawns = true})},
  {"create an index", call("index", "Health.hp")},
  {"take a checkpoint", call("checkpoint")},
  {"spread over a cluster", call("hash")},
  {"spread over a cluster", call("save_bytes")},
  {"spread over a cluster", call("save_text")},
  {"spread over a cluster", call("load_text", "entities: {a: {Health: {hp: 1}}}")},
  {"spread over a cluster", function() world:history():record("edit", function() end) end},
  {"write diffs", call("diff_writer", {filter = "Health", components = {"Health"}})},
  {"read diffs", call("diff_reader")},
  {"create a server", call("server", {components = {"Health"}})},
  {"create a client", call("client")},
  {"sum over a grid", on_grid(function(q, grid) q:grid_sum(grid, "Health.hp") end)},
  {"move to empty cells", on_grid(function(q, grid) q:grid_move_to_empty(grid, q) end)},
  {"make claims on a grid", on_grid(function(q, grid) q:grid_claim(grid, q) end)},
  {"migrate a component", call("migrate", "Health", "hp: f32")},
  {"look up a path", call("lookup", "king")},
  {"despawn everything", call("despawn_all")},
  {"clone an entity", loop("Health", function(e) world:clone(e) end)},
  {"enable, toggle", loop("Health", function(e) world:enable(e, false) end)},
  -- A script cannot go on as if nothing had happened.
  {"first match", function() pcall(function() world:query("Health"):first() end) end},
  -- Only one rank has the entity that fails, and the others are about to add up.
  {"this one is broken", function()
    world:system("fail", "Position", function(q)
      for _, at in q:each() do assert(at.x ~= 19 or at.y ~= 19, "this one is broken") end
      q:count()
    end)
    world:step(1)
  end},
}

local case = cases[...]
if case == nil then return end
world:component("Position", "x: f32, y: f32")
world:component("Health", "hp: i32")
world:component("Total", "value: f64")
world:component("Body", "id: i32", {transient = true})
world:relation("Likes", {many = true})
world:relation("Touches", {many = true, symmetric = true})
world:space("Position")
world:set_resource("Total", 0)
for i = 0, 399 do world:spawn{Position = {i % 20, i // 20}, Health = i} end
return case[1], case[2]
