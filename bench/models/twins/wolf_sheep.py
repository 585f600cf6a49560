"""The rules of examples/models/wolf_sheep.py, in Mesa."""

import mesa
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid


class Animal(CellAgent):
    def __init__(self, model, cell, energy):
        super().__init__(model)
        self.cell, self.energy = cell, energy

    def step(self):
        self.cell = self.cell.neighborhood.select_random_cell()
        self.energy -= 1
        self.feed()
        if self.energy < 0:
            self.remove()
        elif self.random.random() < self.model.births[type(self)]:
            self.energy /= 2
            type(self)(self.model, self.cell, self.energy)


class Sheep(Animal):
    def feed(self):
        if self.cell.ripe_at <= self.model.steps:
            self.cell.ripe_at = self.model.steps + self.model.regrowth
            self.energy += 4


class Wolf(Animal):
    def feed(self):
        prey = [other for other in self.cell.agents if isinstance(other, Sheep)]
        if prey:
            self.random.choice(prey).remove()
            self.energy += 20


class WolfSheep(mesa.Model):
    def __init__(self, size=50, regrowth=20, sheep_births=0.04, wolf_births=0.05, seed=0):
        super().__init__(seed=seed)
        self.regrowth = regrowth
        self.births = {Sheep: sheep_births, Wolf: wolf_births}
        grid = OrthogonalMooreGrid((size, size), torus=True, random=self.random)
        ripe_at = grid.create_property_layer("ripe_at", default_value=0, dtype=int)
        ripe_at.data[:] = self.rng.integers(-regrowth, regrowth, (size, size), endpoint=True)
        for kind, count, most in (Sheep, size * size // 8, 8), (Wolf, size * size // 50, 40):
            cells = self.random.choices(grid.all_cells.cells, k=count)
            kind.create_agents(self, count, cells, [self.random.uniform(0, most) for _ in cells])
        self.datacollector = mesa.DataCollector(
            {
                "sheep": lambda model: len(model.agents_by_type[Sheep]),
                "wolves": lambda model: len(model.agents_by_type[Wolf]),
                "grass": lambda model: int((ripe_at.data <= model.steps).sum()),
            }
        )

    def step(self):
        self.agents_by_type[Sheep].shuffle_do("step")
        self.agents_by_type[Wolf].shuffle_do("step")
        self.datacollector.collect(self)
