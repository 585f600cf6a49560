-- A mod: the hearth mends itself, and draws items out of the crowd to where players can reach them.
world:system("tend", {"mut Health Position, Hearth Health.points > 0",
  "mut Position, Item !Hearth"}, function(hearths, lying, dt)
  for _, health, hearth in hearths:each() do
    health.points = math.min(health.points + 10 * dt, health.max)
    for _, at in lying:each() do
      local x, y = hearth.x - at.x, hearth.y - at.y
      if x ^ 2 + y ^ 2 > 150 ^ 2 then at.x, at.y = at.x + x * dt / 3, at.y + y * dt / 3 end
    end
  end
end)
