"""Runs on two ranks. Each also runs the model alone, and the hashes must agree."""

import gc
import importlib.util
from types import SimpleNamespace

import pytest

import quoin

if importlib.util.find_spec("mpi4py") is not None:
    from mpi4py.MPI import COMM_SELF, COMM_WORLD
else:
    # Open MPI's numbers for the two. The first cluster starts MPI, and is the last to be closed.
    COMM_WORLD, COMM_SELF = SimpleNamespace(py2f=lambda: 0), SimpleNamespace(py2f=lambda: 1)
    with pytest.raises(quoin.StateError, match="has not been started"):
        quoin.Cluster(quoin.World(), "Position", 1, COMM_WORLD)


def scatter(communicator):
    world = quoin.World(seed=5)
    world.component("Position", "x: f32, y: f32")
    world.component("Crowding", "n: i32")
    world.space("Position", wrap=(50, 50))
    cluster = quoin.Cluster(world, "Position", 3, communicator)
    x, y = world.random().uniform(0, 50, (2, 500))
    world.spawn_many(500, Position={"x": x, "y": y}, Crowding={"n": 0})
    return world, cluster


def run_crowd(communicator):
    world, cluster = scatter(communicator)

    @world.system("mut Crowding @other, within(Position, 3, @other)")
    def count(query, dt):
        query.update(".n += 1")

    @world.system("mut Crowding Position", after=count)
    def breed(query, dt):
        for _, crowding, position in query:
            crowding.n += int(world.random("mood").integers(3))
            if crowding.n < 3:
                world.spawn(Position={"x": position.x, "y": position.y}, Crowding={"n": 0})

    @world.system("mut Position mut Crowding", after=breed)
    def walk(query, dt):
        for batch in query.batches():
            luck = world.random_for("luck", batch.entities)
            batch["Position"]["x"] += batch["Crowding"]["n"] * luck
            batch["Crowding"]["n"] = 0
            world.despawn_many(batch.entities[luck < 0.02])
            for parent in batch.entities[luck > 0.99]:
                cluster.act_for(parent)
                world.spawn(Position=world.get(parent, "Position"), Crowding={"n": 0})

    world.run(6)
    return world, cluster


def check_same_result():
    world, cluster = run_crowd(COMM_WORLD)
    birds = world.query("Position")
    shares = [rank.entities for rank in cluster.stats()]
    assert cluster.size == 2
    assert birds.count() == sum(shares) != 500
    assert sum(len(batch) for batch in birds.batches()) == shares[cluster.rank] > 100
    state = cluster.hash()
    cluster.save("crowd.qnc")
    world.step()
    assert cluster.hash() != state
    cluster.load("crowd.qnc")
    assert cluster.hash() == state
    with run_crowd(COMM_SELF)[1] as alone:
        assert alone.size == 1
        assert alone.hash() == state
    birds.despawn()
    assert birds.count() == 0
    world.close()


def check_one_rank_stops_all():
    world, cluster = scatter(COMM_WORLD)
    world.system(name="stop")(lambda dt: cluster.rank == 1 and world.stop())
    with cluster:
        assert world.run(5) == 1


def check_parts_do_not_pass_for_the_whole():
    world, cluster = scatter(COMM_WORLD)
    birds = world.query("Position")
    with cluster:
        for call in (birds.arrays, birds.entities, birds.to_pandas, lambda: world.links("ChildOf")):
            with pytest.raises(quoin.StateError, match="spread over a cluster"):
                call()


def check_loop_is_refused(body, words):
    world, cluster = scatter(COMM_WORLD)

    def loop():
        with cluster:
            for _ in world.query("Position").batches():
                if body(world) == "break":
                    break

    with pytest.raises(quoin.StateError, match=words):
        loop()


def check_neighbours_are_not_read_while_they_change():
    world, cluster = scatter(COMM_WORLD)
    world.query("@other:Crowding, within(Position, 3, @other)").count()

    @world.system("mut Crowding @other, within(Position, 3, @other)")
    def copy(query, dt):
        for batch in query.batches():
            batch["Crowding"]["n"] += world.get_many(batch["@other"], "Crowding.n")

    with pytest.raises(quoin.StateError, match="both change Crowding"), cluster:
        world.step()


def check_ghosts_hear_of_set_many():
    world, cluster = scatter(COMM_WORLD)
    crowded = world.query("@other, within(Position, 3, @other) @other{Crowding.n > 0}")
    with cluster:
        assert crowded.count() == 0
        for batch in world.query("Crowding").batches():
            world.set_many(batch.entities, Crowding={"n": 1})
        assert crowded.count() == world.query("@other, within(Position, 3, @other)").count() > 0


def check_one_message(in_system):
    world, cluster = scatter(COMM_WORLD)

    def work(query, dt):
        for _ in query:
            if cluster.rank == 1:
                raise ValueError("only here")
        query.count()

    if in_system:
        world.system("Position")(work)
        with pytest.raises((ValueError, quoin.Error), match="only here"):
            world.step()
        world.close()
    else:
        with pytest.raises((ValueError, quoin.Error), match="only here"), cluster:
            work(world.query("Position"), 1)


def check_collection_ends_no_cluster():
    scatter(COMM_WORLD)
    if first.rank == 0:
        gc.collect()
    first.sync()


_, first = scatter(None)
check_same_result()
check_one_rank_stops_all()
check_parts_do_not_pass_for_the_whole()
check_loop_is_refused(lambda world: world.spawn("Crowding"), "for which entity")
check_loop_is_refused(lambda world: world.random(), "for which entity")
check_loop_is_refused(lambda world: world.query("Crowding").count(), "within a loop")
check_loop_is_refused(lambda world: world.pairs("Position", 1), "list all pairs")
check_loop_is_refused(lambda world: "break", "left early")
check_neighbours_are_not_read_while_they_change()
check_ghosts_hear_of_set_many()
check_one_message(in_system=True)
check_one_message(in_system=False)
check_collection_ends_no_cluster()
