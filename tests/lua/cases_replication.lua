local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function describe(w)
  w:component("Count", "n: i32")
  w:component("Purse", "coins: i32")
  w:component("Aim", "at: entity, text: string")
  return w
end

-- A server with one client that has joined. `run` exchanges datagrams for some ticks.
local function join(w, options)
  local net = {away = describe(quoin.world()), now = 0}
  net.server = describe(w):server{owner_only = {"Purse"}, messages = {"Aim"}}
  net.peer, net.client = net.server:add_peer(), net.away:client(options)
  function net.run(ticks)
    for _ = 1, ticks or 1 do
      net.now = net.now + 1 / 60
      net.server:capture()
      for _, datagram in ipairs(net.peer:write(net.now)) do net.client:read(net.now, datagram) end
      for _, datagram in ipairs(net.client:write(net.now)) do net.peer:read(net.now, datagram) end
    end
  end
  net.run(5)
  same(net.client:stats().state, "joined")
  return net
end

case("a spawn says at once who may see it", function(w)
  local grouped = w:spawn{NetGroup = 7}
  local net = join(w)
  net.peer:set_id(12)
  same(net.peer:id(), 12)
  local hidden = w:spawn{NetVisibility = {hidden = {net.peer:id()}}}
  local owned = w:spawn{Purse = 5, NetGroup = 7, NetOwner = net.peer:id()}
  net.run(2)
  same(net.client:entity(net.peer:remote(grouped)), nil)
  same(net.client:entity(net.peer:remote(hidden)), nil)
  same(net.away:get(net.client:entity(net.peer:remote(owned)), "Purse").coins, 5)
  fails("has been used", function() net.peer:set_id(13) end)
end)

case("a peer sees what is near, without what is excluded, by aliases", function(w)
  describe(w):component("Position", "x: f32, y: f32")
  w:space("Position")
  fails("'auto', 'aliases' or 'handles'", function() w:server{naming = "secret"} end)
  local server = w:server{
    space = "Position", sight_margin = 50, exclude = {"Purse"}, include = {"res Count"},
  }
  local away = quoin.world()
  local peer, client = server:add_peer(), away:client{learn = true}
  local link = w:lossy{queue_bytes = 9000}
  local eye, wolf = w:spawn{Position = {x = 0, y = 0}}, w:spawn{Purse = 1, Count = 2}
  server:set_owner(eye, peer)
  server:set_sight(eye, 10)
  local now = 0
  local function copy_at(x)
    w:set(wolf, "Position", {x = x, y = 0})
    for _ = 1, 5 do
      now = now + 1 / 60
      server:capture()
      for _, datagram in ipairs(peer:write(now)) do link:send(now, datagram) end
      for _, datagram in ipairs(link:receive(now)) do client:read(now, datagram) end
      for _, datagram in ipairs(client:write(now)) do peer:read(now, datagram) end
    end
    return client:entity(peer:remote(wolf))
  end
  same(copy_at(11), nil)
  local copy = copy_at(9)
  same(away:get(copy, "Count"), {n = 2})
  fails("Purse", function() away:get(copy, "Purse") end)
  same(peer:entity(client:remote(copy)), wolf)
  same(client:entity(wolf), nil)
  same(copy_at(60), copy)
  same(copy_at(61), nil)
  local sent = peer:stats().bytes_sent
  same(link:stats(), {bytes_carried = sent, datagrams_dropped = 0, queueing = 0.0})
  assert(peer:stats().link_rate > 0)
end)

case("a loop can place what it meets and what it spawns", function(w)
  local net = join(w)
  for n = 1, 3 do w:spawn{Count = n} end
  for e in w:query("Entity, Count"):each() do
    net.server:set_group(e, 7)
    net.peer:hide(w:spawn{Purse = 1})
  end
  net.run(2)
  same(w:query("NetGroup"):count(), 3)
  same(net.client:stats().entities, 0)
end)

case("a peer is sent what it may see", function(w)
  local net = join(w)
  local e = w:spawn{Count = 1, Purse = 5}
  local function seen()
    net.run()
    return net.client:entity(net.peer:remote(e)) ~= nil
  end
  assert(seen())
  same(net.client:remote(net.client:entity(net.peer:remote(e))), e)
  same(net.away:get(net.client:entity(net.peer:remote(e)), "Purse"), nil)
  net.server:set_group(e, 3)
  assert(not seen())
  net.peer:show(e)
  assert(seen())
  net.peer:by_group(e)
  assert(not seen())
  net.peer:set_membership(3, true)
  net.server:set_owner(e, net.peer)
  assert(seen())
  same(net.away:get(net.client:entity(net.peer:remote(e)), "Purse"), {coins = 5})
  assert(net.peer:component_bytes("Purse") > 0)
  net.peer:hide(e)
  assert(not seen())
  fails("a priority must be", function() net.peer:set_priority(e, 0) end)
  fails("not of Quoin's protocol", function() net.peer:read(net.now, "hello") end)
end)

case("a client that reconnects keeps its entities", function(w)
  local net = join(w)
  local e = w:spawn{Count = 1}
  net.run()
  local copy, connections = net.client:entity(e), net.client:stats().connections
  net.client:reconnect()
  w:set(e, "Count", 2)
  for _ = 1, 5 do net.run() end
  same(net.away:get(copy, "Count"), {n = 2})
  same(net.client:stats().connections, connections + 1)
end)

case("messages go both ways, with their references", function(w)
  local net = join(w)
  local e = w:spawn()
  net.run()
  net.peer:send("Aim", {at = e, text = "down"})
  net.client:send("Aim", {at = net.client:entity(e), text = "up"}, {unreliable = true})
  net.run()
  same({net.client:receive()}, {"Aim", {at = net.client:entity(e), text = "down"}})
  same({net.peer:receive()}, {"Aim", {at = e, text = "up"}})
  same(net.peer:receive(), nil)
  fails("Count is not among", function() net.client:send("Count", 1) end)
end)

case("a message whose type has changed on the way is dropped without an error", function(w)
  local net = join(w)
  net.client:send("Aim", {text = "old"})
  net.run()
  w:migrate("Aim", "at: entity")
  same(net.peer:receive(), nil)
end)

case("a client rewinds, offers and brackets", function(w)
  local net = join(w, {predicted = "Count"})
  local e = w:spawn{Count = 1}
  net.server:set_key(e, -1)
  local guess = net.client:offer(-1, net.away:spawn{Count = 0}, {predicted = true})
  local wrong = net.client:offer(2, net.away:spawn(), {predicted = true})
  net.run()
  w:set(e, "Count", 3)
  net.peer:set_input(9)
  net.run()
  same(net.away:get(guess, "Count"), {n = 0})
  same({net.client:rewind()}, {7, 9})
  same({net.away:get(guess, "Count"), net.away:alive(wrong)}, {{n = 3}, false})
  same({net.client:bracket(guess, "Count", 6.25)}, {{n = 1}, {n = 3}, 0.25, 6, 7})
  same(net.client:bracket(guess, "Purse", 6), nil)
end)

case("a simulated link delays and loses", function(w)
  local link = w:lossy{delay = 1, seed = 4}
  link:send(0, "a\0b")
  link:set{loss = 1}
  link:send(0, "lost")
  same({link:receive(0.5), link:receive(1), link:receive(9)}, {{}, {"a\0b"}, {}})
end)

case("a peer ends with its server, and keeps it from being collected", function(w)
  local peer = w:server():add_peer()
  collectgarbage()
  w:stats()
  same(peer:stats().state, "connecting")
  local server = w:server()
  peer = server:add_peer()
  server:close()
  fails("what it belongs to is closed", function() peer:write(0) end)
  fails("an open peer or nil", function() w:server():set_owner(w:spawn(), peer) end)
end)

case("a client that its own observer closes finishes the read", function(w)
  local net = join(w)
  net.away:observe("add", "Count", function() net.away:defer(function() net.client:close() end) end)
  w:spawn_many(3, {Count = true})
  net.server:capture()
  net.client:read(net.now, net.peer:write(net.now)[1])
  same(net.away:query("Count"):count(), 3)
  fails("the client is closed", function() net.client:stats() end)
end)

case("a transport tells who joins and leaves", function(w)
  local e = describe(w):spawn{Count = 4}
  local away <close> = quoin.world()
  local server, client = w:server(), away:client{learn = true}
  local listener = server:listen{address = "0", lossy = {delay = 0.002}}
  local link = client:connect{address = "127.0.0.1:" .. listener:port()}
  local events, start = {}, os.clock()
  local function run_until(done)
    while not done() do
      local now = os.clock()
      assert(now - start < 20)
      for _, event in ipairs(listener:receive(now)) do table.insert(events, event) end
      server:capture()
      listener:send(now)
      if link then
        link:receive(now)
        link:send(now)
      end
    end
  end
  run_until(function() return client:entity(e) end)
  same(away:get(client:entity(e), "Count"), {n = 4})
  link = link:close()
  run_until(function() return events[2] end)
  local peer, address = events[1].peer, events[1].address:match("^127%.0%.0%.1:%d+$")
  same(events, {
    {peer = peer, seat = 1, joined = true, address = address},
    {peer = peer, seat = 1, joined = false, reason = "it disconnected", address = address},
  })
  same(peer:stats().entities, 1)
  listener:receive(os.clock())
  fails("the peer has left", function() peer:stats() end)
  fails("is not on loopback", function() server:listen{address = "0.0.0.0:0"} end)
end)

return check.cases
