-- Counts the lines about the network in the guide's whole game, which are the paragraphs that begin
-- with a comment "Network". To show that those are all, the rest must run with no network at all.
local quoin = require "quoin"

local MOST_LINES = 25
local MOST_COLUMNS = 100
local WORDS = {"server", "client", "peer", "listen", "connect", "token", "declar", "lossy", "net",
  "owner", "sight", "simulate", "advance", "capture", "as_seen"}

local file <close> = assert(io.open(assert(os.getenv("QUOIN_PAGE"))))
local game = assert(file:read("a"):match("\n## A whole game\n.-\n```lua\n(.-\n)```\n"))

local count, rest, is_network = 0, {}, false
for line in game:gmatch("(.-)\n") do
  if line:match("^%s*%-%- Network") then
    is_network = true
  elseif line == "" then
    is_network = false
  elseif is_network then
    assert(#line <= MOST_COLUMNS and not line:find(";"), "this line is packed: " .. line)
    count = count + 1
  else
    for _, word in ipairs(WORDS) do
      assert(not line:lower():find(word, 1, true), "this line is about the network: " .. line)
    end
    rest[#rest + 1] = line
  end
end

local alone = {require = function() return {world = quoin.world} end, math = math, print = print}
assert(load(table.concat(rest, "\n"), "=the game without its network", "t", alone))()
print(count .. " lines are about the network")
assert(count > 0 and count <= MOST_LINES)
