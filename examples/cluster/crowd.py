"""Those who are crowded walk faster. Run it with `mpiexec -n 4 python crowd.py`."""

import quoin

world = quoin.World(seed=1)
world.component("Position", "x: f32, y: f32")
world.component("Crowding", "n: i32")
world.space("Position", wrap=(100, 100))


@world.system("mut Crowding @other, within(Position, 3, @other)")
def count(query, dt):
    query.update(".n += 1")


@world.system("mut Position mut Crowding", after=count)
def walk(query, dt):
    for batch in query.batches():
        luck = world.random_for("luck", batch.entities)
        batch["Position"]["x"] += batch["Crowding"]["n"] * luck
        batch["Crowding"]["n"] = 0


with quoin.Cluster(world, "Position", 3) as cluster:
    x, y = world.random("place").uniform(0, 100, (2, 2000))
    world.spawn_many(2000, Position={"x": x, "y": y}, Crowding={"n": 0})
    world.run(50)
    state = cluster.hash()
    if cluster.rank == 0:
        print(f"{state:016x}")
