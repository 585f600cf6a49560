local check = require "check"
local case, same, fails = check.case, check.same, check.fails

local function teams(w)
  w:component("Health", "hp: i32")
  w:component("Team", "name: string")
  w:spawn{Health = 10, Team = "red"}
  w:spawn{Health = 25, Team = "red"}
  w:spawn{Health = 7, Team = "blue"}
  w:spawn{Health = 1}
  return w:query("Health ?Team")
end

case("a row has its cells by position and by label", function(w)
  local q = teams(w)
  same(q:summary("count, sum(Health.hp)"), {{4, 43, count = 4, ["sum(Health.hp)"] = 43}})
  local rows = q:summary("mean(Health.hp)", {by = "Team.name"})
  same({#rows, rows[1][1], rows[1][2], rows[2]["Team.name"]}, {3, "blue", 7.0, "red"})
  same(rows[3], {[2] = 1.0, ["mean(Health.hp)"] = 1.0})
  same(q:summary("count", {by = "Team.name", sort_by = "count", descending = true})[1][1], "red")
end)

case("a sum that is too large for an integer does not wrap around", function(w)
  w:component("Wide", "n: i64, bits: u64")
  w:spawn{Wide = {n = math.maxinteger, bits = -1}}
  w:spawn{Wide = {n = 1}}
  local row = w:query("Wide"):summary("sum(Wide.n), max(Wide.bits)")[1]
  same({row[1], row[2]}, {2.0 ^ 63, -1})
end)

case("a system summarises its query", function(w)
  teams(w)
  local total
  w:system("census", "Health", function(q) total = q:summary("sum(Health.hp)")[1][1] end)
  w:step(1)
  same(total, 43)
end)

case("mistakes in a summary are named", function(w)
  local q = teams(w)
  fails("did you mean 'hp'", function() q:summary("sum(Health.ph)") end)
  fails("a summary's text", function() q:summary() end)
  fails("group", function() q:summary("count", {group = "Team.name"}) end)
  fails("$least", function() w:query("Health, Health.hp > $least"):summary("count") end)
end)

return check.cases
