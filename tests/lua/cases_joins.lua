-- Joins and inheritance.
local check = require "check"
local case, same, fails = check.case, check.same, check.fails

local function cast(w)
  w:component("Health", "hp: i32")
  w:component("Label", "text: string")
  w:relation("Likes", {many = true})
  w:relation("IsA")
  local ann = w:spawn{Health = 10}
  local bob = w:spawn{Health = 20}
  local cat = w:spawn{Health = 5, Label = "cat"}
  w:link(ann, "Likes", bob)
  w:link(ann, "Likes", cat)
  w:link(bob, "Likes", ann)
  return ann, bob, cat
end

case("a loop gets a variable's entity and its values", function(w)
  local ann, bob, cat = cast(w)
  local rows = {}
  for e, own, friend, health, label in w:query("Health @f @f:Health ?@f:Label, Likes[@f]"):each() do
    rows[#rows + 1] = {e, own.hp, friend, health.hp, label and label.text}
    fails("read-only", function() health.hp = 0 end)
  end
  same(rows, {{ann, 10, bob, 20}, {ann, 10, cat, 5, "cat"}, {bob, 20, ann, 10}})
end)

case("a join is counted by its rows, and listed by its matches", function(w)
  local ann, bob, cat = cast(w)
  local query = w:query("@f @f:Health, Likes[@f]")
  same({query:count(), query:first(), query:entities()}, {3, ann, {ann, bob}})
  same({query:match(ann)}, {true, bob, {hp = 20}})
  same({query:match(cat)}, {false, "unmatched"})
  same(query:fetches()[2].variable, "f")
  same(w:query{fetch = "@f", filter = {"Likes[@f]", "@f{Label}"}}:count(), 1)
  assert(query:explain():find("each @f of Likes[@f]", 1, true))
  fails("did you mean @friend?", function() w:query("@friend, Likes[@friend] @frend{Label}") end)
end)

case("a map takes variables and the fields of other entities", function(w)
  local ann, bob, cat = cast(w)
  local query = w:query("mut Health @f ?@f:Label, Likes[@f]")
  local rows = {}
  query:map("Health.hp @f @f:Label.text", function(e, hp, friend, text)
    rows[#rows + 1] = {e, friend, text}
    return hp + 1
  end)
  same(rows, {{ann, bob}, {ann, cat, "cat"}, {bob, ann}})
  same(w:get(ann, "Health").hp, 12)
  fails("read-only", function() query:map("@f", function(_, friend) return friend end) end)
  fails("does not fetch what @g needs", function() query:map("@g", print) end)
end)

case("an entity inherits until it has its own", function(w)
  local _, bob = cast(w)
  local copy = w:spawn{}
  w:link(copy, "IsA", bob)
  local query = w:query("IsA*:Health, IsA")
  local function inherited()
    local found
    query:map("IsA*:Health.hp", function(_, hp) found = hp end)
    same({query:match(copy)}, {true, {hp = found}})
    return found
  end
  same(inherited(), 20)
  w:set(bob, "Health", 25)
  same(inherited(), 25)
  w:set(copy, "Health", 1)
  same(inherited(), 1)
  same(query:fetches()[1].inherited, true)
end)

return check.cases
