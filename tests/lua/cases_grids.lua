local check = require "check"
local case, same, fails = check.case, check.same, check.fails

local grid = {component = "Cell", width = 3, height = 1}

local function meadow(w)
  w:component("Cell", "x: i32, y: i32")
  w:component("Wolf", "smells: i32")
  w:component("Sheep", "wool: i32")
  return w:spawn{Cell = {0, 0}, Wolf = 0}, w:spawn{Cell = {1, 0}, Sheep = 5}
end

case("a grid counts and sums what is around", function(w)
  local wolf = meadow(w)
  w:spawn{Cell = {2, 0}, Sheep = 7}
  local wolves, sheep = w:query("Cell mut Wolf"), w:query("Cell Sheep")
  local function smells(options)
    wolves:grid_sum(grid, "Wolf.smells", options)
    return w:get(wolf, "Wolf").smells
  end
  same({smells(), smells{own_cell = true}, smells{of = sheep}}, {0, 1, 1})
  same(smells{of = sheep, field = "Sheep.wool", steps = 2}, 12)
end)

case("a system wanders and claims on a grid", function(w)
  local wolf, lamb = meadow(w)
  local sheep = w:query("Cell, Sheep")
  local claims
  w:system("hunt", "mut Cell, Wolf", function(wolves)
    same({wolves:grid_claim(grid, sheep)}, {{}, {}})
    wolves:grid_wander(grid)
    claims = {wolves:grid_claim(grid, sheep)}
  end)
  w:step(1)
  same(claims, {{wolf}, {lamb}})
end)

case("an entity moves to the one empty cell", function(w)
  local wolf = meadow(w)
  same(w:query("mut Cell, Wolf"):grid_move_to_empty(grid, w:query("Cell")), 1)
  same(w:get(wolf, "Cell").x, 2)
end)

case("a mistake with a grid is named", function(w)
  meadow(w)
  local cells, closed = w:query("Cell"), w:query("Cell")
  closed:close()
  local unbound = w:query("Cell, Cell.x > $least")
  fails("to fetch `mut Cell`", function() cells:grid_wander(grid) end)
  fails("needs a `component`", function() cells:grid_wander{width = 1, height = 1} end)
  fails("a query", function() cells:grid_claim(grid, w) end)
  fails("closed", function() cells:grid_claim(grid, closed) end)
  fails("$least", function() cells:grid_claim(grid, unbound) end)
end)

return check.cases
