local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local STEP = 1 / 64
local DECLARATION = {input = "Keys", set = "play", step = STEP, exact = true,
  interpolated = {"Place", {component = "Facing", angles = "yaw", teleport = 5}}}

local function set_up(w, endpoint)
  w:component("Place", "x: f32, y: f32")
  w:component("Facing", "yaw: f32")
  w:component("Keys", "push: i8, fire: bool")
  w:component("Shot", "luck: i32")
  endpoint:declare(DECLARATION)
  w:system("walk", "mut Place Keys", function(walkers)
    for e, place, keys in walkers:each() do
      place.x = place.x + keys.push
      if keys.fire then
        w:spawn{Shot = w:random("luck"):of_tick(e):int(1, 1000000), NetPredicted = {by = e}}
      end
    end
  end, {set = "play"})
end

-- A server with a runner, and one client with a walker, four ticks apart.
local function join(w)
  local net = {away = quoin.world(), now = 0, server = w:server()}
  net.client, net.peer = net.away:client(), net.server:add_peer()
  set_up(w, net.server)
  set_up(net.away, net.client)
  net.runner = w:spawn{Place = {0, 100}}
  net.walker = w:spawn{Place = {0, 0}, Keys = true, NetOwner = net.peer:id()}
  local up, down = w:lossy{delay = 4 * STEP}, w:lossy{delay = 4 * STEP}
  function net.run(ticks, keys)
    for _ = 1, ticks do
      net.now = net.now + STEP
      for _, datagram in ipairs(up:receive(net.now)) do net.peer:read(net.now, datagram) end
      net.server:simulate()
      w:set(net.runner, "Place", {net.peer:stats().tick + 1, 100})
      net.server:capture()
      for _, datagram in ipairs(net.peer:write(net.now)) do down:send(net.now, datagram) end
      for _, datagram in ipairs(down:receive(net.now)) do net.client:read(net.now, datagram) end
      net.client:advance(net.now, "Keys", keys or {})
      for _, datagram in ipairs(net.client:write(net.now)) do up:send(net.now, datagram) end
    end
  end
  net.run(128)
  return net
end

case("a client predicts its walker and its shot, and interpolates the rest", function(w)
  local net = join(w)
  local replays = net.client:realtime().replays
  net.run(1, {push = 3, fire = true})
  local shot = net.away:query("Shot"):first()
  same(net.away:get(net.client:entity(net.walker), "Place").x, 3.0)
  same(w:get(net.walker, "Place").x, 0.0)
  net.run(20)
  same(w:get(net.walker, "Place").x, 3.0)
  same(net.client:remote(shot), w:query("Shot"):first())
  same(net.away:get(shot, "Shot").luck, w:get(net.client:remote(shot), "Shot").luck)
  same(net.client:realtime().replays, replays)
  same(net.away:get(net.client:entity(net.runner), "Place").x, net.client:realtime().shown)
  same(net.peer:realtime().missed, 0)
end)

case("a server looks back for a peer or for an entity's owner, also in a system's loop", function(w)
  local net = join(w)
  local function look() return w:get(net.runner, "Place").x, "more" end
  local now, seen = look(), net.peer:realtime().shown
  assert(seen < now - 8)
  same(select(2, net.server:as_seen(net.peer, look)), "more")
  same(net.server:as_seen(net.peer, look), seen)
  same(net.server:as_seen(nil, look), now)
  same(net.server:as_seen(net.runner, look), now)
  fails("oops", function() net.server:as_seen(net.peer, function() error("oops") end) end)
  same(look(), now)

  local found
  w:system("judge", "Keys", function(players)
    for e in players:each() do found = net.server:as_seen(e, look) end
  end, {set = "play"})
  net.run(1)
  same(found, seen + 1)
end)

case("an end may be closed by the systems that it runs", function(w)
  local net = join(w)
  net.away:system("quit", nil, function() net.client:close() end, {set = "play"})
  net.client:advance(net.now + 2 * STEP)
  fails("closed", function() net.client:realtime() end)
  local function quit() net.server:close() end
  w:system("quit", nil, function() net.server:as_seen(net.peer, quit) end, {set = "play"})
  net.server:simulate()
  fails("closed", function() net.server:simulate() end)
end)

case("a wrong declaration or input is an error", function(w)
  local net = join(w)
  local client = net.away:client()
  fails("no declaration", function() client:advance(0) end)
  fails("interpolate", function() client:declare{interpolate = {}} end)
  fails("needs a 'component'", function() client:declare{interpolated = {{angles = "yaw"}}} end)
  fails("at most 8", function()
    client:declare{interpolated = {"a", "b", "c", "d", "e", "f", "g", "h", "i"}}
  end)
  fails("must be a Keys", function() net.client:advance(net.now, "Place", {}) end)
  fails("an open peer", function() net.server:as_seen("ann", print) end)
  fails("takes a predicted entity", function() w:random("luck"):of_tick(net.runner) end)
end)

return check.cases
