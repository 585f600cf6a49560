-- Runs a script so that it can run again without doubling what it made.
--
-- Each call that makes something leaves a record: what it asked for, what it got, and its site,
-- which is the line of the script's top level that was running. When the next run asks for the
-- same at the same site, it gets what is already there. A site is known by its text, so that it
-- survives the edits around it. The records of a site that is gone can go to any other.

---@type quoin.World, function, table<string, Kind>, fun(thread: thread, script: function): integer?
local world, intercept, kinds, running_line = ...

-- A script may change any global.
local globals, ipairs, next, pcall, setmetatable, type = _G, ipairs, next, pcall, setmetatable, type
local pop, match, lines_of, running_thread = table.remove, string.match, io.lines, coroutine.running

local GONE, UNKNOWN = "gone", "unknown" -- sites that are no line

---@type table<string, Record[]>
local records_by_path = {}

---A line's site is its text, numbered among the lines that are like it.
---@param path string
---@return string[] by_line
---@return table<string, boolean> is_present
local function read_sites(path)
  local by_line, is_present, counts = {}, {[UNKNOWN] = true}, {}
  for line in lines_of(path) do
    local text = match(line, "%S.*") or ""
    counts[text] = (counts[text] or 0) + 1
    by_line[#by_line + 1] = counts[text] .. " " .. text
    is_present[by_line[#by_line]] = true
  end
  return by_line, is_present
end

---@param record Record
---@param site string
---@return string
local function key_of(record, site)
  return record.call .. " " .. record.request .. " " .. site
end

---Stacks of records by `key_of`, each with its earliest on top.
---@param records Record[]
---@param is_present table<string, boolean>
---@return table<string, Record[]>
local function index_records(records, is_present)
  local stacks = {}
  for i = #records, 1, -1 do
    local record = records[i]
    local key = key_of(record, is_present[record.site] and record.site or GONE)
    local stack = stacks[key] or {}
    stack[#stack + 1] = record
    stacks[key] = stack
  end
  return stacks
end

---Adds to `found` every value that the globals hold, in tables too.
---@param found table<any, boolean>
local function find_global_values(found)
  local unread = {globals}
  while #unread > 0 do
    for _, value in next, pop(unread) do
      if value == value and not found[value] then -- NaN cannot be a key
        found[value] = true
        if type(value) == "table" then
          unread[#unread + 1] = value
        end
      end
    end
  end
end

---One run of a script.
---@class Run
---@field waiting table<string, Record[]> The last run's records, as `index_records` gives them
---@field made Record[]
---@field is_settled table<Record, boolean> Those of them that it has reused, replaced or removed
---@field is_reached table<string, boolean> The sites that made a call
---@field is_held table<any, boolean> What the script has looked up, or keeps in a global

---@param run Run
---@param key string
---@return Record?
local function peek(run, key)
  local stack = run.waiting[key]
  while stack and run.is_settled[stack[#stack]] do
    pop(stack)
  end
  return stack and stack[#stack]
end

---A script may change a list of handles that it gets.
---@param result any
---@return any
local function copy_of(result)
  if type(result) ~= "table" then
    return result
  end
  local copy = {}
  for key, value in next, result do
    copy[key] = value
  end
  return copy
end

---Gives what the last run got for this call, if that is still there, and otherwise makes it.
---@param run Run
---@param record Record All but its result
---@param make function
---@param self any
---@param ... any
---@return any
local function reuse_or_make(run, record, make, self, ...)
  local kind = kinds[record.call]
  local old = nil
  if next(run.waiting) then
    old = peek(run, key_of(record, record.site)) or peek(run, key_of(record, GONE))
  end
  if old and kind.reuse(old, ...) then
    record.result, record.given = old.result, old.given
  else
    record.result = make(self, ...)
    record.given = kind.keep and kind.keep(...)
  end
  if old then
    run.is_settled[old] = true
  end
  run.is_reached[record.site] = true
  run.made[#run.made + 1] = record
  return copy_of(record.result)
end

---Removes what the script no longer asks for. But a script may skip a call on purpose, as in
---`level = level or world:load(...)`. So what a site made stays if that site made no call at all,
---or if the script still refers to it.
---@param run Run
---@param earlier Record[]
---@param is_present table<string, boolean>
local function remove_unwanted(run, earlier, is_present)
  if #earlier > 0 then
    find_global_values(run.is_held)
  end
  for _, record in ipairs(earlier) do
    local is_unwanted = run.is_reached[record.site]
    if not is_present[record.site] then
      -- Its line was deleted or edited. A script that has made no call at all guards them all.
      is_unwanted = #run.made > 0
    end
    if is_unwanted and not run.is_settled[record] and not run.is_held[record.result] then
      kinds[record.call].remove(record.result)
      run.is_settled[record] = true
    end
  end
end

---@param run Run
---@param earlier Record[]
---@return Record[]
local function records_after(run, earlier)
  local records = run.made
  for _, record in ipairs(earlier) do
    if not run.is_settled[record] then
      records[#records + 1] = record
    end
  end
  return records
end

---@param path string
---@param script function
---@param ... string Its arguments
return function(path, script, ...)
  local sites, is_present = read_sites(path)
  local thread = running_thread()
  local earlier = records_by_path[path] or {}
  ---@type Run
  local run = {
    waiting = index_records(earlier, is_present),
    made = {}, is_settled = {}, is_reached = {}, is_held = {},
  }

  ---@type Handler
  local function handle(name, origin, method, self, ...)
    local kind = kinds[name]
    -- Arguments that cannot be read are left to the call, which says what is wrong with them.
    local is_read, request = false, nil
    if kind and origin then
      is_read, request = pcall(kind.identify, origin, ...)
    elseif kind then
      is_read, request = pcall(kind.identify, ...)
    end
    if is_read then
      local site = sites[running_line(thread, script)] or UNKNOWN
      local record = {call = name, site = site, request = request}
      return reuse_or_make(run, record, method, self, ...)
    end
    local result = method(self, ...)
    if name == "lookup" and result then
      run.is_held[result] = true
    end
    return result
  end

  -- A run that fails half way removes nothing, and the next finds all that either has made.
  local _ <close> = setmetatable({}, {__close = function()
    records_by_path[path] = records_after(run, earlier)
  end})
  intercept(world, handle, script, ...)
  remove_unwanted(run, earlier, is_present)
end
