local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function names(list)
  local found = {}
  for i, item in ipairs(list) do found[i] = item.name end
  return found
end

case("a module that is defined again replaces all that it added", function(w)
  w:component("Bell")
  local heard = {}
  local function define(system)
    w:module("weather", function()
      w:system(system, nil, function() end)
      w:observe("emit", "Bell", function() table.insert(heard, system) end)
    end)
  end
  define("rain")
  w:system("last", nil, function() end)
  define("snow")
  w:emit(nil, "Bell")
  same({names(w:systems()), heard}, {{"snow", "last"}, {"snow"}})
  w:remove_module("weather")
  w:emit(nil, "Bell")
  same({names(w:systems()), heard, w:modules()}, {{"last"}, {"snow"}, {}})
end)

case("a module that fails changes no system, and passes on its error as it is", function(w)
  w:module("weather", function() w:system("rain", nil, function() end) end)
  local thrown = {}
  local ok, caught = pcall(w.module, w, "weather", function()
    w:system("hail", nil, function() end)
    w:module("inner", function() w:system("sleet", nil, function() end) end)
    error(thrown)
  end)
  assert(not ok and caught == thrown)
  same({names(w:systems()), names(w:modules())}, {{"rain"}, {"weather"}})
  fails("half way", function() w:module("other", function() error("half way") end) end)
  fails("unknown module 'wether'; did you mean 'weather'?", function()
    w:remove_module("wether")
  end)
  fails("while 'weather' is being defined", function()
    w:module("weather", function() w:remove_module("weather") end)
  end)
end)

case("modules nest, own what their systems add, and can be switched off", function(w)
  local runs = 0
  w:module("outer", function()
    w:module("inner", function()
      w:system("once", nil, function()
        w:system("later", nil, function() runs = runs + 1 end)
        w:remove_system("once")
      end)
    end)
  end)
  w:step(1)
  w:step(1)
  w:enable_module("outer", false)
  w:step(1)
  same(runs, 1)
  same(w:modules(), {{name = "outer", enabled = false},
    {name = "inner", parent = "outer", enabled = true}})
  w:remove_module("outer")
  same({w:systems(), w:modules()}, {{}, {}})
end)

case("a module may replace itself from its own system", function(w)
  local log = {}
  local function define(version)
    w:module("live", function()
      w:system("tick", nil, function()
        table.insert(log, version)
        define(version + 1)
      end)
    end)
  end
  define(1)
  for _ = 1, 3 do w:step(1) end
  same(log, {1, 2, 3})
end)

case("a world with modules and mods can be closed or collected", function()
  for _, closes in ipairs{true, false} do
    local w = quoin.world()
    w:module("outer", function()
      w:mod("guest", [[
        world:component("Toy")
        toys = world:query("Toy")
        world:observe("remove", "Toy", function() world:spawn{Toy = true} end)
        world:spawn{Toy = true}]])
    end)
    w:step(1)
    if closes then w:close() end
  end
  collectgarbage()
  collectgarbage()
end)

case("stop is only a request", function(w)
  local steps = 0
  w:system("count", nil, function()
    steps = steps + 1
    if steps == 3 then w:stop() end
  end)
  while not w:has_stopped() do w:step(1) end
  same(steps, 3)
end)

return check.cases
