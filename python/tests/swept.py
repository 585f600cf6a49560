"""Models for the sweeps of test_sweep.py, which other processes can import."""

import os
import time
from pathlib import Path

import quoin

SCALE = 2


def scaled(seed):
    return SCALE * seed


def walk(count=3, pace=1.0, seed=0):
    world = quoin.World(seed)
    world.component("Walker", "x: f64")
    world.spawn_many(count, "Walker")
    world.system("mut Walker")(lambda query, dt: query.update(".x += normal() * $pace", pace=pace))
    return quoin.Recorder(world, x=("Walker", "mean(Walker.x)"))


class UnpicklableError(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def fail(rate, seed):
    if (rate, seed) == (2, 1):
        raise UnpicklableError("this", "that")
    return rate


def dawdle(folder, seed):
    """The first seeds finish at once. Each later one leaves its process's id, and never ends."""
    if seed >= 2 and not Path(folder, "hurry").exists():
        Path(folder, f"{os.getpid()}.pid").touch()
        time.sleep(600)
    return {"square": seed * seed}
