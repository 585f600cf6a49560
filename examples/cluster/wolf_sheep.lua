-- Wolves eat sheep, sheep eat grass, and both breed and starve. It runs with `quoin run`, or with
--   mpiexec -n 4 quoin-cluster run wolf_sheep.lua --partition Position --halo 1 --steps 100 -- 300
local side = math.tointeger(... or 30)

world:component("Position", "x: i32, y: i32")
world:component("Grass", "regrows_in: i32")
world:component("Animal", "energy: f32, meal: f32, fertility: f32")
world:component("Sheep")
world:component("Wolf")
world:component("Claim", "by: entity")
world:component("Census", "energy: f64, most_sheep: i32")
world:space("Position", {wrap = {side, side}})
world:set_resource("Census", true)

local dice = world:random("dice")
for cell = 0, side * side - 1 do
  local at = {cell % side, cell // side}
  world:spawn{Position = at, Grass = dice:chance(0.5) and 0 or dice:int(1, 15)}
  if dice:chance(0.25) then
    world:spawn{Position = at, Sheep = true, Animal = {1 + dice:float() * 8, 4, 0.08}}
  end
  if dice:chance(0.04) then
    world:spawn{Position = at, Wolf = true, Animal = {1 + dice:float() * 30, 12, 0.04}}
  end
end

world:system("wander", "mut Position mut Animal", function(q)
  q:update([[
    Position.x = (Position.x + side - 1 + floor(random() * 3)) % side,
    Position.y = (Position.y + side - 1 + floor(random() * 3)) % side,
    Animal.energy -= 1]], {side = side})
end)

-- Several animals may claim the same food. The last claim stands, and only that animal is fed.
local function claim(q)
  for animal, food in q:each() do world:set(food, "Claim", animal) end
end
world:system("graze", "@food, Sheep within(Position, 0, @food) @food{Grass.regrows_in == 0}",
  claim, {after = "wander"})
world:system("hunt", "@food, Wolf within(Position, 1, @food) @food{Sheep}",
  claim, {after = "graze"})
world:system("feed", "mut Animal, within(Position, 1, @food) @food:Claim.by == @this", function(q)
  q:update(".energy += .meal")
end, {after = "hunt"})

world:system("regrow", {"mut Grass", "Claim, Grass"}, function(grass, eaten)
  grass:update(".regrows_in = max(.regrows_in - 1, 0)")
  for patch in eaten:each() do
    world:set(patch, "Grass", 15)
    world:remove(patch, "Claim")
  end
end, {after = "feed"})

world:system("die", "Entity, Animal (Claim | Animal.energy <= 0)", function(q) q:despawn() end,
  {after = "regrow"})

world:system("breed", "mut Animal Position has(Wolf)", function(q)
  for _, animal, at, is_wolf in q:each() do
    if dice:chance(animal.fertility) then
      animal.energy = animal.energy / 2
      world:spawn{Position = at, Animal = animal, Wolf = is_wolf, Sheep = not is_wolf}
    end
  end
end, {after = "die"})

world:system("count", {"mut res Census Animal", "Sheep"}, function(animals, sheep)
  world:set_resource("Census", {0, math.max(world:resource("Census").most_sheep, sheep:count())})
  animals:update("Census.energy += Animal.energy")
end, {after = "breed"})
