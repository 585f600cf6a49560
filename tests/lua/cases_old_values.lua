local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function describe(w)
  w:component("Health", "hp: i32")
  w:component("Note", "text: string")
  return w
end

-- Returns a function that gives the sets since it was last called, as "old>new" each.
local function listen(w)
  local heard = {}
  for name, field in pairs{Health = "hp", Note = "text"} do
    w:observe("set", name, function(_, old, new)
      heard[#heard + 1] = (old and old[field] or "-") .. ">" .. new[field]
    end, {old = true})
  end
  return function()
    table.sort(heard)
    local text = table.concat(heard, " ")
    heard = {}
    return text
  end
end

case("sets and updates give the old value, in a loop too", function(w)
  local heard = listen(describe(w))
  local e = w:spawn{Health = 1, Note = "a"}
  same(heard(), "->1 ->a")
  w:set(e, "Health", 2)
  w:query("mut Health mut Note"):update("Health.hp *= 2, Note.text = 'b'")
  same(heard(), "1>2 2>4 a>b")
  for _ in w:query("Health"):each() do
    w:set(e, "Note", "c")
    w:query("mut Note"):update(".text = 'd'")
    w:set(e, "Note", "e")
    same(heard(), "")
  end
  same(heard(), "b>c c>d d>e")
end)

case("a link's old data follows its target", function(w)
  w:relation("Likes", {many = true, fields = "weight: i32"})
  local a, b, heard = w:spawn(), w:spawn(), nil
  w:observe("set", "Likes", function(...) heard = {...} end, {old = true, name = "likes"})
  w:link(a, "Likes", b, 1)
  w:link(a, "Likes", b, 2)
  same(heard, {a, b, {weight = 1}, {weight = 2}})
  w:remove_observer("likes")
  fails("only an observer of sets", function() w:observe("link", "Likes", print, {old = true}) end)
end)

case("both directions of a symmetric link give their old data", function(w)
  w:relation("Near", {many = true, symmetric = true, fields = "note: string"})
  local a, b, heard = w:spawn(), w:spawn(), {}
  w:observe("set", "Near", function(e, _, old, new) heard[e] = old.note .. new.note end,
    {old = true})
  w:link(a, "Near", b, "x")
  w:link(b, "Near", a, "y")
  same(heard, {[a] = "xy", [b] = "xy"})
end)

case("an update's observer is given the entity alone unless it asks for more", function(w)
  local e, heard = describe(w):spawn{Health = 1}, nil
  w:observe("set", "Health", function(...) heard = {...} end)
  w:query("mut Health"):update(".hp += 1")
  same(heard, {e})
end)

case("a reload gives the old value", function(w)
  local scene = describe(w):load_text("entities: {a: {Health: [1], Note: [a]}}")
  local heard = listen(w)
  scene:reload_text("entities: {a: {Health: [2], Note: [b]}}")
  same(heard(), "1>2 a>b")
end)

case("a diff gives the old value", function(w)
  local other <close> = describe(quoin.world())
  local writer = describe(w):diff_writer{components = {"Health", "Note"}}
  local reader, heard = other:diff_reader(), listen(other)
  w:spawn{Health = 1, Note = "a"}
  reader:apply(writer:write())
  same(heard(), "->1 ->a")
  w:query("mut Health mut Note"):update("Health.hp = 2, Note.text = 'b'")
  reader:apply(writer:write())
  same(heard(), "1>2 a>b")
end)

case("a client gives the old value", function(w)
  local away <close> = describe(quoin.world())
  local server = describe(w):server{}
  local peer, client, heard, now = server:add_peer(), away:client(), listen(away), 0
  local function run()
    for _ = 1, 8 do
      now = now + 1 / 60
      server:capture()
      for _, datagram in ipairs(peer:write(now)) do client:read(now, datagram) end
      for _, datagram in ipairs(client:write(now)) do peer:read(now, datagram) end
    end
  end
  w:spawn{Health = 1, Note = "a"}
  run()
  same(heard(), "->1 ->a")
  w:query("mut Health mut Note"):update("Health.hp = 2, Note.text = 'b'")
  run()
  same(heard(), "1>2 a>b")
end)

return check.cases
