-- Performs the model's operations, whose kinds are named here in the order of operation_kind.
local drive = {}

local function first(list, count)
  return table.move(list, 1, count, 1, {})
end

-- The values of stage_make_value, each in another of the forms that a script may use.
local makers = {
  Point = function(number) return {number, 1 + number / 2} end,
  Story = function(number)
    local title = number ~= 0 and "story " .. number or ""
    return {title = title, lines = first({title, "", "the end"}, number % 4)}
  end,
  Pointer = function(number, reference)
    local who = reference ~= 0 and reference
    return {target = who or nil, others = first({who, false, who}, number % 4)}
  end,
  Tracked = function(number) return {number = number} end,
  Engine = function(number) return number & 255 end,
  Vehicle = function(number) return {number, 0, 0, 0, 2 * number} end,
  Scratch = function(number) return {number} end,
  Name = function(number) return ({"", "a", "ab", "c/d", "e\\f"})[number % 5 + 1] end,
}

local function value(op, name, index)
  local make, sample = makers[name], op.samples[index or 1]
  if op.has_value and make then
    return make(table.unpack(sample))
  end
  return op.has_value or nil
end

local function write(op, view, name)
  local made = makers[name](op.samples[1][1])
  if name == "Name" then
    view.value = made
  else
    view.x, view.y = table.unpack(made)
  end
end

local function loop_over(w, fetch)
  return w:query(fetch .. ", allow(Disabled) allow(IsResource) allow(Point)"):each()
end

local function options(op)
  return {added = op.added, removed = op.removed, despawn_dropped = op.despawn_dropped}
end

local function spawn(w, op, in_bulk)
  local made, arrays = {}, {}
  for i = 1, #op.actors do
    local components = {}
    for _, name in ipairs(op.components) do
      components[name] = value(op, name, i) or true
      arrays[name] = arrays[name] or {}
      arrays[name][i] = components[name]
    end
    made[i] = not in_bulk and w:spawn(components)
  end
  return in_bulk and w:spawn_many(#made, arrays) or made
end

local function despawn(w, op, in_bulk)
  for _, doomed in ipairs(in_bulk and {op.actors} or op.actors) do w:despawn(doomed) end
end

local function write_fields(w, op)
  local made = makers[op.component](op.samples[1][1])
  if op.component == "Name" then
    w:field("Name.value")[op.actor] = made
    return
  end
  w:field("Point.x")[op.actor] = made[1]
  w:query("mut Point, allow(Disabled) allow(IsResource) allow(Point)"):map("Point.y", function(e)
    if e == op.actor then return made[2] end
  end)
end

local function write_component(w, op)
  if w:get(op.actor, op.component) and op.samples[1][1] % 2 == 0 then
    return write_fields(w, op)
  end
  for e, view in loop_over(w, "mut " .. op.component) do
    if e == op.actor then write(op, view, op.component) end
  end
end

local function write_resource(w, op)
  for _, view in w:query("mut res " .. op.component):each() do write(op, view, op.component) end
end

local function write_link(w, op)
  w:link_data(op.actor, op.relation, op.target)
  for e, links in loop_over(w, "mut " .. op.relation) do
    for _, link in ipairs(type(links) == "table" and links or {links}) do
      if e == op.actor and link.to == op.target then write(op, link, op.data) end
    end
  end
end

local function sort(w, op)
  local function key(e)
    return op.sort_key((w:get(e, "Point") or {x = 0}).x)
  end
  w:sort_sources(op.target, op.relation, function(a, b) return key(a) < key(b) end)
end

local kinds = {
  spawn,
  despawn,
  function(w, op) w:clear(op.actor) end,
  function(w, op) w:set(op.actor, op.component, value(op, op.component)) end,
  function(w, op) w:add(op.actor, op.component) end,
  function(w, op) w:remove(op.actor, op.component) end,
  write_component,
  function(w, op) w:set_resource(op.component, value(op, op.component)) end,
  function(w, op) w:remove_resource(op.component) end,
  write_resource,
  function(w, op) w:link(op.actor, op.relation, op.target, value(op, op.data)) end,
  function(w, op) w:unlink(op.actor, op.relation, op.target) end,
  function(w, op) w:unlink_all(op.actor, op.relation) end,
  write_link,
  function(w, op) w:replace(op.target, op.relation, op.actors, options(op)) end,
  function(w, op)
    w:splice(op.target, op.relation, op.first + 1, op.length, op.actors, options(op))
  end,
  sort,
  function(w, op) return {w:clone(op.actor)} end,
  function(w, op) w:enable(op.actor, false) end,
  function(w, op) w:enable(op.actor, true) end,
  function(w, op) w:toggle(op.actor, op.component, op.has_value) end,
  function(w) w:despawn_all() end,
}

-- Each gives the handles that it made.
function drive.singly(w, op)
  return kinds[op.kind + 1](w, op, false)
end

function drive.in_bulk(w, op)
  return kinds[op.kind + 1](w, op, true)
end

-- A query of an optional resource alone has one row in any world.
function drive.in_a_loop(w, op)
  local made
  for _ in w:query("?res Marker"):each() do made = drive.singly(w, op) end
  return made
end

return drive
