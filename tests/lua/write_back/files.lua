-- Whole files, and a world as text that does not depend on handles.
local files = {}

function files.write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
end

function files.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

local function spell(value, places, shape)
  if type(value) ~= "table" then
    return shape == "entity" and (places[value] or "none") or tostring(value)
  end
  local parts = {}
  for key, item in pairs(value) do
    local spelt = spell(item, places, (key == "who" or key == "stops") and "entity" or shape)
    if spelt ~= "none" then
      parts[#parts + 1] = key .. "=" .. spelt
    end
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

function files.children(w, parent)
  return w:sources(parent, "ChildOf")
end

-- An entity is known by its place below `tops`. The fields `who` and `stops` hold references.
function files.dump(w, tops, outsiders)
  local places, order = {}, {}
  local function visit(list, prefix)
    for i, entity in ipairs(list) do
      places[entity] = prefix .. i
      order[#order + 1] = entity
      visit(files.children(w, entity), prefix .. i .. ".")
    end
  end
  visit(tops, "")
  for name, entity in pairs(outsiders) do
    places[entity] = name
  end
  local lines = {}
  for _, entity in ipairs(order) do
    local parts = {}
    for _, name in ipairs(w:components_of(entity)) do
      if name == "Likes" or name == "Follows" or name == "Near" then
        local links = {}
        for _, target in ipairs(w:targets(entity, name)) do
          links[#links + 1] = places[target] .. spell(w:link_data(entity, name, target), places)
        end
        if name == "Near" then
          table.sort(links)
        end
        parts[#parts + 1] = name .. "[" .. table.concat(links, " ") .. "]"
      elseif name ~= "ChildOf" then
        parts[#parts + 1] = name .. spell(w:get(entity, name), places)
      end
    end
    table.sort(parts)
    lines[#lines + 1] = places[entity] .. " " .. table.concat(parts, " ")
  end
  return table.concat(lines, "\n") .. "\n" .. spell(w:resource("Health"), places)
end

return files
