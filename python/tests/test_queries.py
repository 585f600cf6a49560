"""Queries, their batches, and how long arrays over the world's memory last."""

import gc
import weakref

import numpy as np
import pytest
from things import Everything, Health, Mood, Position, Velocity

import quoin


def only_batch(query):
    (batch,) = query.batches()
    return batch


def address(world):
    return only_batch(world.query("Position"))["Position.x"].ctypes.data


def test_arrays_are_the_worlds_own_memory_and_a_step_copies_nothing(world):
    entities = world.spawn_many(100, Position, Velocity={"x": 2})
    before = address(world)

    @world.system("mut Position Velocity")
    def move(query, dt):
        for batch in query.batches():
            position = batch[Position].matrix
            position += batch[Velocity].matrix * dt
            assert world.get(entities[0], Position).x == position[0, 0]
            assert position.ctypes.data == before

    world.run(3)
    assert world.get(entities[99], Position) == Position(6, 0)
    assert address(world) == before


def test_without_mut_nothing_can_be_written(world):
    entity = world.spawn(Position(1, 2))
    query = world.query("Position")
    for batch in query.batches():
        x = batch["Position"]["x"]
        with pytest.raises(ValueError, match="read-only"):
            x += 1
        for array in (x, x[:], np.asarray(memoryview(x))):
            with pytest.raises(ValueError, match="WRITEABLE"):
                array.setflags(write=True)
        with pytest.raises(quoin.ReadOnlyError, match="mut Position"):
            batch["Position"]["x"] = 3
    with pytest.raises(quoin.ReadOnlyError, match="mut Position"):
        next(iter(query))[1].x = 3
    with pytest.raises(quoin.ReadOnlyError, match="set_many"):
        world.query("mut Position").arrays()["Position.x"] = 3
    with pytest.raises(ValueError, match="read-only"):
        world.get_many([entity], Position).x[0] = 3
    assert world.get(entity, Position) == Position(1, 2)


def test_every_kind_of_field_in_a_batch(world):
    world.component(Everything)
    a, b = world.spawn_many(2, Everything)
    for batch in world.query("mut Everything").batches():
        columns = batch[Everything]
        columns.mood[1] = Mood.ANGRY
        columns.friend = batch.entities[::-1]
        columns["at"]["x"] += 1
        columns.size[:, 2] = 9
        columns.word = ["one", "two"]
        assert list(columns.word) == ["one", "two"]
        assert not columns.word.flags.writeable
        with pytest.raises(quoin.InvalidError, match="one number type"):
            np.asarray(columns)
    assert world.get(b, Everything) == Everything(
        mood=Mood.ANGRY, friend=a, at=Position(2, 2), size=[1, 2, 9], word="two"
    )


def test_optional_fetches_resources_and_targets(world):
    world.set_resource(Health(hp=0))
    parent = world.spawn(Position(5, 6), Velocity(1, 1))
    child = world.spawn(Position)
    world.link(child, "ChildOf", parent)
    query = world.query("Position ?Velocity has(Sheep) ?ChildOf:Position mut res Health")
    seen = {}
    for batch in query.batches():
        batch["Health"]["hp"] += len(batch)
        assert not batch["has(Sheep)"].any()
        above = batch["ChildOf:Position.x"]
        seen[batch.entities[0]] = ("Velocity" in batch, None if above is None else above[0])
    assert seen == {parent: (True, None), child: (False, 5)}
    assert world.resource(Health).hp == 2

    whole = query.arrays()
    assert list(whole.present(Velocity)) == [e == parent for e in whole.entities]
    rows = {entity: (velocity is None, sheep, up) for entity, _, velocity, sheep, up, _ in query}
    assert rows == {parent: (False, False, None), child: (True, False, Position(5, 6))}


def test_a_row_has_all_components_as_a_dict(world):
    entity = world.spawn(Position(1, 2), Health(3))
    assert list(world.query("mut *")) == [
        (entity, {"Position": Position(1, 2), "Health": Health(3)})
    ]


def test_a_join(world):
    world.relation("Likes", "weight: f32", many=True)
    e = world.spawn_many(3, Health={"hp": [1, 2, 3]})
    world.link_many(e[[0, 0, 1]], "Likes", e[[1, 2, 2]], {"weight": [4, 5, 6]})
    query = world.query("Health @friend @friend:Health, Likes[@friend]")
    wanted = [(1, e[1], 2), (1, e[2], 3), (2, e[2], 3)]

    def rows(batch):
        return zip(batch["Health.hp"], batch["@friend"], batch["@friend:Health.hp"], strict=True)

    assert list(rows(query.arrays())) == wanted
    assert [row for batch in query.batches() for row in rows(batch)] == wanted
    assert [(own.hp, friend, its.hp) for _, own, friend, its in query] == wanted
    first_links = world.query("Likes").arrays()
    assert list(first_links.targets("Likes")) == [e[1], e[2]]
    assert list(first_links["Likes.weight"]) == [4, 6]


def test_parameters_order_updates_and_summaries(world):
    e = world.spawn_many(4, Health={"hp": [3, 1, 4, 2], "alert": [True, True, False, False]})
    query = world.query("mut Health, Health.hp > $least", sort_by="Health.hp", least=1)
    assert list(query.entities()) == list(e[[3, 0, 2]])
    assert (len(query), query.first(), e[0] in query, e[1] in query) == (3, e[3], True, False)
    assert query.bind(least=np.int64(2)).update("Health.hp *= $k", k=np.float32(10)) == 2
    with pytest.raises(quoin.InvalidError, match=r"\$k"):
        query.update("Health.hp *= $k")
    assert world.query("Health").summary("count, sum(Health.hp)", by="Health.alert") == [
        {"Health.alert": False, "count": 2, "sum(Health.hp)": 42},
        {"Health.alert": True, "count": 2, "sum(Health.hp)": 31},
    ]
    for amount in range(200):
        query.update(f"Health.hp += {amount % 2} + 0 * {amount}")
    assert world.get(e[0], Health).hp == 130
    query.despawn()
    assert list(world.alive_many(e)) == [False, True, False, True]


def test_enums_and_entities_as_parameters(world):
    world.component(Everything)
    a, b = world.spawn_many(2, Everything)
    world.query("mut Everything").update("Everything.friend = $who", who=a)
    world.ref(b, Everything).mood = Mood.ANGRY
    world.query("mut Everything").update("Everything.friend = $who", who=np.uint64(a))
    world.query("mut Everything, Everything.mood == CALM").update(
        "Everything.mood = $m", m=Mood.CALM
    )
    text = "Everything, Everything.mood == $mood Everything.friend == $who"
    assert list(world.query(text, mood=Mood.ANGRY, who=a).entities()) == [b]
    assert world.query("Everything, Everything.small > $n", n=Mood.ANGRY).count() == 2


def test_neighbours(world):
    world.space(Position, wrap=(10, 10))
    e = world.spawn_many(3, Position=[[0.5, 5], [9.5, 5], [3, 5]])
    assert list(world.within(Position, 1.5, e[0])) == [e[1]]
    assert list(world.nearest(Position, 2, np.array([3.5, 5]))) == [e[2], e[0]]
    assert list(world.inside(Position, (-1, 0), (1, 9))) == [e[0], e[1]]
    assert world.offset(Position, e[0], e[1]) == (-1, 0)
    assert world.query("@other, within(Position, 1.5, @other)").count() == 2


def test_changes_in_a_loop_wait_for_its_end_but_writes_do_not(world):
    e = world.spawn_many(3, Health)
    for entity, health in world.query("mut Health"):
        world.despawn(e[2])
        born = world.spawn(Health(1))
        world.set(entity, Health={"hp": 5})
        health.hp += 1
        world.random()
        assert not world.alive(born)
    assert sorted(world.query("Health").arrays()["Health.hp"]) == [1, 1, 1, 6, 6]


def test_a_loop_that_is_left_early_applies_its_changes(world):
    world.spawn_many(3, Health)
    query = world.query("Health")
    for entity, _ in query:
        world.despawn(entity)
        break
    assert len(query) == 2

    def fail():
        for batch in query.batches():
            world.despawn_many(batch.entities)
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError) as kept:
        fail()
    world.step()
    assert len(query) == 0
    assert kept.tb is not None


def test_writes_count_as_changes(world):
    world.spawn_many(3, Position)
    changed = world.query("Position, >Position")
    changed.entities()
    for batch in world.query("Position").batches():
        x = batch["Position.x"]
    assert len(changed) == 0
    for batch in world.query("mut Position").batches():
        x = batch["Position.x"]
        x += 1
    assert len(changed.entities()) == 3
    assert len(changed) == 0


def test_a_write_after_a_search_is_seen_by_the_next_and_undone_by_a_restore(world):
    world.space(Position)
    entity = world.spawn(Position)
    checkpoint = world.checkpoint()

    @world.system("mut Position")
    def hop(query, dt):
        x = only_batch(query)["Position.x"][:]
        for place in (10, 20):
            assert len(world.within(Position, 1, (place, 0))) == 0
            x[0] = place
            assert len(world.within(Position, 1, (place, 0))) == 1
        x[0] = 30

    world.step()
    assert list(world.within(Position, 1, (30, 0))) == [entity]
    world.restore(checkpoint)
    assert world.get(entity, Position).x == 0


def test_a_system_does_not_see_its_own_writes_as_changes(world):
    entity = world.spawn(Position)

    @world.system("mut Position, >Position")
    def nudge(query, dt):
        for batch in query.batches():
            batch["Position"]["x"] += 1

    world.run(3)
    assert world.get(entity, Position).x == 1


ENDINGS = {
    "despawn": lambda world, e, _: world.despawn(e[0]),
    "grow": lambda world, e, _: world.spawn_many(100_000, Position),
    "move": lambda world, e, _: world.add_many(e[:5], "Sheep"),
    "remove": lambda world, e, _: world.remove(e[0], Position),
    "migrate": lambda world, e, _: world.migrate("Position", "y: f64, x: f64"),
    "restore": lambda world, e, checkpoint: world.restore(checkpoint),
    "load": lambda world, e, _: world.load_bytes(world.save_bytes(), replace=True),
    "clear": lambda world, e, _: world.clear(),
    "step": lambda world, e, _: world.step(),
    "close": lambda world, e, _: world.close(),
}


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_an_array_that_outlives_its_batch_is_cut_off_from_the_world(ending, sparse):
    world = quoin.World()
    world.component(Position, sparse=sparse)
    world.component("Sheep")
    entities = world.spawn_many(10, Position={"x": np.arange(10)})
    checkpoint = world.checkpoint()
    batch = only_batch(world.query("mut Position"))
    x = batch["Position.x"]
    views = [x[::-1][::-1], memoryview(x), np.asarray(memoryview(x[:])), x.view(np.float32)]

    ENDINGS[ending](world, entities, checkpoint)

    state = None if world.closed else world.hash()
    assert [view.tolist() for view in (x, *views)] == [list(range(10))] * 5
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 99
    with pytest.raises(ValueError, match="WRITEABLE"):
        x.setflags(write=True)
    with pytest.raises(quoin.ClosedError if world.closed else quoin.StaleBatchError):
        batch["Position.x"]
    for index in range(len(views)):
        views[index][index] = 99
    assert world.closed or world.hash() == state
    del x
    with pytest.warns(quoin.LostWriteWarning, match="Position"):
        views.clear()


def test_arrays_of_many_batches_outlive_their_world():
    world = quoin.World()
    world.component(Health)
    world.component("Sheep")
    for tags in ((), ("Sheep",)):
        world.spawn_many(600, *tags, Health={"hp": np.arange(600) % 3})
    query = world.query("mut Health, Health.hp > 0")
    arrays = [batch["Health.hp"] for batch in query.batches()]
    del world, query
    gc.collect()
    litter = [np.full(600, -1) for _ in range(100)]
    assert np.concatenate(arrays).tolist() == [1, 2] * 400
    assert not any(np.shares_memory(arrays[0], other) for other in litter)


def test_a_system_that_keeps_a_view_is_warned_at_the_step_that_writes_it(world):
    entity = world.spawn(Position)
    kept = []

    @world.system("mut Position")
    def keep(query, dt):
        if not kept:
            kept.append(only_batch(query)["Position.x"][:1])
        kept[0] += 1

    world.step()
    with pytest.warns(quoin.LostWriteWarning):
        world.step()
    assert world.get(entity, Position).x == 1


def test_a_loop_that_a_traceback_keeps_is_over(world):
    world.spawn_many(3, Position)
    query = world.query("Position")

    def fail():
        batches = query.batches()
        for _ in batches:
            world.spawn(Health)
            raise KeyboardInterrupt

    with pytest.raises(ZeroDivisionError) as kept:
        sum(1 / position.x for _, position in query)
    with pytest.raises(KeyboardInterrupt) as kept_too:
        fail()
    assert world.spawn() in world
    assert len(world.query("Health")) == 1
    world.step()
    assert kept.tb is not kept_too.tb

    # One that is only waiting in a generator is still open.
    for _ in (row for row in query):
        assert world.spawn() not in world


def test_a_kept_iterator_does_not_keep_its_world():
    def leave_one():
        world = quoin.World()
        world.spawn_many(2)
        rows = iter(world.query("Entity"))
        next(rows)
        return weakref.ref(world)

    left = leave_one()
    gc.collect()
    assert left() is None


def test_assigning_several_fields_is_a_write_to_the_arrays(world):
    entity = world.spawn(Position(1, 2))
    heard = []
    world.observe("set", Position)(heard.append)
    (batch,) = world.query("mut Position").batches()
    batch[Position] = {"x": batch["Position.y"], "y": batch["Position.x"]}
    batch[Position].matrix = batch[Position].matrix * 10
    assert (world.get(entity, Position), heard) == (Position(20, 10), [])
