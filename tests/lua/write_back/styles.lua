-- Random scenes, spelt in random styles.
local styles = {}

-- A node is a text, {word = ...}, {items...}, or {map = true, {key, value}...}.
local function word(value) return {word = tostring(value)} end
local function map(pairs_) pairs_.map = true return pairs_ end

styles.texts = {"plain", "two words", "", "it's", 'say "hi"', "a: b", "# no", "null", "12", "é😀",
                "line\nbreak", "[x], {y}", "@me", "a/b", " pad ", "<<"}

local function types()
  return {"types", map{
    {"Id", map{{"n", "i32"}}},
    {"Health", map{{"hp", "f32"}, {"max", map{{"type", "i32"}, {"default", word(100)}}}}},
    {"Label", map{{"text", "string"}}},
    {"Target", map{{"who", "entity"}}},
    {"Route", map{{"stops", {"entity"}}}},
    {"Size", map{{"x", "i32"}, {"y", "i32"}}},
    {"Box", map{{"size", "Size"}, {"tags", {"string"}}, {"parts", {"Size"}}}},
    {"Boss", map{}},
  }}, {"relations", map{
    {"Likes", map{{"many", word(true)}, {"fields", map{{"much", "i32"}, {"why", "string"}}}}},
    {"Follows", map{}},
    {"Near", map{{"many", word(true)}, {"symmetric", word(true)}, {"fields", map{{"far", "i32"}}}}},
  }}
end

local function add_components(pick, body, references)
  local function number() return word(pick(9)) end
  local function reference() return references[pick(#references)] end
  local function size()
    return pick(2) == 1 and {number(), number()} or map{{"y", number()}}
  end
  local function text() return styles.texts[pick(#styles.texts)] end
  local forms = {
    Health = function()
      return ({map{{"hp", number()}, {"max", number()}}, map{{"max", number()}}, {number()},
               {number(), number()}, word "null", map{}})[pick(6)]
    end,
    Label = function() return pick(2) == 1 and text() or map{{"text", text()}} end,
    Target = function() return pick(2) == 1 and reference() or map{{"who", reference()}} end,
    Route = function()
      local stops = {reference(), reference(), reference()}
      return pick(2) == 1 and stops or map{{"stops", stops}}
    end,
    Box = function()
      return map{{"size", size()}, {"tags", {text(), text()}}, {"parts", {size(), size()}}}
    end,
    Boss = function() return ({word "null", word(true), map{}})[pick(3)] end,
    Follows = reference,
    Likes = function()
      local first = pick(#references)
      local second = references[first % #references + 1]
      local link = map{{"to", references[first]}, {"much", number()}}
      return ({references[first], link, {link, second}, {second, link}})[pick(4)]
    end,
  }
  for _, name in ipairs{"Health", "Label", "Target", "Route", "Box", "Boss", "Follows", "Likes"} do
    if pick(3) == 1 then
      body[#body + 1] = {name, forms[name]()}
    end
  end
end

-- `nested` is the name of a file to use, with its entities p1 and p2, or nil.
function styles.invent(pick, prefix, count, nested)
  local entities, bodies, paths, references = map{}, {}, {}, {}
  for i = 1, count do
    local key, body = prefix .. i, map{}
    local parent = i > 2 and pick(3) > 1 and pick(i - 1) or nil
    bodies[i], paths[i] = body, key
    if prefix == "e" then
      body[1] = {"Id", word(i)}
    end
    if pick(5) == 1 then
      body[#body + 1] = {"id", "label" .. i}
    end
    if pick(8) == 1 then
      body[#body + 1] = {"Name", "called " .. i}
    end
    if parent and pick(4) == 1 then
      body[#body + 1] = {"ChildOf", paths[parent]}
      parent = nil
    end
    local list = entities
    if parent then
      bodies[parent].children = bodies[parent].children or map{}
      list, paths[i] = bodies[parent].children, paths[parent] .. "/" .. key
    end
    list[#list + 1] = {key, body}
    references[i] = pick(2) == 1 and key or paths[i]
  end
  if prefix == "e" then
    references[#references + 1] = "@player"
  end
  for i, body in ipairs(bodies) do
    add_components(pick, body, references)
    if i > 1 and pick(4) == 1 then
      body[#body + 1] = {"Near", {references[pick(i - 1)]}}
    end
    if nested and i <= 2 and pick(3) > 1 then
      body[#body + 1] = {"from", nested}
      if pick(2) == 1 then
        local override = map{}
        add_components(pick, override, references)
        body.children = body.children or map{}
        table.insert(body.children, pick(#body.children + 1), {"p1", override})
      end
    end
    if body.children then
      table.insert(body, pick(4) == 1 and 1 or #body + 1, {"children", body.children})
    end
  end
  local scene = map{types()}
  table.insert(scene, pick(3), {"entities", entities})
  if prefix == "e" then
    scene[#scene + 1] = {"resources", map{{"Health", map{{"hp", word(1)}}}}}
  end
  return scene
end

local function quote(text)
  return '"' .. text:gsub('["\\]', "\\%0"):gsub("\n", "\\n") .. '"'
end

local function spell_scalar(style, node)
  if type(node) == "table" then
    return node.word
  elseif style.json then
    return quote(node)
  elseif node:match("^%a[%w/]*$") and node ~= "null" and style.pick(5) > 1 then
    return node
  elseif not node:find("\n") and style.pick(2) == 1 then
    return "'" .. node:gsub("'", "''") .. "'"
  end
  return quote(node)
end

local function is_scalar(node) return type(node) == "string" or node.word ~= nil end

local function comment(style)
  if style.json or style.pick(style.chatty) > 1 then
    return ""
  end
  style.comments = style.comments + 1
  return " # note" .. style.comments .. "."
end

-- Some components are anchors, and others aliases of those, or maps that merge them.
local function share(style, key, value)
  local known = style.anchors[key]
  if not style.shares or not ({Health = 1, Box = 1, Route = 1, Label = 1})[key]
      or not style.inside then
    return "", value
  elseif known and style.pick(3) > 1 then
    local alias = word("*" .. known.name)
    local merges = known.is_map and key == "Health" and style.pick(2) == 1
    return "", merges and map{{word "<<", alias}, {"hp", word(7)}} or alias
  end
  local name = key:lower() .. style.pick(2)
  style.anchors[key] = {name = name, is_map = type(value) == "table" and value.map}
  return "&" .. name .. " ", value
end

local function enter(style, key)
  if key == "entities" or key == "types" or key == "relations" or key == "resources" then
    style.inside = key == "entities"
  end
end

local function spell_flow(style, node, indent, lines)
  if is_scalar(node) then
    return spell_scalar(style, node)
  end
  local inner = indent .. style.step
  local text = node.map and "{" or "["
  for i, entry in ipairs(node) do
    if lines > 0 then
      text = text .. "\n" .. inner
    elseif i > 1 or style.padded then
      text = text .. style.space
    end
    local value = entry
    if node.map then
      enter(style, entry[1])
      local anchor
      anchor, value = share(style, entry[1], entry[2])
      text = text .. spell_scalar(style, entry[1]) .. ":" .. style.space .. anchor
    end
    text = text .. spell_flow(style, value, inner, lines - 1)
    text = text .. ((i < #node or style.last_comma) and "," or "") .. (lines > 0
        and comment(style) or "")
  end
  if #node > 0 then
    text = text .. (lines > 0 and "\n" .. indent or style.padded and style.space or "")
  end
  return text .. (node.map and "}" or "]")
end

local spell_block

-- What follows a colon or a dash.
local function spell_value(style, anchor, value, indent, depth)
  if type(value) == "string" and value:match("^%a[%a ]*\n?%a+$") and style.pick(4) == 1 then
    local inner = "\n" .. indent .. style.step
    return " " .. anchor .. "|-" .. inner .. value:gsub("\n", inner)
  elseif type(value) == "table" and value.word == "null" and anchor == ""
      and style.pick(2) == 1 then
    return comment(style)
  elseif is_scalar(value) or #value == 0 or depth >= style.depth + style.pick(2) then
    local lines = style.pick(6) == 1 and 1 or 0
    return " " .. anchor .. spell_flow(style, value, indent, lines) .. comment(style)
  end
  local inner = (not value.map and style.flush_dashes) and indent or indent .. style.step
  return (" " .. anchor):gsub(" $", "") .. comment(style) .. spell_block(style, value, inner,
      depth + 1)
end

function spell_block(style, node, indent, depth)
  local text = ""
  for i, entry in ipairs(node) do
    if i > 1 and style.pick(style.airy) == 1 then
      text = text .. "\n"
    end
    local above = comment(style)
    text = text .. (above ~= "" and "\n" .. indent .. above:sub(2) or "") .. "\n" .. indent
    if node.map then
      enter(style, entry[1])
      local anchor, value = share(style, entry[1], entry[2])
      text = text .. spell_scalar(style, entry[1]) .. ":" .. spell_value(style, anchor, value,
          indent, depth)
    elseif type(entry) == "table" and entry.map and #entry > 0 and style.pick(2) == 1 then
      text = text .. "- " .. spell_block(style, entry, indent .. "  ", depth + 1):match("^%s*(.*)$")
    else
      text = text .. "-" .. spell_value(style, "", entry, indent .. " ", depth)
    end
  end
  return text
end

local function utf16(text, format)
  local units = {}
  for _, code in utf8.codes(text) do
    if code > 0xFFFF then
      units[#units + 1] = format:pack(0xD800 + ((code - 0x10000) >> 10))
      code = 0xDC00 + (code & 0x3FF)
    end
    units[#units + 1] = format:pack(code)
  end
  return table.concat(units)
end

-- Gives the bytes, and the function that turned a text with line feeds into them.
function styles.spell(pick, scene, json)
  local style = {
    pick = pick, json = json, comments = 0, anchors = {},
    step = ({"  ", "    ", "   "})[pick(3)], chatty = ({2, 6, 1000})[pick(3)],
    airy = ({1, 5, 1000})[pick(3)], depth = ({1, 2, 3, 20})[pick(4)], padded = pick(4) == 1,
    flush_dashes = pick(2) == 1, shares = not json and pick(2) == 1,
    space = json and pick(4) == 1 and "" or " ", last_comma = not json and pick(6) == 1,
  }
  local text
  if json or pick(8) == 1 then
    text = spell_flow(style, scene, "", ({0, 3, 20})[pick(3)])
  else
    text = ({"", "---\n", "# note0.\n\n"})[pick(3)] .. spell_block(style, scene, "", 0):sub(2)
  end
  local line_end, encoding = ({"\n", "\n", "\r\n", "\r"})[pick(4)], pick(10)
  if not text:find("\n") then
    text = text .. "\n"
  end
  local function encode(plain)
    plain = (encoding <= 3 and "\u{FEFF}" or "") .. plain:gsub("\n", line_end)
    local format = ({"<I2", ">I2", false, "<I2"})[encoding]
    return format and utf16(plain, format) or plain
  end
  return encode(text .. (pick(4) > 1 and "\n" or "")), encode
end

return styles
