-- For each call that makes something: how rerun.lua knows it again, reuses it and removes it.

---@type quoin.World, fun(...: any): integer
local world, fingerprint = ...

-- A script may change any global.
local ipairs, pairs, pcall, sort, type = ipairs, pairs, pcall, table.sort, type

---@class Record
---@field call string Its name
---@field request integer What `identify` gave
---@field site string
---@field result any What the call gave
---@field given any What its kind keeps of the arguments

---@class Kind
---@field identify fun(...: any): integer Calls that give the same number ask for the same thing
---@field keep? fun(...: any): any
---@field reuse fun(record: Record, ...: any): boolean Brings it up to date, if it is still there
---@field remove fun(result: any)

---@param components any
---@return table<string, integer>
local function fingerprint_each(components)
  local by_name = {}
  for name, value in pairs(components or {}) do
    by_name[name] = fingerprint(value)
  end
  return by_name
end

---An entity is known by its name, or else by which components it has.
---@param components any
---@return integer
local function identify_entity(components)
  if type(components) ~= "table" then
    return fingerprint(components)
  end
  local sum = fingerprint(components.Name)
  for name, value in pairs(components) do
    -- `false` may be a value or mean "none", so a change to or from it makes another entity.
    if value == false or components.Name == nil then
      sum = sum + fingerprint(name, value ~= false)
    end
  end
  return sum
end

---Writes only what the script now gives differently, so what the game did to the rest stays.
---@param record Record
---@param components table?
---@return boolean
local function update_entity(record, components)
  local entity = record.result
  if not world:alive(entity) then
    return false
  end
  local before, now = record.given, fingerprint_each(components)
  local names = {}
  for name in pairs(now) do
    if now[name] ~= before[name] then
      names[#names + 1] = name
    end
  end
  for name in pairs(before) do
    if now[name] == nil then
      names[#names + 1] = name
    end
  end
  sort(names) -- as observers would show the order
  for _, name in ipairs(names) do
    if components and now[name] then
      world:set(entity, name, components[name])
    else
      world:remove(entity, name)
    end
    before[name] = now[name]
  end
  return true
end

---@param entity quoin.Entity
local function despawn(entity)
  if world:alive(entity) then
    world:despawn(entity)
  end
end

---@param entities table<any, quoin.Entity>
local function despawn_each(entities)
  for _, entity in pairs(entities) do
    despawn(entity)
  end
end

---They are made together, so if the game has despawned one, the rest make way for a new list.
---@param record Record
---@return boolean
local function reuse_list(record)
  for _, entity in ipairs(record.result) do
    if not world:alive(entity) then
      despawn_each(record.result)
      return false
    end
  end
  return true
end

---@param scene quoin.Scene
---@return boolean
local function is_loaded(scene)
  return (pcall(scene.info, scene))
end

---A load that was queued gave no scene, and is taken to be there still.
---@param scene quoin.Scene?
local function unload(scene)
  if scene and is_loaded(scene) then
    scene:unload()
  end
end

---@param record Record
---@return boolean
local function is_alive(record)
  return world:alive(record.result)
end

---@type Kind
local snapshot_kind = {
  identify = function(source, options)
    return fingerprint(source, type(options) == "table" and options.merge)
  end,
  reuse = function() return true end,
  remove = function(merged) despawn_each(merged or {}) end,
}

---By the name of the call.
---@type table<string, Kind>
return {
  spawn = {
    identify = identify_entity, keep = fingerprint_each, reuse = update_entity, remove = despawn,
  },
  spawn_prefab = {identify = fingerprint, reuse = is_alive, remove = despawn},
  clone = {identify = fingerprint, reuse = is_alive, remove = despawn},
  spawn_many = {
    identify = fingerprint,
    reuse = reuse_list,
    remove = despawn_each,
  },
  -- The watcher reloads a scene whose file has changed.
  load = {
    identify = fingerprint,
    reuse = function(record) return record.result == nil or is_loaded(record.result) end,
    remove = unload,
  },
  load_text = {
    identify = function(_, options) return fingerprint(options) end,
    reuse = function(record, text)
      local scene = record.result
      if scene and is_loaded(scene) then
        scene:reload_text(text)
        return true
      end
      return scene == nil
    end,
    remove = unload,
  },
  load_snapshot = snapshot_kind,
  load_bytes = snapshot_kind,
}
