"""Components, entities, resources, relations and random streams."""

import dataclasses
import enum
import gc
import weakref

import numpy as np
import pytest
from things import Everything, Health, Mood, Position, Velocity

import quoin


def test_a_class_becomes_a_dataclass_with_a_default_for_every_field(world):
    class Colour(enum.IntEnum):
        RED = 3
        BLUE = 1

    @world.component(required=[Position])
    class Paint:
        layers: int = 2
        colour: Colour
        names: list[str]
        owner: quoin.Entity

    assert dataclasses.is_dataclass(Paint)
    entity = world.spawn(Paint)
    assert world.get(entity, Paint) == Paint() == Paint(2, Colour.RED, [], None)
    assert world.components_of(entity) == ["Paint", "Position"]
    world.set(entity, Paint(colour=Colour.BLUE))
    assert world.get(entity, "Paint.colour") is Colour.BLUE


def test_classes_of_one_name_within_components_are_told_apart(world):
    @world.component
    class Wolf:
        class State(enum.IntEnum):
            ASLEEP = 1

        state: "State"

    @world.component
    class Fox:
        class State(enum.IntEnum):
            ASLEEP = 2

        state: "State"

    entity = world.spawn(Wolf, Fox)
    assert world.get(entity, Wolf).state is Wolf.State.ASLEEP
    assert world.get(entity, Fox).state is Fox.State.ASLEEP


def test_every_kind_of_field_comes_back_as_it_went_in(world):
    world.component(Everything)
    friend = world.spawn()
    value = Everything(
        255, 2**64 - 1, 0.1, Mood.ANGRY, friend, "héllo", Position(3, 4), [4, 5, 6], [Position(1)]
    )
    assert world.get(world.spawn(value), Everything) == value
    assert world.get(world.spawn(Everything=True), Everything) == Everything()


def test_a_component_from_text_gives_records(world):
    world.component("Wolf", "age: {type: u8, default: 3}, mood: {enum: [calm, angry]}")
    wolf = world.get(world.spawn(Wolf={"mood": "angry"}), "Wolf")
    assert repr(wolf) == "Wolf(age=3, mood='angry')"
    assert wolf["age"] == wolf.age == 3
    assert world.get(world.spawn(wolf), "Wolf") == wolf


@pytest.mark.parametrize("given", [{"x": 1, "y": 2}, (1, 2), np.array([1, 2]), Position(1, 2)])
def test_the_forms_of_a_value(world, given):
    assert world.get(world.spawn(Position=given), Position) == Position(1, 2)


def test_a_set_leaves_the_fields_that_it_does_not_name(world):
    entity = world.spawn(Position(1, 2))
    world.set(entity, Position={"y": 5}, Health={"alert": True})
    world.set(entity, "Health.hp", 3)
    assert world.get(entity, Position) == Position(1, 5)
    assert world.get(entity, Health) == Health(3, True)


def test_a_ref_writes_to_the_world_and_follows_its_entity(world):
    world.component(Everything)
    other, entity = world.spawn(Everything), world.spawn(Everything)
    ref = world.ref(entity, Everything)
    world.despawn(other)
    world.add(entity, "Sheep")
    ref.at.x += 1
    ref.route = [*ref.route, Position(7)]
    assert world.get(entity, Everything) == Everything(at=Position(2, 2), route=[Position(7)])
    world.remove(entity, Everything)
    with pytest.raises(quoin.NotFoundError, match="has no Everything"):
        ref.small = 1
    assert not world.has(entity, Everything)


def test_an_entitys_life(world):
    entity = world.spawn("Sheep", Name="dolly")
    copy = world.clone(entity)
    assert world.lookup("dolly") == entity
    assert world.path(entity) == "dolly"
    assert world.get(entity, Position) is None
    world.enable(entity, False)
    assert list(world.query("Sheep").entities()) == [copy]
    world.toggle(copy, "Sheep", False)
    assert world.has(copy, "Sheep")
    assert not world.is_on(copy, "Sheep")
    world.despawn(entity)
    assert entity not in world
    with pytest.raises(quoin.DeadEntityError, match=f"#{entity.slot}.{entity.generation}"):
        world.get(entity, Position)
    world.clear()
    assert world.stats().entities == 0


def test_resources(world):
    assert world.resource(Health) is None
    world.set_resource(Health(hp=3))
    world.resource(Health).hp += 1
    world.set_resource(Health={"alert": True})
    assert world.get(world.resource_entity(Health), Health) == Health(4, True)
    world.remove_resource(Health)
    assert world.resource(Health) is None


def test_a_migration_keeps_the_fields_that_stay(world):
    entity = world.spawn(Health(3))
    world.get_many([entity], "Health.hp")
    world.migrate("Health", "hp: f64, armor: {type: u8, default: 2}")
    assert vars(world.get(entity, "Health")) == {"hp": 3, "armor": 2}
    assert world.get_many([entity], "Health.hp").dtype == np.float64


def test_links(world):
    world.relation("Likes", "weight: f32", many=True)
    a, b, c = (world.spawn() for _ in range(3))
    world.link(a, "Likes", b, {"weight": 2})
    world.link(a, "Likes", c)
    world.link(a, "Likes", b)
    assert world.targets(a, "Likes") == [b, c]
    assert world.sources(c, "Likes") == [a]
    assert world.link_data(a, "Likes", b).weight == 2
    world.unlink(a, "Likes", b)
    assert world.target(a, "Likes") == c
    world.unlink_all(a, "Likes")
    assert world.target(a, "Likes") is None

    world.link(b, "ChildOf", a)
    world.link(c, "ChildOf", b)
    assert world.ancestors(c) == [b, a]
    assert world.descendants(a) == [b, c]
    with pytest.raises(quoin.CycleError):
        world.link(a, "ChildOf", c)


def test_links_as_index_arrays(world):
    world.relation("Likes", "weight: f32", many=True)
    e = world.spawn_many(4)
    world.link_many(e[[0, 0, 2]], "Likes", e[[1, 3, 0]], {"weight": [1, 2, 3]})
    links = world.links("Likes")
    ends = links.entities[links.source], links.entities[links.target]
    assert list(zip(*ends, links.data["weight"], strict=True)) == [
        (e[0], e[1], 1),
        (e[0], e[3], 2),
        (e[2], e[0], 3),
    ]
    some = world.links("Likes", among=e[[2, 1, 0]])
    assert (list(some.source), list(some.target), list(some.data.weight)) == (
        [0, 2],
        [2, 1],
        [3, 1],
    )


def test_many_links_are_made_wholly_or_not_at_all(world):
    e = world.spawn_many(3)
    before = world.hash()
    with pytest.raises(quoin.CycleError):
        world.link_many(e, "ChildOf", np.roll(e, 1))
    assert world.hash() == before


@pytest.mark.parametrize("spread", [1, 100_000])
def test_positions_tell_generations_apart(spread):
    among = np.array([1 << 32 | 3 * spread, 1 << 32 | spread, 2 << 32 | 2 * spread], np.uint64)
    wanted = [among[1], 1 << 32 | 2 * spread, 0, among[0], 1 << 32 | 4 * spread]
    assert list(quoin.positions(wanted, among)) == [1, -1, -1, 0, -1]
    assert list(quoin.positions(wanted[:2], [*among, wanted[1]])) == [1, 3]


def test_spawning_many_from_arrays(world):
    world.component(Everything)
    entities = world.spawn_many(
        3,
        "Sheep",
        Position=np.arange(6).reshape(3, 2),
        Velocity=(1, 2),
        Health=[Health(1), {"hp": 2}, Health(3)],
        Everything={
            "mood": ["CALM", "ANGRY", "CALM"],
            "word": ["a", "b", "c"],
            "at": {"x": [7, 8, 9]},
            "size": np.eye(3),
            "large": [0, 2**63 + 1, 1],
        },
    )
    assert world.get(entities[1], Position) == Position(2, 3)
    assert world.get(entities[2], Velocity) == Velocity(1, 2)
    assert list(world.get_many(entities, "Health.hp")) == [1, 2, 3]
    assert world.get(entities[1], Everything) == Everything(
        large=2**63 + 1, mood=Mood.ANGRY, word="b", at=Position(8, 2), size=[0, 1, 0]
    )
    assert len(world.spawn_many(0, Position={"x": []})) == 0


def test_changing_many(world):
    e = world.spawn_many(4, Position={"y": 9})
    world.set_many(e[::-1], "Position.x", np.arange(4))
    world.set_many(e[:2], Health={"hp": [1, 2]}, Name=["a", "b"])
    assert world.get_many(e, Position).matrix.tolist() == [[3, 9], [2, 9], [1, 9], [0, 9]]
    assert list(world.get_many(e[:2], "Name")["value"]) == ["a", "b"]
    world.add_many(e[1:3], Health)
    world.remove_many(e[:1], Health)
    assert list(world.has_many(e, Health)) == [False, True, True, False]
    assert list(world.get_many(e[1:3], "Health.hp")) == [2, 10]
    world.despawn(e[[0, 3]])
    assert list(world.alive_many(e)) == [False, True, True, False]


def test_a_set_of_many_may_be_given_views_of_what_it_writes(world):
    e = world.spawn_many(3, Position=[[1, 4], [2, 5], [3, 6]])
    for batch in world.query("Position").batches():
        world.set_many(e[::-1], Position={"x": batch["Position.y"], "y": batch["Position.x"]})
    assert world.get_many(e, Position).matrix.tolist() == [[6, 3], [5, 2], [4, 1]]


def test_random_streams_follow_the_seed_and_not_each_other():
    first, second, other = quoin.World(seed=5), quoin.World(seed=5), quoin.World(seed=6)
    second.random("unrelated")
    draws = [world.random("births").random(4).tolist() for world in (first, second, other, first)]
    assert draws[0] == draws[1]
    assert draws[0] != draws[2]
    assert draws[0] != draws[3]
    first.seed = 5
    assert first.random("births").random(4).tolist() == draws[0]


def test_an_entitys_random_number_depends_on_the_step_and_not_on_the_order(world):
    entities = world.spawn_many(50)
    numbers = world.random_for("fire", entities)
    assert np.array_equal(world.random_for("fire", entities[::-1]), numbers[::-1])
    world.step()
    assert not np.isin(world.random_for("fire", entities), numbers).any()


def test_a_world_whose_callbacks_refer_to_it_is_collected():
    def make():
        world = quoin.World()
        world.component("Sheep")
        query = world.query("Sheep")
        world.system("Sheep")(lambda _, dt: query.count())
        world.observe("remove", "Sheep")(lambda _: world.spawn())
        world.spawn("Sheep")
        world.step()
        return weakref.ref(world)

    reference = make()
    gc.collect()
    assert reference() is None
    assert not any(isinstance(one, quoin.Query) and one.text == "Sheep" for one in gc.get_objects())


def test_reprs(world):
    entity = world.spawn(Position(1, 2))
    query = world.query("Position")
    batch = query.arrays()
    assert repr(entity) == f"Entity(#{entity.slot}.1)"
    assert repr(world) == "<World with 2 entities and 0 systems, seed 1>"
    assert repr(query) == "<Query 'Position'>"
    assert repr(batch) == "<Batch of 1 rows: Position>"
    assert repr(batch[Position]) == "<Columns Position.x: float32, Position.y: float32>"
    assert repr(world.ref(entity, Position)) == "<Ref to Position(x=1.0, y=2.0)>"
    world.close()
    assert repr(world) == "<World, closed>"


def test_an_enum_that_arrays_would_never_equal_is_refused(world):
    class Stage(enum.Enum):
        WELL = 0

    class Person:
        stage: Stage

    with pytest.raises(quoin.WrongTypeError, match="make Stage an IntEnum"):
        world.component(Person)


def test_rows_cannot_come_from_a_set(world):
    with pytest.raises(quoin.WrongTypeError, match="no order"):
        world.spawn_many(2, Name={"value": {"Ada", "Bo"}})
