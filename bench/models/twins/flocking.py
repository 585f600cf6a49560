"""The rules of examples/models/flocking.py, in Mesa."""

import mesa
import numpy as np
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent


class Boid(ContinuousSpaceAgent):
    def __init__(self, model, position, angle):
        super().__init__(model.space, model)
        self.position = position
        self.heading = self.next_heading = np.array([np.cos(angle), np.sin(angle)])
        self.near = 0

    def steer(self):
        model = self.model
        others, distances = self.get_neighbors_in_radius(model.sight)
        self.near = len(others)
        if others:
            offsets = self.space.calculate_difference_vector(self.position, agents=others)
            turn = model.cohesion * offsets.sum(axis=0)
            turn -= model.separation * offsets[distances < model.room].sum(axis=0)
            turn += model.alignment * np.sum([other.heading for other in others], axis=0)
            heading = self.heading + turn / self.near
            self.next_heading = heading / np.linalg.norm(heading)

    def fly(self):
        self.heading = self.next_heading
        self.position = self.position + self.heading


class Flocking(mesa.Model):
    def __init__(
        self, count=400, sight=5, room=2, cohesion=0.03, separation=0.3, alignment=0.2, seed=0
    ):
        super().__init__(seed=seed)
        self.sight, self.room = sight, room
        self.cohesion, self.separation, self.alignment = cohesion, separation, alignment
        size = 4 * count**0.5
        self.space = ContinuousSpace([[0, size]] * 2, True, self.random, n_agents=count)
        positions = self.rng.uniform(0, size, (count, 2))
        Boid.create_agents(self, count, positions, self.rng.uniform(0, 2 * np.pi, count))
        self.datacollector = mesa.DataCollector(
            {
                "neighbours": lambda model: model.agents.agg("near", np.mean),
                "order": lambda model: np.linalg.norm(model.agents.agg("heading", sum)) / count,
            }
        )

    def step(self):
        self.agents.do("steer")
        self.agents.do("fly")
        self.datacollector.collect(self)
