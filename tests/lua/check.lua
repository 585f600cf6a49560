-- What the scripts in this folder are written with. Each returns `check.cases`, whose functions are
-- given an empty world.
local check = {cases = {}}

function check.case(name, body)
  table.insert(check.cases, {name = name, body = body})
end

local function show(value)
  if type(value) == "string" then
    return ("%q"):format(value)
  elseif math.type(value) == "float" then
    return value ~= value and "nan" or ("%.17g as a float"):format(value)
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = show(key) .. " = " .. show(item)
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ", ") .. "}"
end

-- Tables compare by content, and an integer differs from a float.
function check.same(actual, expected)
  if show(actual) ~= show(expected) then
    error(("expected %s, but got %s"):format(show(expected), show(actual)), 2)
  end
end

-- The function must fail with a message that holds `part` and one of the function's own lines.
function check.fails(part, body)
  local ok, message = pcall(body)
  if ok then
    error("it did not fail", 2)
  end
  local source = debug.getinfo(body, "S")
  local file, line = message:match("^(.-):(%d+): ")
  line = tonumber(line)
  if not message:find(part, 1, true) or file ~= source.short_src or line < source.linedefined
      or line > source.lastlinedefined then
    error(("expected %q with its line, but got %q"):format(part, message), 2)
  end
  return message
end

-- Collects as often as Lua can, until the returned value is closed.
function check.collect_eagerly()
  collectgarbage("incremental", 1, 1000, 1)
  collectgarbage()
  return setmetatable({}, {__close = function() collectgarbage("incremental", 200, 100, 13) end})
end

return check
