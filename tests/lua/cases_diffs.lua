local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function prepare(w)
  w:component("Health", "hp: i32, friend: entity")
  w:component("Time", "now: f32", {steps = {now = 0.5}})
  return w
end

case("a diff carries values, references, links and resources", function(w)
  local other <close> = prepare(quoin.world())
  other:spawn()
  local writer = prepare(w):diff_writer{components = {"Health", "ChildOf", "res Time"}}
  local reader = other:diff_reader()
  local ann = w:spawn()
  local bob = w:spawn{Health = {hp = 3, friend = ann}}
  w:link(bob, "ChildOf", ann)
  w:set_resource("Time", {now = 1.4})
  reader:apply(writer:write())
  same(other:get(reader:entity(bob), "Health"), {hp = 3, friend = reader:entity(ann)})
  same(other:sources(reader:entity(ann), "ChildOf"), {reader:entity(bob)})
  same(other:resource("Time"), {now = 1.5})
  same({writer:write(), reader:entity(nil)}, {""})
end)

case("systems record and replay a file of diffs", function(w)
  local writer = prepare(w):diff_writer{filter = quoin.all("Health"), components = {"Health"}}
  local ann, file = w:spawn{Health = {}}, ""
  w:system("record", "mut Health", function(q)
    q:update("Health.hp += 1")
    file = file .. writer:write()
  end)
  for _ = 1, 3 do w:step(1) end

  local other <close> = prepare(quoin.world())
  local reader, at, seen = other:diff_reader(), 1, {}
  other:system("replay", nil, function()
    local length = quoin.diff_length(file, at)
    reader:apply(file:sub(at, at + length - 1))
    at = at + length
    table.insert(seen, other:get(reader:entity(ann), "Health").hp)
  end)
  for _ = 1, 3 do other:step(1) end
  same(seen, {1, 2, 3})
  same(quoin.diff_length(file, at), nil)
end)

case("a diff waits while changes are queued, and a restart lets a reader join", function(w)
  local other <close> = prepare(quoin.world())
  local writer, ann = prepare(w):diff_writer{components = {"Health"}}, w:spawn{Health = {}}
  writer:write()
  writer:restart()
  local reader = other:diff_reader()
  other:batch(function()
    reader:apply(writer:write())
    same(reader:entity(ann), nil)
  end)
  assert(other:has(reader:entity(ann), "Health"))
end)

case("a refused diff or writer is an error with its cause", function(w)
  local writer = prepare(w):diff_writer{components = {"Health"}}
  w:spawn()
  w:spawn()
  local diff = writer:write()
  local other <close> = quoin.world()
  fails("Health is not registered here", function() other:diff_reader():apply(diff) end)
  fails("truncated", function() w:diff_reader():apply(diff:sub(1, -2)) end)
  fails("limit of 9", function() w:diff_reader{max_bytes = 9}:apply(diff) end)
  fails("1 entities", function() w:diff_reader{max_entities = 1}:apply(diff) end)
  fails("change term", function() w:diff_writer{filter = ">Health"} end)
  writer:close()
  fails("the writer is closed", function() writer:write() end)
end)

return check.cases
