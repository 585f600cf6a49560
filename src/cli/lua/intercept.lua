-- Lets the command see, and answer, the calls by which a script sets up its world.
--
-- The files of this folder run without their line numbers, so an error names the script's line.

-- A script may change any global.
local ipairs, pairs, setmetatable = ipairs, pairs, setmetatable
local metatable_of = debug.getmetatable

-- Some are here only because what they set off is the game's doing, and not the script's setup.
local WORLD_METHODS = {
  "component", "relation", "spawn", "spawn_many", "clone", "load", "load_text", "load_snapshot",
  "load_bytes", "prefab", "prefab_text", "lookup", "step", "run_schedule",
}

---Where each prefab of the world came from: the method that read it, and its arguments.
---@type table<quoin.Prefab, any[]>
local prefab_origins = setmetatable({}, {__mode = "k"})

---Makes a call, with `method(self, ...)`, or answers it. A prefab's `spawn` has the name
---"spawn_prefab", and an `origin`.
---@alias Handler fun(name: string, origin: any[]?, method: function, self: any, ...: any): any

---Runs `script`. Each call of one of those methods goes to `handler`, unless it is within another.
---@param world quoin.World
---@param handler Handler
---@param script function
---@param ... string Its arguments
return function(world, handler, script, ...)
  local is_listening = true
  local replaced = {}
  local listen_again = setmetatable({}, {__close = function() is_listening = true end})
  local _ <close> = setmetatable({}, {__close = function()
    is_listening = false -- for a script that has kept a method in a variable
    for _, entry in pairs(replaced) do
      entry.methods[entry.key] = entry.method
    end
  end})

  local replace

  ---@param name string
  ---@param method function
  ---@param self any
  ---@param ... any
  ---@return any
  local function pass_to_handler(name, method, self, ...)
    is_listening = false
    local _ <close> = listen_again
    local result = handler(name, prefab_origins[self], method, self, ...)
    if name == "prefab" or name == "prefab_text" then
      prefab_origins[result] = {name, ...}
      replace(result, "spawn", "spawn_prefab")
    end
    return result
  end

  -- All objects of a class share their methods, other worlds and their prefabs included.
  ---@param object any
  ---@param key string
  ---@param name string
  function replace(object, key, name)
    if replaced[name] then
      return
    end
    local methods = metatable_of(object).__index
    local method = methods[key]
    replaced[name] = {methods = methods, key = key, method = method}
    methods[key] = function(...)
      local self = ...
      if is_listening and (self == world or prefab_origins[self]) then
        return pass_to_handler(name, method, ...)
      end
      return method(...)
    end
  end

  for _, name in ipairs(WORLD_METHODS) do
    replace(world, name, name)
  end
  for prefab in pairs(prefab_origins) do
    replace(prefab, "spawn", "spawn_prefab")
  end
  script(...)
end
