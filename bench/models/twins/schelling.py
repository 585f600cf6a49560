"""The rules of examples/models/schelling.py, in Mesa."""

import mesa
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid


class Person(CellAgent):
    def __init__(self, model, cell, red):
        super().__init__(model)
        self.cell, self.red = cell, red
        self.likeness, self.happy = 1.0, True

    def judge(self):
        near = [other.red for other in self.cell.neighborhood.agents]
        self.likeness = near.count(self.red) / len(near) if near else 1.0
        self.happy = self.likeness >= self.model.wanted

    def move(self):
        self.cell = self.model.grid.select_random_empty_cell()


class Schelling(mesa.Model):
    def __init__(self, size=50, density=0.8, wanted=0.6, seed=0):
        super().__init__(seed=seed)
        self.wanted = wanted
        self.grid = OrthogonalMooreGrid((size, size), torus=True, capacity=1, random=self.random)
        count = round(size * size * density)
        homes = self.random.sample(self.grid.all_cells.cells, count)
        Person.create_agents(self, count, homes, [i % 2 == 0 for i in range(count)])
        self.datacollector = mesa.DataCollector(
            {
                "happy": lambda model: model.agents.agg("happy", sum) / count,
                "likeness": lambda model: model.agents.agg("likeness", sum) / count,
            }
        )

    def step(self):
        self.agents.do("judge")
        self.agents.select(lambda person: not person.happy).shuffle_do("move")
        self.datacollector.collect(self)
