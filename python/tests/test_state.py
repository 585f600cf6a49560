"""Pickles, snapshots, checkpoints, scenes, tables and the inspector."""

import copy
import http.client
import json
import pickle
import threading
import urllib.parse

import numpy as np
import pandas as pd
import pytest
from things import Everything, Health, Mood, Position, Velocity

import quoin


class Model:
    def __init__(self):
        self.world = world = quoin.World(seed=3)
        self.births = 0
        world.component(Velocity)
        world.component(Position, required=[Velocity])
        world.space(Position, wrap=(10, 10))
        world.system("mut Position")(self.wander)
        world.system(name="off")(self.never)
        world.enable_system("off", False)
        world.observe("add", Velocity)(self.count)
        world.spawn_many(5, Position)
        self.far = world.query("Position, Position.x > $x", sort_by="Position.x", x=1)

    def wander(self, query, dt):
        for batch in query.batches():
            batch["Position.x"] += self.world.random().random(len(batch))
        self.world.spawn(Position(len(self.world.within(Position, 2, (0, 0)))))

    def never(self, dt):
        raise AssertionError

    def count(self, event):
        self.births += 1


@pytest.mark.parametrize("duplicate", [lambda one: pickle.loads(pickle.dumps(one)), copy.deepcopy])
def test_a_copy_of_a_model_goes_on_as_the_original_does(duplicate):
    model = Model()
    model.world.run(3)
    twin = duplicate(model)
    for one in (model, twin):
        one.world.run(3)
    assert model.world.compare(twin.world) is None
    assert list(twin.far.entities()) == list(model.far.entities()) != []
    assert twin.far.world is twin.world
    assert model.births == twin.births == 11
    assert isinstance(twin.world.get(twin.world.query("Position").first(), Position), Position)


def test_a_pickle_keeps_defaults_and_options_whoever_declared_them(world):
    @world.component(sparse=True)
    class Local:
        level: int = 4

    world.component(Everything)
    world.load_scene(text="types: {Door: {width: {type: f32, default: 2}}, Lock: {code: u8}}")
    world.migrate("Lock", "code: {type: u16, default: 999}")
    world.component("Room", "door: Door", required="Lock")
    world.space(Velocity)
    world.index("Velocity.y")
    world.migrate("Velocity", "speed: f32")
    world.relation("Near", symmetric=True)
    twin = pickle.loads(pickle.dumps(world))
    entity = twin.spawn("Local", "Room", "Door", Everything)
    assert twin.get(entity, "Local") == quoin.Record(level=4)
    assert twin.get(entity, "Room.door.width") == twin.get(entity, "Door.width") == 2
    assert twin.get(entity, "Lock.code") == 999
    assert twin.get(entity, Everything) == Everything()
    other = twin.spawn()
    twin.link(entity, "Near", other)
    assert twin.target(other, "Near") == entity


def test_a_system_that_cannot_be_pickled_is_not_dropped_in_silence(world):
    world.system()(lambda dt: None)
    with pytest.raises((pickle.PicklingError, AttributeError), match="lambda"):
        pickle.dumps(world)


def test_a_copys_system_is_kept_from_changing_the_original(world):
    world.system("Health")(lambda query, dt: query.world.spawn(Health))
    world.observe("add", Health)(lambda event: event.world.add(event.entity, "Sheep"))
    twin = copy.deepcopy(world)
    twin.step()
    assert (len(twin.query("Sheep")), len(world.query("Health"))) == (1, 0)

    world.system()(lambda dt: world.spawn(Health))
    with pytest.raises(quoin.StateError, match="'world' is the original"):
        copy.deepcopy(world).step()
    assert len(world.query("Health")) == 0


def test_a_global_world_is_told_from_an_attribute_of_that_name(world):
    names = {"world": world}
    world.system("Health")(eval("lambda query, dt: query.world.spawn()", names))
    copy.deepcopy(world).step()
    world.system()(eval("lambda dt: world.spawn()", names))
    with pytest.raises(quoin.StateError, match="'world' is the original"):
        copy.deepcopy(world).step()


def test_snapshots(world, tmp_path):
    entity = world.spawn(Health(3))
    world.save(tmp_path / "run.qns", compress=True)
    other = quoin.World(seed=9)
    other.component("Health", "hp: f64")
    with pytest.warns(quoin.LostDataWarning, match="alert"):
        other.load(tmp_path / "run.qns")
    assert (other.get(entity, "Health.hp"), other.seed) == (3, 1)
    with pytest.raises(quoin.Error, match="replace"):
        world.load(tmp_path / "run.qns")
    world.load(tmp_path / "run.qns", merge=True)
    assert len(world.query("Health")) == 2


def test_checkpoints(world):
    entity = world.spawn(Health(3))
    before = world.hash()
    with world.checkpoint() as checkpoint:
        draw = world.random().random()
        world.despawn(entity)
        world.restore(checkpoint)
        assert (world.hash(), world.random().random()) == (before, draw)
    with pytest.raises(quoin.ClosedError, match="checkpoint"):
        world.restore(checkpoint)


def test_scenes_and_prefabs(world, tmp_path):
    file = tmp_path / "farm.yaml"
    file.write_text("entities:\n  dolly: {Sheep: true, Position: {x: 1}}\n")
    scene = world.load_scene(file)
    dolly = scene.find("dolly")
    world.ref(dolly, Position).y = 5
    file.write_text(file.read_text().replace("x: 1", "x: 2"))
    world.scenes()[0].reload()
    assert world.get(dolly, Position) == Position(2, 5)

    prefab = world.prefab(text=world.scene_text(root=dolly))
    lamb = prefab.spawn(Position={"x": 7})
    scene.unload()
    assert (world.get(lamb, Position), world.alive(dolly)) == (Position(7, 5), False)
    world.save_scene(tmp_path / "saved.json")
    other = quoin.World()
    other.load_scene(tmp_path / "saved.json")
    assert other.query("Sheep Position").arrays()["Position.x"].tolist() == [7]


def test_a_table_has_every_field_and_comes_back_the_same(world):
    world.component(Everything)
    world.spawn(Everything(large=2**64 - 1, mood=Mood.ANGRY, route=[Position(1, 2)]), "Sheep")
    world.spawn(Everything(), Position(1, 2), Health(4))
    world.spawn(Velocity(float("nan"), float("nan")), Everything)
    table = world.query("*").to_pandas()
    assert table.index.name == "entity"
    assert list(table["Everything.mood"]) == ["ANGRY", "CALM", "CALM"]
    assert list(table["Everything.size[2]"]) == [3, 3, 3]
    assert list(table["Sheep"]) == [True, False, False]
    assert list(table["Health.hp"].isna()) == [True, False, True]
    table = table.drop(columns=["Velocity.x", "Velocity.y"])

    for original, twin in zip(table.index, world.from_pandas(table), strict=True):
        assert world.has(twin, "Sheep") == world.has(original, "Sheep")
        for component in (Everything, Position, Health):
            assert world.get(twin, component) == world.get(original, component)
    (twin,) = world.from_pandas(world.query("Velocity").to_pandas())
    assert np.isnan(world.get(twin, Velocity).x)


def test_a_table_is_a_copy_that_can_be_edited_and_written_back(world):
    entities = world.spawn_many(3, "Sheep", Position={"x": [1, 2, 3]})
    table = world.query("Position Sheep").to_pandas()
    table.loc[entities[0], ["Position.y", "Sheep"]] = [9, False]
    table["Health.hp"] = [7, 8, 9]
    assert world.get(entities[0], Position).y == 0
    world.update_from_pandas(table.iloc[::-1])
    assert world.get(entities[0], Position) == Position(1, 9)
    assert list(world.get_many(entities, "Health.hp")) == [7, 8, 9]
    assert list(world.has_many(entities, "Sheep")) == [False, True, True]


def test_an_empty_table_keeps_its_columns(world):
    table = world.query("Position ?Health").to_pandas()
    assert list(table.columns) == ["Position.x", "Position.y", "Health.hp", "Health.alert"]
    assert table["Position.x"].dtype == np.float32
    assert len(world.from_pandas(table)) == 0


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"Position.z": [1, 2]}, "'z'"),
        ({"Helth.hp": [1, 2]}, "Helth"),
        ({"Sheep": [True, False], "Health.hp": [1, 0.5]}, "0.5"),
        ({"Sheep": [True, False], "Name.value": ["a", 3]}, "Name.value"),
        ({"Health.hp": [1, None], "Health.alert": [True, True]}, "missing"),
        ({"ChildOf": [1, 2]}, "link_many"),
    ],
)
def test_a_bad_table_changes_nothing(world, columns, words):
    table = pd.DataFrame(columns, pd.Index(world.spawn_many(2), name="entity"))
    before = world.hash()
    for write in (world.from_pandas, world.update_from_pandas):
        with pytest.raises(quoin.Error, match=words):
            write(table)
    assert world.hash() == before


def test_the_inspector_answers_during_steps(world):
    world.spawn_many(3, Health)
    answers = []

    def ask(url):
        connection = http.client.HTTPConnection(url.netloc, timeout=30)
        headers = {"Authorization": f"Bearer {url.fragment}", "Content-Type": "application/json"}
        connection.request("POST", "/api/query", json.dumps({"query": "Health"}), headers)
        answers.append(json.load(connection.getresponse()))
        connection.close()

    with world.inspect() as inspector:
        browser = threading.Thread(target=ask, args=(urllib.parse.urlsplit(inspector.url),))
        browser.start()
        while browser.is_alive():
            world.step()
        inspector.serve(0.01)
    assert answers[0]["total"] == 3
    world.step()
    with pytest.raises(quoin.ClosedError):
        inspector.poll()


def test_a_table_with_a_dead_row_sets_no_tag(world):
    first, second = world.spawn_many(2)
    world.despawn(second)
    with pytest.raises(quoin.DeadEntityError):
        world.update_from_pandas(pd.DataFrame({"entity": [first, second], "Sheep": [True, False]}))
    assert not world.has(first, "Sheep")
