"""Wolves, sheep and grass, after Wilensky (1997).

In each step the sheep and then the wolves wander, spend energy, and eat what they find in their
cell. One that has no energy left dies, and another may share its energy with a child. Grass that
was eaten takes a while to grow again.
"""

import quoin


def wolf_sheep(size=50, regrowth=20, sheep_births=0.04, wolf_births=0.05, seed=0):
    world = quoin.World(seed)
    world.component("Cell", "x: i32, y: i32")
    world.component("Grass", "wait: i32")
    world.component("Animal", "energy: f64, breeds: bool")
    grid = quoin.Grid(world, "Cell", size, size, wrap=True)
    cells, rng = grid.cells(), world.random()
    waits = rng.integers(-regrowth, regrowth, len(cells), endpoint=True)
    world.spawn_many(len(cells), Cell=cells, Grass={"wait": waits})
    world.system("mut Grass")(lambda grass, dt: grass.update(".wait -= 1"))
    starved = world.query("Animal.energy < 0")

    def add_species(kind, count, food, gain, births, consume):
        world.component(kind)
        animal = {"energy": rng.uniform(0, 2 * gain, count)}
        world.spawn_many(count, kind, Cell=rng.choice(cells, count), Animal=animal)
        parents = world.query(f"Cell mut Animal, {kind} Animal.energy >= 0 Animal.breeds == true")

        @world.system(f"mut Cell mut Animal, {kind}", name=kind)
        def live(animals, dt):
            grid.wander(animals)
            eaters, eaten = grid.claim(animals, food)
            consume(eaten)
            energy = world.get_many(eaters, "Animal.energy")
            world.set_many(eaters, Animal={"energy": energy + gain})
            animals.update("Animal.energy -= 1, Animal.breeds = chance($p)", p=births)
            starved.despawn()
            parents.update(".energy /= 2")
            young = parents.arrays()
            world.spawn_many(len(young), kind, Cell=young["Cell"], Animal=young["Animal"])

    def graze(eaten):
        world.set_many(eaten, Grass={"wait": regrowth})

    ripe = world.query("Cell, Grass.wait <= 0")
    add_species("Sheep", len(cells) // 8, ripe, 4, sheep_births, graze)
    sheep = world.query("Cell, Sheep")
    add_species("Wolf", len(cells) // 50, sheep, 20, wolf_births, world.despawn_many)
    return quoin.Recorder(world, sheep="Sheep", wolves="Wolf", grass=ripe)


if __name__ == "__main__":
    from figure import figure

    with figure(wolf_sheep(), steps=400) as (world, ax):
        quoin.plot_space(
            world, "Cell", where="Grass.wait <= 0", color="#bfe3b0", label="grass", ax=ax
        )
        for kind, color in ("Sheep", "C0"), ("Wolf", "C1"):
            quoin.plot_space(world, "Cell", where=kind, color=color, label=kind, cells=False, ax=ax)
