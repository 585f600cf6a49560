-- The annotations say what the module has: no more, and no less.
local check = require "check"
local quoin = require "quoin"
local case, same = check.case, check.same

local path = package.searchpath("check", package.path):gsub("check.lua$", "../../src/lua/quoin.lua")
local file <close> = assert(io.open(path))
local source = file:read("a")

-- By class, its functions' parameters; and by class, its fields.
local functions, fields, parents = {}, {}, {}
do
  local class, parameters = nil, {}
  for line in source:gmatch("[^\n]+") do
    local declared, inherited = line:match("^%-%-%-@class ([%w.]+)(.*)")
    local owner, name, list = line:match("^function (%w+)[.:]([%w_]+)%((.-)%)")
    if declared then
      class, fields[declared], parents[declared] = declared, {}, inherited
    elseif line:find("^%-%-%-@field") then
      fields[class][line:match("@field ([%w_]+)")] = not line:find("@field [%w_]+%?")
    elseif line:find("^%-%-%-@param") then
      local parameter, optional, type = line:match("@param ([%w_.]+)(%??) (%S+)")
      table.insert(parameters, {name = parameter, optional = optional == "?", type = type})
    elseif owner then
      local names = {}
      for i, parameter in ipairs(parameters) do names[i] = parameter.name end
      same(table.concat(names, ", "), list)
      functions[owner] = functions[owner] or {}
      functions[owner][name], parameters = parameters, {}
    end
  end
end

local function keys(map)
  local list = {}
  for key in pairs(map) do table.insert(list, key) end
  table.sort(list)
  return list
end

local function all_fields(class, found)
  found = found or {}
  for name, required in pairs(fields[class]) do found[name] = required end
  for parent in parents[class]:gmatch("[%w.]+") do all_fields(parent, found) end
  return found
end

local function objects(w)
  local server = w:server{components = {}}
  return {
    Server = server, Peer = server:add_peer(), Client = w:client(), Lossy = w:lossy(),
    Transport = server:listen{address = "0"},
    World = w, Query = w:query("Name"), Log = w:log{}, Scene = w:load_text("entities: {}"),
    Prefab = w:prefab_text("entities: {a: }"), Watcher = w:watcher(),
    DiffWriter = w:diff_writer{}, DiffReader = w:diff_reader(),
    Checkpoint = w:checkpoint(), Random = w:random("dice"),
    History = w:history(),
  }
end

case("the annotations list every class and function", function(w)
  local real = {quoin = quoin}
  for class, object in pairs(objects(w)) do real[class] = getmetatable(object) end
  same(keys(functions), keys(real))
  for class, members in pairs(real) do
    for name in pairs(members) do
      local is_field = class == "quoin" and fields.quoin[name]
      assert(functions[class][name] or is_field, ("%s.%s is not annotated"):format(class, name))
    end
    for name in pairs(functions[class]) do
      assert(members[name], ("%s.%s does not exist"):format(class, name))
    end
  end
end)

-- Arguments that get past the checks of their types, whatever else is wrong with them.
local function example(w, parameter)
  local by_name = {
    event = "add", relation = "ChildOf", text = "{}", fields = "x: f32", path = "no/such/folder",
  }
  local by_type = {
    ["quoin.Entity"] = w:spawn(), ["quoin.Entity[]"] = {}, ["quoin.Value"] = true, boolean = true,
    integer = 1, number = 0.5, string = "Name", ["quoin.Scalar"] = 1, ["quoin.LogOptions"] = {},
    ["quoin.Peer"] = w:server{components = {}}:add_peer(),
    ["quoin.Grid"] = {component = "Name"}, ["quoin.Query"] = w:query("Name"),
    ["quoin.Point"] = {0, 0}, ["quoin.World"] = w, ["quoin.Checkpoint"] = w:checkpoint(),
  }
  local first = parameter.type:match("^[^|?]+")
  return by_name[parameter.name] or first:find("^fun") and function() end or by_type[first] or {}
end

local function call_with(class, name, change)
  local w <close> = quoin.world()
  local arguments = {}
  for i, parameter in ipairs(functions[class][name]) do arguments[i] = example(w, parameter) end
  change(arguments)
  local object, count = objects(w)[class], #functions[class][name]
  local ok, message = pcall(object[name], object, table.unpack(arguments, 1, count))
  return ok and "" or message
end

local function each_parameter(visit)
  for class in pairs(objects(quoin.world())) do
    for name, parameters in pairs(functions[class]) do
      for i, parameter in ipairs(parameters) do visit(class, name, i, parameter) end
    end
  end
end

case("every function takes the annotated types, and not a coroutine", function()
  each_parameter(function(class, name, i, parameter)
    local fitting = call_with(class, name, function() end)
    assert(not fitting:find("in '" .. name .. "': expected"), fitting)
    local wrong = call_with(class, name, function(list) list[i] = coroutine.running() end)
    assert(wrong:find("thread") or fitting ~= "", name .. " ignores " .. parameter.name)
    if parameter.optional then
      local without = call_with(class, name, function(list) list[i] = nil end)
      assert(not without:find("not nil"), without)
    end
  end)
end)

case("every table of options takes the annotated keys, and no others", function()
  local every_key, tables = {}, 0
  for class in pairs(fields) do all_fields(class, every_key) end
  each_parameter(function(class, name, i, parameter)
    if fields[parameter.type] and next(all_fields(parameter.type)) then
      local accepted = {}
      for key in pairs(every_key) do
        local message = call_with(class, name, function(list) list[i] = {[key] = false} end)
        accepted[key] = not message:find("unknown option") or nil
      end
      same({name, keys(accepted)}, {name, keys(all_fields(parameter.type))})
      tables = tables + 1
    end
  end)
  assert(tables >= 11)
end)

case("every table of results has the annotated keys", function(w)
  w:component("Box", "x: {type: f32, was: y}", {was = "Crate"})
  w:system("one", nil, print, {schedule = "other"})
  -- No one system or set has every option.
  w:state("Mode", {"on"})
  w:system_set("all", {fixed = 1, during = "Mode.on"})
  w:system("two", nil, print, {set = "all", every = 1})
  w:system("three", nil, print, {on_enter = "Mode.on", on_exit = "Mode.on"})
  w:enable_system("three", false)
  w:step(0)
  local system = w:system_sets()[1]
  for _, other in ipairs(w:systems()) do
    for key, value in pairs(other) do system[key] = value end
  end
  system.module = "none"
  -- No one fetch has both a relation and a variable.
  local fetch = w:query("ChildOf*:Box"):fetches()[1]
  fetch.variable = w:query("@a, ChildOf[@a]"):fetches()[1].variable
  for class, result in pairs{
    ["quoin.ComponentInfo"] = w:describe("Box"),
    ["quoin.FieldInfo"] = w:describe("Box").fields[1],
    ["quoin.FetchInfo"] = fetch,
    ["quoin.SystemInfo"] = system,
    ["quoin.StateInfo"] = w:states()[1],
    ["quoin.Clock"] = w:clock(),
    ["quoin.Stats"] = w:stats(),
    ["quoin.NetStats"] = w:client():stats(),
  } do
    same(keys(result), keys(all_fields(class)))
  end
end)

return check.cases
