local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

-- A listener with a key. `join` adds a client, and `run` goes on until its function says so.
local function open(w, refuse)
  w:component("Chat", "text: string")
  local net = {key = quoin.key(), server = w:server{messages = {"Chat"}}, events = {}}
  net.listener = net.server:listen{address = "0", key = net.key, refuse = refuse}
  local links, now = {}, 0
  function net.join(user, issued)
    local client = quoin.world():client{learn = true}
    local token = quoin.token{key = net.key, user = user, issued = issued}
    links[#links + 1] = client:connect{address = tostring(net.listener:port()), token = token}
    return links[#links], client
  end
  function net.run(done)
    local start = now
    while not done() do
      now = now + 1 / 60
      assert(now - start < 60)
      for _, event in ipairs(net.listener:receive(now)) do table.insert(net.events, event) end
      net.server:capture()
      net.listener:send(now)
      for _, link in ipairs(links) do
        link:receive(now)
        link:send(now)
      end
    end
  end
  return net
end

local function run_until_error(net)
  return select(2, pcall(net.run, function() return false end))
end

case("a hook refuses one user, and another is dismissed", function(w)
  local net = open(w, function(user, address)
    assert(address:find("^127%.0%.0%.1:"))
    return user == "eve" and "eve is banned"
  end)
  local ann, client = net.join("ann")
  local eve, late = net.join("eve"), net.join("bob", os.time() - 100)
  net.run(function() return client:stats().state == "joined" end)
  net.run(function() return eve:stats().state == "ended" and late:stats().state == "ended" end)
  same({eve:stats().reason, late:stats().reason}, {"eve is banned", "the token has expired"})
  same({#net.events, net.events[1].user, ann:stats().state}, {1, "ann", "open"})
  local peer = net.events[1].peer
  same({net.listener:caller(peer)}, {"ann", net.events[1].address})

  peer:send("Chat", {text = "unsaid"})
  net.listener:dismiss(peer, "time for bed")
  net.run(function() return net.events[2] end)
  same({peer:undelivered()}, {"Chat", {text = "unsaid"}})
  net.run(function() return ann:stats().state == "ended" end)
  same({net.events[2].reason, ann:stats().reason}, {"time for bed", "time for bed"})
end)

case("a client that leaves says why, and gets back what it had not sent", function(w)
  local net = open(w)
  local link, client = net.join("ann")
  net.run(function() return client:stats().state == "joined" end)
  client:send("Chat", {text = "bye"})
  link:leave("dinner")
  same({client:undelivered()}, {"Chat", {text = "bye"}})
  same({client:stats().undelivered, client:stats().state}, {1, "closed"})
  net.run(function() return net.events[2] end)
  same(net.events[2].reason, "dinner")
end)

case("a hook that fails admits nobody", function(w)
  local net = open(w, function() error("no database") end)
  local link = net.join("ann")
  assert(run_until_error(net):find("no database"))
  net.run(function() return link:stats().state == "ended" end)
  same({#net.events, link:stats().reason}, {0, "it was not admitted"})
end)

case("a hook that fails loses no event of the same receive", function(w)
  local net = open(w, function(user) assert(user ~= "eve", "no database") end)
  net.join("ann")
  net.join("eve")
  assert(run_until_error(net):find("no database"))
  net.run(function() return net.events[1] end)
  same({net.events[1].joined, (net.listener:caller(net.events[1].peer))}, {true, "ann"})
end)

case("a hook may close its listener", function(w)
  local net
  net = open(w, function() net.listener:close() end)
  net.join("ann")
  assert(run_until_error(net):find("the transport is closed"))
end)

case("bad keys and users are refused", function(w)
  fails("that is no key", function() quoin.token{key = "hunter2", user = "ann"} end)
  fails("1 to 64 bytes", function() quoin.token{key = quoin.key()} end)
  fails("it is a key", function() w:client():connect{address = "1", token = quoin.key()} end)
  fails("is no address", function() w:server():listen{address = "", refuse = print} end)
end)

return check.cases
