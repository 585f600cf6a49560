-- The rules. Save this file, the mod or a prefab, and the server runs it again: the module at the
-- end replaces the old one. All state is in the world, so it outlasts that, and is in a saved game.
---@type quoin.World
local w = world

local WAVE_SIZE = 450 -- times the wave's number
local WAVE_SECONDS = 30
local HATCH_SECONDS = 8
local ITEM_SECONDS = 25
local MOST_LEVEL = 3
local ITEMS = {
  {name = "spread", colour = 0x5ce1ff},
  {name = "rapid", colour = 0xffe14d},
  {name = "pierce", colour = 0xff8af0},
  {name = "mend", colour = 0x6dff8a},
}
local COLOURS = {0x4fd8ff, 0x7dff8a, 0xfff06a, 0xffffff, 0xff9d5c, 0x8f9dff, 0x5cffd9, 0xffb3d9}

local folder = ...
local grub = w:prefab(folder .. "/prefabs/grub.yaml")
local wasp = w:prefab(folder .. "/prefabs/wasp.yaml")
local brute = w:prefab(folder .. "/prefabs/brute.yaml")
local mod <close> = assert(io.open(folder .. "/hearth.lua"))
local dice = w:random("rules")
local points, most = w:field("Health.points"), w:field("Health.max")
local barrels, power, reload = w:field("Gun.barrels"), w:field("Gun.power"), w:field("Gun.reload")

---@param text string
local function announce(text)
  w:set_resource("Notice", {text = text, seconds = 2.5})
end

---@param a {x: number, y: number}
---@param b {x: number, y: number}
---@param reach number
---@return boolean
local function near(a, b, reach)
  return (a.x - b.x) ^ 2 + (a.y - b.y) ^ 2 < reach ^ 2
end

---@param centre {x: number, y: number}
---@param radius number
---@return number[]
local function around(centre, radius)
  local angle = dice:float() * 2 * math.pi
  return {centre.x + math.cos(angle) * radius, centre.y + math.sin(angle) * radius}
end

---@param newcomers quoin.Query
---@param hearths quoin.Query
local function welcome(newcomers, hearths)
  for player, state in newcomers:each() do
    local hearth = hearths:first()
    state.speed = 210
    w:set(player, "Position", around(hearth and w:get(hearth, "Position") or {x = 0, y = 0}, 90))
    w:set(player, "Body", {13, COLOURS[state.seat + 1]})
    w:set(player, "Health", {100, 100})
    w:add(player, "Gun")
  end
end

---@param nests quoin.Query
---@param enemies quoin.Query
---@param dt number
local function hatch(nests, enemies, dt)
  local match, alive, places = w:resource("Match"), enemies:count(), nests:entities()
  ---@cast match table
  match.clock = math.min(match.clock, alive + match.unhatched == 0 and 3 or math.huge) - dt
  if match.clock <= 0 then
    match.wave, match.clock = match.wave + 1, WAVE_SECONDS
    match.unhatched = WAVE_SIZE * match.wave
    announce("Wave " .. match.wave)
  end
  local due = math.ceil(WAVE_SIZE * match.wave * dt / HATCH_SECONDS)
  for _ = 1, #places > 0 and math.min(due, match.unhatched, match.limit - alive) or 0 do
    local luck = dice:float() * 100
    local kind = luck < 0.25 * (match.wave - 1) and brute
      or luck > 100 - match.wave and wasp or grub
    local nest = w:get(dice:pick(places), "Position") --[[@as table]]
    kind:spawn{Position = around(nest, dice:int(30, 100)), DuringPhase = "fight"}
    match.unhatched = match.unhatched - 1
  end
  w:set_resource("Match", match)
end

---@param slain quoin.Query
local function reward(slain)
  for enemy, at, health, match in slain:each() do
    match.score = match.score + math.ceil(health.max)
    if dice:chance(health.max / (30 + 20 * match.wave + 6 * match.wave ^ 2)) then
      local item = dice:pick(ITEMS)
      w:spawn{Position = {at.x, at.y}, Body = {11, item.colour}, Item = {item.name, 1, 12}}
    end
    w:despawn(enemy)
  end
end

-- Works out what a player should hold, and leaves it to one `replace` to make that so: a stack
-- that stays keeps its entity, and only the difference is sent.
---@param player quoin.Entity
---@param found quoin.Entity[]
---@return table<string, integer> levels
local function reconcile(player, found)
  local held, stacks, levels = {}, {}, {}
  for _, entity in ipairs(w:sources(player, "HeldBy")) do
    local item = w:get(entity, "Item") --[[@as table]]
    if item.seconds > 0 then
      table.insert(held, entity)
      stacks[item.name], levels[item.name] = entity, item.level
    end
  end
  for _, entity in ipairs(found) do
    local name = w:get(entity, "Item").name
    if stacks[name] then
      w:despawn(entity)
    else
      w:remove(entity, "Position")
      table.insert(held, entity)
      stacks[name] = entity
    end
    levels[name] = math.min((levels[name] or 0) + 1, MOST_LEVEL)
    w:set(stacks[name], "Item", {name, levels[name], ITEM_SECONDS})
  end
  table.sort(held, function(a, b)
    local first, second = w:get(a, "Item").name, w:get(b, "Item").name
    return levels[first] > levels[second] or levels[first] == levels[second] and first < second
  end)
  w:replace(player, "HeldBy", held, {despawn_dropped = true})
  return levels
end

---@param players quoin.Query
---@param lying quoin.Query
---@param dt number
local function equip(players, lying, dt)
  for _, player in ipairs(players:entities()) do
    local found, at = {}, w:get(player, "Position") --[[@as table]]
    for item, place in lying:each() do
      if points[player] > 0 and near(at, place, 36) then
        table.insert(found, item)
      end
    end
    local levels = reconcile(player, found)
    barrels[player] = 1 + 2 * (levels.spread or 0)
    power[player] = 3 + 2 * (levels.pierce or 0)
    reload[player] = 3 - (levels.rapid or 0)
    if points[player] > 0 then
      points[player] = math.min(points[player] + (2 + 8 * (levels.mend or 0)) * dt, most[player])
    end
  end
end

---@param fallen quoin.Query
---@param standing quoin.Query
local function revive(fallen, standing)
  for player, health, at in fallen:each() do
    for _, friend in standing:each() do
      if near(at, friend, 50) then
        w:set(player, "Health", {health.max / 2, health.max})
      end
    end
  end
end

---@param cold quoin.Query
---@param standing quoin.Query
local function judge(cold, standing)
  if cold:first() or not standing:first() then
    local match = w:resource("Match") --[[@as table]]
    announce(("Overrun in wave %d, with %d points"):format(match.wave, match.score))
    w:set_resource("Match", {limit = match.limit})
    w:set_state("Phase", "overrun")
  end
end

---@param items quoin.Query
---@param notice quoin.Query
---@param dt number
local function age(items, notice, dt)
  items:update(".seconds -= dt", {dt = dt})
  notice:update(".seconds = max(.seconds - dt, 0)", {dt = dt})
end

w:state("Phase", {"fight", "overrun"})
w:module("rules", function()
  w:system("welcome", {"mut Player, !Body", "Position, Hearth"}, welcome)
  w:system_set("siege", {fixed = 0.1, during = "Phase.fight", when = "Player"})
  w:system("hatch", {"Position, Nest", "Enemy"}, hatch, {set = "siege"})
  w:system("judge", {"Hearth Health.points <= 0", "Player Health.points > 0"}, judge,
    {set = "siege"})
  w:system("rally", "mut Health, Hearth | Player", function(defenders)
    defenders:update(".points = .max")
    w:set_state("Phase", "fight")
  end, {during = "Phase.overrun", every = 3})
  w:system("reward", "Position Health mut res Match, Enemy Health.points <= 0", reward)
  w:system("equip", {"Player Gun", "Position, Item"}, equip)
  w:system("revive", {"Health Position, Player Health.points <= 0",
    "Position, Player Health.points > 0"}, revive)
  w:system("age", {"mut Item, Position | HeldBy{Player !Disabled}", "mut res Notice"}, age)
  w:system("fade", "Position Item.seconds <= 0", function(faded) faded:despawn() end)
  w:mod("hearth", mod:read("a"), {reads = {"Hearth", "Item"}, writes = {"Position", "Health"}})
end)
