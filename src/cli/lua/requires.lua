-- Follows `require`, so that an edit to a required file runs the scripts that need it again.
--
-- Each such file is a module of its own, since it runs once however many scripts require it. So it
-- keeps its systems and its variables until it is edited itself, or a file that it requires is.

---@class RequireHooks
---@field define fun(module: string, body: function) Within no other module
---@field remove fun(module: string)
---@field running fun(): string? The outermost module around the code that is running
---@field watch fun(path: string)

---@type RequireHooks
local hooks = ...

-- A script may change any global.
local pairs, type, pack, unpack = pairs, type, table.pack, table.unpack
local package, loaded, search, lua_require = package, package.loaded, package.searchpath, require

---By the module of each script and file, the names that it has required.
---@type table<string, table<string, boolean>>
local needs = {}

---@type table<string, string>
local paths_by_name = {}

---@type table<string, boolean>
local is_script = {}

---The scripts, and the modules of the files, that have not run since an edit that concerns them.
---@type table<string, boolean>
local is_outdated = {}

---While a script runs: what `loaded` and `needs` held of what it has changed there, or false.
---@type {loaded: table<string, any>, needs: table<string, table|false>}?
local undo = nil

---@param name string
---@return string
local function module_of(name)
  return "require " .. name
end

---@param module string
local function forget_needs(module)
  if undo and undo.needs[module] == nil then
    undo.needs[module] = needs[module] or false
  end
  needs[module] = {}
end

---@param name string
local function unload(name)
  if undo and undo.loaded[name] == nil then
    undo.loaded[name] = loaded[name] or false
  end
  loaded[name] = nil
end

---@param name any
---@return any ...
function _G.require(name)
  local asker = hooks.running()
  if type(name) ~= "string" then
    return lua_require(name)
  end
  if asker and needs[asker] then
    needs[asker][name] = true
  end
  local path = not loaded[name] and not package.preload[name] and search(name, package.path)
  if not path then
    return lua_require(name)
  end
  -- This comes first, so that the edit which mends a broken file is seen.
  hooks.watch(path)
  paths_by_name[name] = path
  unload(name)
  forget_needs(module_of(name))
  local results
  hooks.define(module_of(name), function() results = pack(lua_require(name)) end)
  return unpack(results, 1, results.n)
end

---Adds to `found` the modules of all that this one needs, directly or not.
---@param module string
---@param found table<string, boolean>
---@return table<string, boolean>
local function find_needed(module, found)
  for name in pairs(needs[module] or {}) do
    if not found[module_of(name)] then
      found[module_of(name)] = true
      find_needed(module_of(name), found)
    end
  end
  return found
end

local function remove_unneeded()
  local is_needed = {}
  for script in pairs(is_script) do
    find_needed(script, is_needed)
  end
  for name in pairs(paths_by_name) do
    if not is_needed[module_of(name)] then
      hooks.remove(module_of(name))
      loaded[name], paths_by_name[name], needs[module_of(name)] = nil, nil, nil
    end
  end
end

local calls = {}

---@param path string Of a file that has been edited
function calls.note_edit(path)
  is_outdated[path] = is_script[path]
  for name, its_path in pairs(paths_by_name) do
    if its_path == path then
      local edited = module_of(name)
      is_outdated[edited] = true
      for module in pairs(needs) do
        is_outdated[module] = is_outdated[module] or find_needed(module, {})[edited]
      end
    end
  end
end

---@param script string
---@return boolean?
function calls.is_outdated(script)
  return is_outdated[script]
end

---@param script string
function calls.begin(script)
  undo = {loaded = {}, needs = {}}
  is_script[script], is_outdated[script] = true, nil
  local is_needed = find_needed(script, {})
  for name in pairs(paths_by_name) do
    if is_outdated[module_of(name)] and is_needed[module_of(name)] then
      unload(name)
    end
  end
  forget_needs(script)
end

function calls.commit()
  for name in pairs(undo and undo.loaded or {}) do
    is_outdated[module_of(name)] = nil
  end
  undo = nil
  remove_unneeded()
end

---The old versions go on. What either version needs is followed, as an edit there may be the cure.
function calls.roll_back()
  for name, value in pairs(undo and undo.loaded or {}) do
    loaded[name] = value or nil
  end
  for module, names in pairs(undo and undo.needs or {}) do
    for name in pairs(names or {}) do
      needs[module][name] = true
    end
  end
  undo = nil
end

return calls
