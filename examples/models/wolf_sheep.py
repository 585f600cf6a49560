"""Wolves, sheep and grass, after Wilensky (1997).

In each step the sheep and then the wolves wander, spend energy, and eat what they find in their
cell. One that has no energy left dies, and another may share its energy with a child. Grass that
was eaten takes a while to grow again.
"""

import quoin

AGEING = """
    Energy.level -= 1,
    Animal.breeds = Energy.level >= 0 && chance($births),
    Energy.level /= if(Animal.breeds, 2, 1)
"""


def wolf_sheep(size=50, regrowth=20, sheep_births=0.04, wolf_births=0.05, seed=0):
    world = quoin.World(seed)
    world.component("Cell", "x: i32, y: i32")
    world.component("Grass", "ripe_at: i32")
    world.component("Energy", "level: f64")
    world.component("Animal", "breeds: bool")
    grid = quoin.Grid(world, "Cell", size, size, wrap=True)
    cells, rng = grid.cells(), world.random()
    ripe_at = rng.integers(-regrowth, regrowth, len(cells), endpoint=True)
    world.spawn_many(len(cells), Cell=cells, Grass={"ripe_at": ripe_at})
    ripe = world.query("Cell, Grass.ripe_at <= $now", now=0)
    world.start_clock()
    world.system()(lambda dt: ripe.bind(now=world.clock.steps))

    def add_species(kind, count, food, gain, births, consume):
        world.component(kind)
        energy = rng.uniform(0, 2 * gain, count)
        world.spawn_many(count, kind, "Animal", Cell=rng.choice(cells, count), Energy=energy)
        starved = world.query(f"{kind} Energy.level < 0")
        parents = world.query(f"Cell Energy, {kind} Animal.breeds == true")

        @world.system(f"mut Cell mut Energy mut Animal, {kind}", name=kind)
        def live(animals, dt):
            grid.wander(animals)
            eaters, eaten = grid.claim(animals, food)
            consume(eaten)
            world.set_many(eaters, Energy=world.get_many(eaters, "Energy.level") + gain)
            animals.update(AGEING, births=births)
            starved.despawn()
            young = parents.arrays()
            world.spawn_many(len(young), kind, "Animal", Cell=young["Cell"], Energy=young["Energy"])

    def graze(eaten):
        world.set_many(eaten, Grass={"ripe_at": world.clock.steps + regrowth})

    add_species("Sheep", len(cells) // 8, ripe, 4, sheep_births, graze)
    sheep = world.query("Cell, Sheep")
    add_species("Wolf", len(cells) // 50, sheep, 20, wolf_births, world.despawn_many)
    return quoin.Recorder(world, sheep="Sheep", wolves="Wolf", grass=ripe)


if __name__ == "__main__":
    from figure import figure

    with figure(wolf_sheep(), steps=400) as (world, ax):
        quoin.plot_space(
            world, "Cell", where="Grass.ripe_at <= 400", color="#bfe3b0", label="grass", ax=ax
        )
        for kind, color in ("Sheep", "C0"), ("Wolf", "C1"):
            quoin.plot_space(world, "Cell", where=kind, color=color, label=kind, cells=False, ax=ax)
