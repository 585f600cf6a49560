"""The forest fire of Drossel and Schwabl (1992).

In each step, a burning cell becomes empty, a tree catches fire from a burning neighbour or now and
then from lightning, and an empty cell may grow a tree. Fires of every size follow.
"""

import quoin

EMPTY, TREE, BURNING = range(3)


def forest_fire(size=100, density=0.5, growth=0.02, lightning=0.0001, seed=0):
    world = quoin.World(seed)
    world.component("Cell", "x: i32, y: i32")
    world.component("Plot", "state: {enum: [empty, tree, burning]}")
    world.component("Smoke", "near: bool")
    grid = quoin.Grid(world, "Cell", size, size, wrap=True, orthogonal=True)
    trees = world.random().random(size * size) < density
    world.spawn_many(size * size, "Smoke", Cell=grid.cells(), Plot=trees.astype(int))
    fires = world.query("Cell, Plot.state == burning")

    @world.system("Cell mut Plot mut Smoke")
    def burn(plots, dt):
        grid.count(plots, of=fires, into="Smoke.near")
        for batch in plots.batches():
            state, luck = batch["Plot.state"], world.random().random(len(batch), "f4")
            grows = (state == EMPTY) & (luck < growth)
            catches = (state == TREE) & (batch["Smoke.near"] | (luck < lightning))
            state[state == BURNING] = EMPTY
            state[grows] = TREE
            state[catches] = BURNING

    return quoin.Recorder(world, trees="Plot.state == tree", fires=fires)


if __name__ == "__main__":
    from figure import figure

    with figure(forest_fire(size=150), steps=300) as (world, ax):
        for name, color in ("tree", "forestgreen"), ("burning", "orangered"):
            where = f"Plot.state == {name}"
            quoin.plot_space(world, "Cell", where=where, color=color, label=name, ax=ax)
