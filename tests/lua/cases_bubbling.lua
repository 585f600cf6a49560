-- Events that bubble up a relation.
local check = require "check"
local case, same, fails = check.case, check.same, check.fails

-- Each is linked to the next.
local function chain(w, relation, count)
  w:component("Click", "label: string")
  local entities = w:spawn_many(count)
  for i = 1, count - 1 do w:link(entities[i], relation, entities[i + 1]) end
  return entities
end

case("an event goes up until an observer stops it", function(w)
  local button, panel, window = table.unpack(chain(w, "ChildOf", 3))
  local heard = {}
  w:observe("emit", "Click", function(_, click)
    if click.label == "close" then w:stop_event() end
  end, {entity = panel})
  w:observe("emit", "Click", function(entity, click, origin)
    heard[#heard + 1] = {entity, click.label, origin}
  end)
  w:bubble(button, "ChildOf", "Click", "close")
  w:bubble(panel, "ChildOf", "Click", "move")
  w:emit(panel, "Click", "close")
  same(heard, {{button, "close", button}, {panel, "close", button}, {panel, "move", panel},
    {window, "move", panel}, {panel, "close"}})
end)

case("what its observers change waits until it has gone all the way", function(w)
  local entities, heard = chain(w, "ChildOf", 3), {}
  w:observe("emit", "Click", function(entity)
    heard[#heard + 1] = entity
    w:despawn(entities[3])
  end)
  w:batch(function()
    w:bubble(entities[1], "ChildOf", "Click")
    w:bubble(entities[1], "ChildOf", "Click")
    same(heard, {})
  end)
  same(heard, entities)
end)

case("in a cycle each entity hears it once", function(w)
  w:relation("Next")
  local heard
  for count = 1, 7 do
    for back = 0, count do
      local entities = chain(w, "Next", count)
      if back > 0 then w:link(entities[count], "Next", entities[back]) end
      w:observe("emit", "Click", function(entity) heard[#heard + 1] = entity end, {name = "note"})
      heard = {}
      w:bubble(entities[1], "Next", "Click")
      same(heard, entities)
    end
  end
end)

case("misuse is refused", function(w)
  local entity = chain(w, "ChildOf", 1)[1]
  w:relation("Likes", {many = true})
  fails("Likes may have many targets", function() w:bubble(entity, "Likes", "Click") end)
  fails("Click", function() w:bubble(entity, "Click", "Click") end)
  fails("only an observer of an event", function() w:stop_event() end)
  w:despawn(entity)
  fails("", function() w:bubble(entity, "ChildOf", "Click") end)
end)

return check.cases
