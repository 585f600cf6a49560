-- Random streams, and what keeps them.
local check = require "check"
local quoin = require "quoin"
local case, same, fails = check.case, check.same, check.fails

local function roll(w)
  return w:random("dice"):ints(4, 1, 1 << 40)
end

local function open(bytes)
  local w = quoin.world()
  w:load_bytes(bytes)
  return w
end

case("a stream is saved, restored and hashed", function(w)
  local empty = w:hash()
  local dice = w:random("dice")
  same({w:hash(), w:seed()}, {empty, 0})
  local before_any = w:checkpoint()
  local first = roll(w)
  local hash, saved, checkpoint = w:hash(), w:save_bytes(), w:checkpoint()
  local second = dice:ints(4, 1, 1 << 40)
  assert(first[1] ~= second[1] and w:hash() ~= hash and hash ~= empty)
  w:restore(checkpoint)
  same({w:hash(), roll(w)}, {hash, second})
  local loaded <close> = open(saved)
  same({loaded:hash(), roll(loaded)}, {hash, second})
  w:restore(before_any)
  same({w:hash(), roll(w)}, {empty, first})
end)

case("the seed is saved before any draw, also in a scene", function()
  local w <close> = quoin.world{seed = -7}
  local loaded <close> = open(w:save_bytes())
  same({loaded:seed(), roll(loaded)}, {-7, roll(w)})
  local from_scene <close> = quoin.world()
  from_scene:load_text(w:save_text())
  same(roll(from_scene), roll(w))
  w:set_seed(3)
  local fresh <close> = quoin.world{seed = 3}
  same({w:hash(), roll(w)}, {fresh:hash(), roll(fresh)})
end)

case("the order in which streams are first used leaves no trace", function(w)
  local other <close> = quoin.world()
  for _, name in ipairs{"b", "a", "c"} do w:random(name):float() end
  for _, name in ipairs{"c", "b", "a"} do other:random(name):float() end
  same(w:hash(), other:hash())
end)

case("each kind of draw keeps to its range", function(w)
  local dice = w:random("dice")
  same({dice:int(4, 4), dice:chance(0), dice:chance(1), dice:normal(3, 0)}, {4, false, true, 3.0})
  same({dice:pick{"only"}, dice:pick{}, dice:normals(2, 5, 0)}, {"only", nil, {5.0, 5.0}})
  for _, real in ipairs(dice:floats(50)) do assert(real >= 0 and real < 1) end
  local deck = {}
  for i = 1, 30 do deck[i] = i end
  local sorted = table.concat(deck, " ")
  assert(table.concat(dice:shuffle(deck), " ") ~= sorted)
  table.sort(deck)
  same(table.concat(deck, " "), sorted)
end)

case("a mistake leaves the stream where it was", function(w)
  local dice, hash = w:random("dice"), w:hash()
  fails("no integer is at least 2 and at most 1", function() dice:int(2, 1) end)
  fails("the highest integer", function() dice:int(6) end)
  fails("no argument", function() dice:float(10) end)
  fails("a list", function() dice:shuffle{x = 1} end)
  fails("needs a name", function() w:random("") end)
  fails("a seed", function() quoin.world{seed = 0.5} end)
  same(w:hash(), hash)
end)

case("a world that has only its seed loads a snapshot like an empty one", function()
  local saved <close>, seeded, used = quoin.world{seed = 3}, quoin.world{seed = 7}, quoin.world()
  saved:spawn()
  seeded:load_bytes(saved:save_bytes())
  same({seeded:hash(), seeded:seed()}, {saved:hash(), 3})
  used:random("dice"):float()
  fails("`replace`", function() used:load_bytes(saved:save_bytes()) end)
end)

return check.cases
