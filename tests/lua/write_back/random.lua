-- Random edits of scenes in random styles. A fresh load of the saved files must equal the world, a
-- save with no edit must change no byte, and a reload after a save must apply nothing. Undoing
-- every edit must give the first world back.
local quoin = require "quoin"
local files = require "write_back.files"
local styles = require "write_back.styles"

local function open(w, path, hosted)
  local game = {w = w, player = w:spawn{Name = "player"}, host = hosted and w:spawn() or nil}
  game.scene = w:load(path, {under = game.host, bind = {player = game.player}})
  return game
end

local function tops(game)
  local w = game.w
  if game.host then
    return files.children(w, game.host)
  end
  local list = {}
  local query <close> = w:query("Entity, Id !ChildOf")
  for entity in query:each() do
    list[#list + 1] = entity
  end
  table.sort(list, function(a, b) return w:get(a, "Id").n < w:get(b, "Id").n end)
  return list
end

local function dump(game)
  return files.dump(game.w, tops(game), {player = game.player})
end

-- Nested files give their entities no Id.
local function list_entities(game)
  local all, own = {}, {}
  local function visit(list)
    for _, entity in ipairs(list) do
      all[#all + 1] = entity
      own[#own + 1] = game.w:has(entity, "Id") and entity or nil
      visit(files.children(game.w, entity))
    end
  end
  visit(tops(game))
  return all, own
end

local function is_below(w, entity, ancestor)
  while entity and entity ~= ancestor do
    entity = w:target(entity, "ChildOf")
  end
  return entity ~= nil
end

-- Returns whether the edit may take a comment with it. `bold` allows what overrides cannot express.
local function edit(game, pick, bold)
  local w = game.w
  local all, own = list_entities(game)
  if #own == 0 then
    return false
  end
  local function any() return pick(8) == 1 and game.player or all[pick(#all)] end
  local function text() return styles.texts[pick(#styles.texts)] end
  local function size() return {x = pick(3), y = pick(3)} end
  local function change(list, item)
    local position = pick(#list + 1)
    if position <= #list and pick(2) == 1 then
      table.remove(list, position)
    else
      table.insert(list, position, item)
    end
    return list
  end
  local entity = all[pick(#all)]
  local free = bold and entity or own[pick(#own)]
  local function place(child, parent)
    w:unlink_all(child, "ChildOf")
    if parent then
      local siblings, fixed = files.children(w, parent), 0
      for i, sibling in ipairs(siblings) do
        fixed = w:has(sibling, "Id") and fixed or i
      end
      table.insert(siblings, fixed + pick(#siblings + 1 - fixed), child)
      w:replace(parent, "ChildOf", siblings)
    end
  end
  local edits = {
    function()
      local health = w:get(entity, "Health") or {}
      health[pick(2) == 1 and "hp" or "max"] = pick(50)
      w:set(entity, "Health", health)
    end,
    function() w:set(entity, "Label", {text = text()}) end,
    function() w:set(entity, "Target", {who = pick(4) > 1 and any() or nil}) return true end,
    function() w:set(entity, "Name", {value = pick(2) == 1 and text() or "e" .. pick(6)}) end,
    function() w:remove(entity, "Name") end,
    function() w:add(entity, "Boss") end,
    function() w:remove(entity, "Boss") return true end,
    function() w:set_resource("Health", {hp = pick(9), max = pick(9)}) end,
    function()
      w:remove(free, ({"Health", "Label", "Box", "Route", "Target"})[pick(5)])
      return true
    end,
    function()
      local box = w:get(entity, "Box") or {tags = {}, parts = {}}
      local field = ({"size", "tags", "parts"})[pick(3)]
      box[field] = field == "size" and size() or change(box[field], field == "tags" and text()
          or size())
      w:set(entity, "Box", box)
      return true
    end,
    function()
      local stops = {}
      for _, stop in ipairs((w:get(entity, "Route") or {stops = {}}).stops) do
        stops[#stops + 1] = stop
      end
      w:set(entity, "Route", {stops = change(stops, any())})
      return true
    end,
    function() w:link(entity, "Likes", any(), {much = pick(3), why = text()}) return true end,
    function() w:link(entity, "Follows", any()) end,
    function()
      local other = all[pick(#all)]
      if other ~= entity then
        w:link(entity, "Near", other, {far = pick(3)})
      end
      return true
    end,
    function()
      local relation = ({"Likes", "Follows", "Near"})[pick(3)]
      local target = w:target(entity, relation)
      if target then
        local data = w:link_data(entity, relation, target)
        w:unlink(entity, relation, target)
        if relation == "Likes" and pick(2) == 1 then
          w:link(entity, relation, target, data)
        end
      end
      return true
    end,
    function()
      local parent = pick(4) > 1 and entity or game.host
      if not (parent and is_below(w, parent, free)) and (parent or w:has(free, "Id")) then
        -- A ChildOf key or an emptied `children` goes with its comment.
        place(free, parent)
      end
      return true
    end,
    function() place(free, w:target(free, "ChildOf")) return true end,
    function()
      if pick(2) == 1 then
        w:despawn(free)
      end
      return true
    end,
    function()
      game.next_id = game.next_id + 2
      local added = w:spawn{Id = {game.next_id}, Health = {pick(9), 9}, Target = {any()}}
      if pick(4) > 1 then
        w:set(added, "Name", {value = pick(2) == 1 and text() or "e" .. pick(6)})
      end
      place(added, pick(2) == 1 and entity or game.host)
      if pick(2) == 1 then
        local part = w:spawn{Id = {game.next_id + 1}, Name = "part", Boss = {}}
        place(part, added)
        -- A later edit may move it out from under the other.
        game.scene:adopt(part)
      end
      game.scene:adopt(added)
    end,
  }
  return edits[pick(#edits)]() or false
end

local function read_all(paths)
  local texts = {}
  for i, path in ipairs(paths) do
    texts[i] = files.read(path)
  end
  return table.concat(texts, "\0\0\0")
end

local function check_comments(edit_)
  for note in edit_.before:gmatch("note%d+%.") do
    assert(edit_.after:find(note, 1, true), "the comment is gone: " .. note)
  end
end

local function check_fresh_load(game, path)
  local w <close> = quoin.world()
  local expected, found = dump(game), dump(open(w, path, game.host ~= nil))
  assert(expected == found, "the world has\n" .. expected .. "\nbut the files give\n" .. found)
end

-- What the format cannot say, and only a bold edit asks for.
local function is_refusal(message)
  for _, part in ipairs{"cannot be moved out", "which is outside it", "in this order",
                        "another use of the nested file", "an override cannot"} do
    if message:find(part, 1, true) then
      return true
    end
  end
  return false
end

-- Someone else saves an edit first. Returns whether the two could be merged.
local function play_merge(game, pick, paths)
  local w <close> = quoin.world()
  local other = open(w, paths[1], game.host ~= nil)
  game.has_outside_edits = true
  other.next_id = game.next_id + 2
  edit(game, pick, false)
  edit(other, pick, false)
  game.next_id = other.next_id
  game.shown = other.scene:preview()
  other.scene:save()
  local before = read_all(paths)
  local ok, message = pcall(game.scene.preview, game.scene)
  if not ok then
    assert(message:find("the file") and message:find("the world") or message:find("below itself")
           or message:find("is not in the scene"), message)
    assert(not pcall(game.scene.save, game.scene) and read_all(paths) == before)
    return false
  end
  table.move(message, 1, #message, #game.shown + 1, game.shown)
  game.scene:save()
  assert(#message == 0 or #game.scene:reload() == 0)
  game.scene:reload()
  check_fresh_load(game, paths[1])
  return true
end

-- Returns whether the save went through.
local function play_round(game, pick, paths, encoders)
  local scene, before = game.scene, read_all(paths)
  scene:save()
  assert(read_all(paths) == before and #scene:changes() == 0)
  if pick(5) == 1 then
    return play_merge(game, pick, paths)
  end
  local bold, lossy = pick(4) == 1, false
  for _ = 1, pick(2) == 1 and 1 or pick(8) do
    game.w:history():record("edit", function() lossy = edit(game, pick, bold) or lossy end)
  end
  local options = {nested = bold and pick(4) > 1}
  game.shown = {}
  game.has_outside_edits = game.has_outside_edits or options.nested
  local ok, shown = pcall(scene.preview, scene, options)
  assert(read_all(paths) == before)
  if not ok then
    -- An earlier round may have put entities with an Id into the nested file.
    assert((bold or game.has_outside_edits) and is_refusal(shown), shown)
    assert(not pcall(scene.save, scene, options) and read_all(paths) == before)
    return false
  end
  game.shown = shown
  local edited = dump(game)
  if pick(4) == 1 then
    -- A part first, and then the rest.
    local all = list_entities(game)
    local part = pick(2) == 1 and {entities = {all[pick(#all + 1)]}}
        or {deny_components = {"Health"}}
    part.nested = options.nested
    shown = pcall(scene.save, scene, part) and {} or shown
  end
  if not pcall(scene.save, scene, options) and options.nested then
    return false
  end
  assert(options.nested or dump(game) == edited, "the save has changed the world")
  for _, each in ipairs(shown) do
    local encode = encoders[each.path]
    assert(files.read(each.path) == encode(each.after:gsub("\r\n?", "\n")), "not as previewed")
    if not lossy then
      check_comments(each)
    end
  end
  assert(#scene:changes() == 0, "changes are left")
  assert(#scene:reload() == 0)
  check_fresh_load(game, paths[1])
  -- This reload must compare all that the files say.
  assert(#scene:reload{bind = {player = game.player}} == 0, "the record is not the files'")
  return true
end

-- Undoing goes back across the saves, and the next save takes the files along.
local function undo_all(game, first, path)
  local history = game.w:history()
  for _ = 1, history:info().done do
    history:undo()
  end
  assert(dump(game) == first, "the undoing gives\n" .. dump(game) .. "\nbut there was\n" .. first)
  game.shown = game.scene:preview()
  game.scene:save()
  check_fresh_load(game, path)
end

local function play(seed, world)
  local state = seed
  local function pick(count)
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 33) % count + 1
  end
  local paths, encoders = {}, {}
  for i, name in ipairs{"level", "part"} do
    paths[i] = name .. (pick(4) == 1 and ".json" or ".yaml")
  end
  for i, prefix in ipairs{"e", "p"} do
    local scene = styles.invent(pick, prefix, 2 + pick(i == 1 and 6 or 2), paths[i + 1])
    local bytes, encode = styles.spell(pick, scene, paths[i]:find("json") ~= nil)
    files.write(paths[i], bytes)
    encoders[paths[i]] = encode
  end
  local game = open(world, paths[1], pick(3) > 1)
  game.next_id = 100
  local saves, first = 0, dump(game)
  local ok, message = pcall(function()
    while saves < 5 and play_round(game, pick, paths, encoders) do
      saves = saves + 1
    end
    if not game.has_outside_edits then
      undo_all(game, first, paths[1])
    end
  end)
  if not ok then
    local diffs = {}
    for i, each in ipairs(game.shown or {}) do
      diffs[i] = each.diff
    end
    error(("seed %d, save %d: %s\n%s"):format(seed, saves + 1, message, table.concat(diffs)), 0)
  end
  return saves
end

-- Returns how many saves went through.
return function(first_seed, last_seed)
  local saves = 0
  for seed = first_seed, last_seed do
    local world <close> = quoin.world()
    saves = saves + play(seed, world)
  end
  return saves
end
