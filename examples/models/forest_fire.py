"""The forest fire of Drossel and Schwabl (1992).

In each step, a burning cell becomes empty, a tree catches fire from a burning neighbour or now and
then from lightning, and an empty cell may grow a tree. Fires of every size follow.
"""

import numpy as np

import quoin


def forest_fire(size=100, density=0.5, growth=0.02, lightning=0.0001, seed=0):
    world = quoin.World(seed)
    world.component("Cell", "x: i32, y: i32")
    world.component("Plot", "tree: bool, burning: bool, near_fire: bool")
    grid = quoin.Grid(world, "Cell", size, size, wrap=True, orthogonal=True)
    trees = world.random().random(size * size) < density
    world.spawn_many(size * size, Cell=grid.cells(), Plot={"tree": trees})

    @world.system("Cell mut Plot")
    def burn(plots, dt):
        grid.sum(plots, "Plot.burning", into="Plot.near_fire")
        for batch in plots.batches():
            plot, luck = batch["Plot"], world.random().random(len(batch))
            catches = plot.tree & (plot.near_fire | (luck < lightning))
            plot.tree = np.where(plot.tree, ~catches, ~plot.burning & (luck < growth))
            plot.burning = catches

    return quoin.Recorder(world, trees="Plot.tree == true", fires="Plot.burning == true")


if __name__ == "__main__":
    from figure import figure

    with figure(forest_fire(size=150), steps=300) as (world, ax):
        for name, color in ("tree", "forestgreen"), ("burning", "orangered"):
            where = f"Plot.{name} == true"
            quoin.plot_space(world, "Cell", where=where, color=color, label=name, ax=ax)
