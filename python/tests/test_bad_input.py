"""A mistake raises an exception that names it, and changes nothing."""

import contextlib
import inspect
import random
import re

import numpy as np
import pytest
from things import Everything, Health, Mood, Position

import quoin

Invalid, Missing, Field = quoin.InvalidError, quoin.NotFoundError, quoin.UnknownFieldError

# Each is given three values of a component.
BAD_VALUES = [
    ("Position", {"x": np.arange(4)}, Invalid, "Position.x needs the shape (3,)"),
    ("Position", {"x": np.zeros((3, 1))}, Invalid, "(3, 1)"),
    ("Position", {"x": [[1], [2, 3], 4]}, Invalid, "Position.x"),
    ("Position", np.zeros((3, 3)), Invalid, "(3, 2)"),
    ("Position", {"y": 1, "xx": 1}, Field, "Position has no field 'xx'; did you mean 'x'?"),
    ("Position", {"x": [0, 1e300, 0]}, Invalid, "Position.x is float32"),
    ("Position", {"x": np.array([0, 2**24 + 1, 0])}, Invalid, "16777217"),
    ("Position", {"x": np.array([0, 2**63 - 1, 0])}, Invalid, "Position.x"),
    ("Position", {"x": np.ones(3, complex)}, Invalid, "complex128"),
    ("Position", {"x": ["1", "2", "3"]}, Invalid, "Position.x"),
    ("Position", {"x": [1, None, 3]}, Invalid, "Position.x in row 1"),
    ("Position", {"x": np.ma.array([1, 2, 3], mask=[0, 1, 0])}, Invalid, "masked"),
    ("Health", {"hp": np.array([1, 1.5, 2])}, Invalid, "Health.hp is int32, which cannot hold 1.5"),
    ("Health", {"hp": np.array([1, np.nan, 2])}, Invalid, "nan"),
    ("Health", {"hp": np.array([1, 2**31, 2])}, Invalid, "2147483648"),
    ("Health", {"hp": np.array([1, 2**31, 2], np.uint32)}, Invalid, "2147483648"),
    ("Health", {"hp": np.array([1, 2**31, 2], np.float32)}, Invalid, "Health.hp"),
    ("Health", {"hp": 1, "alert": [0, 1, 2]}, Invalid, "Health.alert"),
    ("Everything", {"small": -1}, Invalid, "Everything.small"),
    ("Everything", {"large": np.array([1, -1, 1])}, Invalid, "Everything.large"),
    ("Everything", {"large": [1, 2**64, 1]}, Invalid, "Everything.large"),
    ("Everything", {"mood": [1, 2, 5]}, Invalid, "Everything.mood"),
    ("Everything", {"mood": ["CALM", "SAD", "CALM"]}, Invalid, "SAD"),
    ("Everything", {"friend": np.ones(3)}, Invalid, "Everything.friend"),
    ("Everything", {"word": ["a", "b\0c", "d"]}, Invalid, "zero byte"),
    ("Everything", {"word": ["a", "b"]}, Invalid, "Everything.word"),
    ("Everything", {"size": np.zeros((3, 2))}, Invalid, "(3, 3)"),
    ("Everything", {"route": [[], [{"z": 1}], []]}, Field, "'z'"),
]


@pytest.fixture
def entities(world):
    world.component(Everything)
    world.space(Position)
    return world.spawn_many(3, Position, Health, Everything)


@contextlib.contextmanager
def refused(world, error, words):
    before = world.hash()
    with pytest.raises(error, match=re.escape(words)):
        yield
    assert world.hash() == before


@pytest.mark.parametrize(("name", "given", "error", "words"), BAD_VALUES)
def test_bad_arrays(world, entities, name, given, error, words):
    with refused(world, error, words):
        world.spawn_many(3, Velocity=True, **{name: given})
    with refused(world, error, words):
        world.set_many(entities, Velocity=True, **{name: given})
    for batch in world.query(f"mut {name}").batches():
        with refused(world, error, words):
            batch[name] = given


BAD_CALLS = [
    (lambda w, e: w.spawn(Positon=True), Missing, "did you mean 'Position'?"),
    (lambda w, e: w.spawn(Position(), Position=True), quoin.ConflictError, "Position"),
    (lambda w, e: w.spawn(3), TypeError, "3"),
    (lambda w, e: w.spawn(Position=(1, 2, 3)), Invalid, "Position has 2 fields"),
    (lambda w, e: w.spawn(Sheep=False), TypeError, "Sheep"),
    (lambda w, e: w.spawn_many(-1), Invalid, "-1"),
    (lambda w, e: w.spawn_many(2**40, Position), quoin.LimitError, "entities"),
    (lambda w, e: w.set(e[0], Position={"x": 1}, Health={"hp": 0.5}), Invalid, "Health.hp"),
    (lambda w, e: w.set(e[0], Health={"hp": "1"}), Invalid, "Health.hp"),
    (lambda w, e: w.set(e[0], Health={"hp": 10**400}), Invalid, "out of range"),
    (lambda w, e: w.set_resource(QuoinRandom=True), Invalid, "QuoinRandom"),
    (lambda w, e: w.get(e[0], "Health.ph"), Field, "'ph'"),
    (lambda w, e: w.get(1.0, Health), TypeError, "float"),
    (lambda w, e: w.get(e, Health), TypeError, "ndarray"),
    (lambda w, e: setattr(w.ref(e[0], Health), "ph", 1), AttributeError, "'ph'"),
    (lambda w, e: w.get_many(e, "Velocity.x"), Missing, "has no Velocity"),
    (lambda w, e: w.despawn_many(e.astype(float)), TypeError, "float64"),
    (lambda w, e: w.despawn_many([e[0], 12345]), quoin.DeadEntityError, "#12345.0"),
    (lambda w, e: w.add_many([e[0], 12345], "Sheep"), quoin.DeadEntityError, "#12345.0"),
    (lambda w, e: w.set_many([e[0], 12345], "Health.hp", 1), quoin.DeadEntityError, "#12345.0"),
    (lambda w, e: w.link_many(e[:2], "ChildOf", [e[2], 12345]), quoin.DeadEntityError, "#12345.0"),
    (lambda w, e: w.link_many(e, "ChildOf", e[:2]), Invalid, "3 sources"),
    (lambda w, e: w.link(e[0], Health, e[1]), Invalid, "not a relation"),
    (lambda w, e: w.query("Health, Shep"), Missing, "did you mean 'Sheep'?"),
    (lambda w, e: w.query("Health\0"), Invalid, "zero byte"),
    (lambda w, e: w.query("Health", sortby="Health.hp"), Missing, "sortby"),
    (lambda w, e: w.query("Health").arrays()["Helth"], Missing, "did you mean 'Health'?"),
    (lambda w, e: w.query("Health").update("Health.hp = 1"), quoin.Error, "mut"),
    (lambda w, e: w.within(Position, 1, (1, 2, 3)), Invalid, "2 numbers"),
    (lambda w, e: w.within(Health, 1, (1, 2)), Missing, "no space"),
    (lambda w, e: w.component("Health", "hp: f64"), quoin.ConflictError, "Health"),
    (
        lambda w, e: w.component(type("Odd", (), {"__annotations__": {"x": set}})),
        TypeError,
        "Odd.x",
    ),
    (lambda w, e: w.component(type("Odd", (), {"x": 1.0})), Invalid, "Odd.x needs a type"),
    (lambda w, e: w.system("Health")(lambda dt: None), TypeError, "each of its queries"),
    (lambda w, e: w.system(lambda dt: None), TypeError, "system()"),
    (lambda w, e: w.step(float("nan")), Invalid, "nan"),
    (lambda w, e: w.observe("added", Health), Invalid, "added"),
    (lambda w, e: w.load_bytes(b"nonsense", replace=True), Invalid, "snapshot"),
    (lambda w, e: w.load_scene("/no/such/scene.yaml"), OSError, "scene.yaml"),
    (lambda w, e: w.restore(quoin.World().checkpoint()), Invalid, "another world"),
]


@pytest.mark.parametrize(("call", "error", "words"), BAD_CALLS)
def test_bad_calls(world, entities, call, error, words):
    with refused(world, error, words):
        call(world, entities)


def test_where_changes_wait_those_to_the_dead_are_dropped(world, entities):
    world.despawn(entities[1])
    with world.defer():
        world.set_many(entities, "Health.hp", [1, 2, 3])
        world.add_many(entities, "Sheep")
        world.link_many(entities[:2], "ChildOf", entities[1:])
        world.despawn_many(entities[1:])
    assert world.get(entities[0], Health).hp == 1
    assert list(world.query("Sheep !ChildOf").entities()) == [entities[0]]


def test_a_closed_world_refuses_all_that_came_from_it(world, entities):
    query = world.query("mut Health")
    loop = query.batches()
    batch = next(loop)
    ref = world.ref(entities[0], Health)
    world.spawn()
    world.close()
    world.close()
    for use in (world.step, world.spawn, query.count, lambda: batch["Health.hp"], lambda: ref.hp):
        with pytest.raises(quoin.ClosedError, match="the world is closed"):
            use()
    assert list(loop) == []


def odd_arguments(world, entities):
    looped = []
    looped.append(looped)
    return [
        *(None, True, 0, 1, 3, -1, 2**64, 0.5, float("nan"), 1j, b"", object(), print, looped),
        *("", "\0", "\ud800", "Health", "Health.hp", "Everything.route", "ChildOf", "IsResource"),
        *("mut *", "set", "x: f32", "count", "QuoinRandom", "Name", Position, Mood, Mood.CALM),
        *((), (1, 2), [0, 1, 2], {}, {"hp": 1}, {1: 2}, {"": {}}, {"x": [1, 2, 3]}, Health(1)),
        *(entities, entities[0], entities[1], entities[::-1], np.zeros((3, 2)), np.array(1)),
        *(np.array(["a"] * 3, "T"), np.zeros(3, "M8[s]"), np.zeros(3, ">f4"), world, Everything()),
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(2))
def test_odd_arguments_to_every_method_never_break_the_world(world, entities, seed):
    chance = random.Random(seed)
    arguments = odd_arguments(world, entities)
    # These would wait, write files, listen on a port or end the world.
    left_out = {"close", "run", "save", "save_scene", "inspect", "load", "load_scene", "prefab"}
    methods = [
        getattr(owner, name)
        for owner in (world, world.query("mut Health mut Everything"))
        for name, member in inspect.getmembers(type(owner), inspect.isfunction)
        if name[0] != "_" and name not in left_out and member.__module__.startswith("quoin")
    ]
    start = world.save_bytes()
    succeeded = 0
    for turn in range(8000):
        given = chance.choices(arguments, k=chance.randrange(4))
        if given and chance.random() < 0.5:
            given[0] = chance.choice([entities[0], entities, 3])
        names = chance.sample(["Health", "Position", "Everything"], chance.random() < 0.3)
        with contextlib.suppress(quoin.Error, TypeError, ValueError, AttributeError):
            chance.choice(methods)(*given, **{name: chance.choice(arguments) for name in names})
            succeeded += 1
        if turn % 200 == 0:
            world.load_bytes(start, replace=True)
    assert succeeded > 200
    copy = quoin.World()
    copy.load_bytes(world.save_bytes())
    assert world.compare(copy) is None
