"""The rules of examples/models/forest_fire.py, in Mesa."""

import mesa
from mesa.discrete_space import FixedAgent, OrthogonalVonNeumannGrid


class Plot(FixedAgent):
    def __init__(self, model, cell, tree):
        super().__init__(model)
        self.cell, self.tree = cell, tree
        self.burning = self.catches = False

    def look(self):
        self.catches = self.tree and (
            any(other.burning for other in self.cell.neighborhood.agents)
            or self.random.random() < self.model.lightning
        )

    def advance(self):
        if self.tree:
            self.tree = not self.catches
        elif not self.burning:
            self.tree = self.random.random() < self.model.growth
        self.burning = self.catches


class ForestFire(mesa.Model):
    def __init__(self, size=100, density=0.5, growth=0.02, lightning=0.0001, seed=0):
        super().__init__(seed=seed)
        self.growth, self.lightning = growth, lightning
        grid = OrthogonalVonNeumannGrid((size, size), torus=True, random=self.random)
        for cell in grid.all_cells:
            Plot(self, cell, self.random.random() < density)
        self.datacollector = mesa.DataCollector(
            {
                "trees": lambda model: model.agents.agg("tree", sum),
                "fires": lambda model: model.agents.agg("burning", sum),
            }
        )

    def step(self):
        self.agents.do("look")
        self.agents.do("advance")
        self.datacollector.collect(self)
