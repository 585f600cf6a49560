"""A world with the components that most tests use."""

import pytest
from things import Health, Position, Velocity

import quoin


@pytest.fixture
def world():
    with quoin.World(seed=1) as made:
        for component in (Position, Velocity, Health):
            made.component(component)
        made.component("Sheep")
        yield made
