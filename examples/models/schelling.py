"""Schelling's model of segregation (1971).

People of two groups live on a grid. In each step, those with too few neighbours of their own group
move to random empty cells. Even a mild wish sorts the whole town.
"""

import numpy as np

import quoin


def schelling(size=50, density=0.8, wanted=0.6, seed=0):
    world = quoin.World(seed)
    world.component("Cell", "x: i32, y: i32")
    world.component("Person", "red: bool, happy: bool, likeness: f64, near: u8, reds: u8")
    grid = quoin.Grid(world, "Cell", size, size, wrap=True)
    count = round(size * size * density)
    homes = world.random().choice(grid.cells(), count, replace=False)
    world.spawn_many(count, Cell=homes, Person={"red": np.arange(count) % 2 == 0})

    @world.system("Cell mut Person")
    def judge(people, dt):
        grid.count(people, into="Person.near")
        grid.sum(people, "Person.red", into="Person.reds")
        people.update(".likeness = if(.near == 0, 1, if(.red, .reds, .near - .reds) / .near)")
        people.update(".happy = .likeness >= $wanted", wanted=wanted)

    @world.system("mut Cell, Person.happy == false")
    def move(unhappy, dt):
        grid.move_to_empty(unhappy)

    return quoin.Recorder(
        world, happy=("Person", "mean(Person.happy)"), likeness=("Person", "mean(Person.likeness)")
    )


if __name__ == "__main__":
    from figure import figure

    with figure(schelling(), steps=40) as (world, ax):
        quoin.plot_space(world, "Cell", color="Person.red", ax=ax, cmap="coolwarm")
