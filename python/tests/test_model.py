"""Seeded random operations on a world and on plain dicts, which are compared after each."""

import copy
import pickle
import random

import numpy as np
import pytest
from things import Health, Position

import quoin

pytestmark = pytest.mark.filterwarnings("ignore::quoin.LostWriteWarning")


class Trial:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.world = quoin.World(seed=seed)
        self.world.component(Position)
        self.world.component(Health, sparse=seed % 2 == 1)
        self.world.component("Sheep")
        self.world.relation("Likes")
        self.world.space(Position)
        self.world.index("Health.hp")
        # By entity: its "x", and its "hp", "sheep" and "likes" if it has those.
        self.model = {}
        self.kept = []
        self.adopt(self.world)

    def adopt(self, world):
        self.world = world
        self.saved = None
        self.changed = world.query("Position, >Position")
        self.seen = {}

    def some(self, key="x"):
        entities = [entity for entity, row in self.model.items() if key in row]
        return self.chance.sample(entities, self.chance.randrange(min(len(entities), 12) + 1))

    def numbers(self, count):
        return [self.chance.randrange(40) for _ in range(count)]

    # Each of these may also run while changes are queued.

    def spawn(self):
        xs = self.numbers(self.chance.randrange(20))
        entities = self.world.spawn_many(len(xs), Position={"x": xs, "y": 1}).tolist()
        self.world.set_many(entities, "Position.y", 0)
        self.model |= {entity: {"x": x} for entity, x in zip(entities, xs, strict=True)}

    def despawn(self):
        entities = self.some()
        self.world.despawn_many(entities)
        for entity in entities:
            del self.model[entity]
        for row in self.model.values():
            if row.get("likes") in entities:
                del row["likes"]

    def set_health(self):
        entities = self.some()
        values = self.numbers(len(entities))
        self.world.set_many(entities, Health={"hp": values})
        for entity, hp in zip(entities, values, strict=True):
            self.model[entity]["hp"] = hp

    def remove_health(self):
        for entity in self.some("hp"):
            self.world.remove(entity, Health)
            del self.model[entity]["hp"]

    def tag(self):
        entities = self.some()
        self.world.add_many(entities, "Sheep")
        for entity in entities:
            self.model[entity]["sheep"] = True

    def link(self):
        sources = self.some()
        targets = [self.chance.choice(list(self.model)) for _ in sources]
        self.world.link_many(sources, "Likes", targets)
        for source, target in zip(sources, targets, strict=True):
            self.model[source]["likes"] = target

    def write_arrays(self):
        """With searches and a change of structure between the writes, and arrays that are kept."""
        least = self.chance.choice([0, 20])
        query = self.world.query("mut Position ?mut Health, Position.x >= $least", least=least)
        for batch in query.batches():
            rows = [self.model[entity] for entity in batch.entities.tolist()]
            x = batch["Position.x"][::-1]
            self.world.within(Position, 1, (0, 0))
            x[::-1] = values = self.numbers(len(batch))
            for row, value in zip(rows, values, strict=True):
                row["x"] = value
            if Health in batch:
                batch["Health.hp"] += 1
                for row in rows:
                    row["hp"] += 1
            if self.chance.random() < 0.2:
                self.kept.append(x)
        self.chance.choice([self.spawn, self.despawn, self.tag])()

    def write_rows(self):
        for entity, health in self.world.query("mut Health, Sheep"):
            health.hp -= 1
            self.model[entity]["hp"] -= 1

    def update(self):
        self.world.query("mut Position, Likes{Sheep}").update("Position.x += $by", by=2)
        for row in self.model.values():
            if "likes" in row and "sheep" in self.model[row["likes"]]:
                row["x"] += 2

    QUEUED = (
        spawn,
        despawn,
        set_health,
        remove_health,
        tag,
        link,
        write_arrays,
        write_rows,
        update,
    )

    def in_a_system(self):
        operation = self.chance.choice(self.QUEUED)
        fails = self.chance.random() < 0.3

        @self.world.system(name="once")
        def once(dt):
            self.world.remove_system("once")
            operation(self)
            if fails:
                raise ZeroDivisionError

        if fails:
            with pytest.raises(ZeroDivisionError):
                self.world.step()
        else:
            self.world.step()

    def deferred(self):
        with self.world.defer():
            self.chance.choice(self.QUEUED)(self)

    def roll_back(self):
        if self.saved is not None and self.chance.random() < 0.5:
            checkpoint, model, state = self.saved
            self.world.restore(checkpoint)
            self.model = copy.deepcopy(model)
            assert self.world.hash() == state
        else:
            self.saved = (self.world.checkpoint(), copy.deepcopy(self.model), self.world.hash())

    def go_on_with_a_copy(self):
        twin = pickle.loads(pickle.dumps(self.world))
        assert twin.compare(self.world) is None
        self.world.close()
        self.adopt(twin)

    def through_a_table(self):
        table = self.world.query("Position ?Health").to_pandas()
        table["Position.x"] += 1
        self.world.update_from_pandas(table)
        for row in self.model.values():
            row["x"] += 1

    DIRECT = (in_a_system, in_a_system, deferred, roll_back, go_on_with_a_copy, through_a_table)

    def check(self):
        world, model = self.world, self.model
        changed = set(self.changed.entities().tolist())
        # That ended all batches, so nothing can reach the world through these.
        for array in self.kept[-8:]:
            array[:] = -1
        assert changed >= {e for e, row in model.items() if self.seen.get(e) != row["x"]}
        self.seen = {entity: row["x"] for entity, row in model.items()}

        found = {}
        for entity, at, health, sheep, likes in world.query("Position ?Health has(Sheep) ?Likes"):
            row = {"x": at.x, "hp": health and health.hp, "sheep": sheep or None, "likes": likes}
            found[entity] = {key: value for key, value in row.items() if value is not None}
        assert found == model

        number = self.chance.randrange(40)
        near = {entity for entity, row in model.items() if abs(row["x"] - number) <= 3}
        assert set(world.within(Position, 3, (number, 0)).tolist()) == near
        equal = {entity for entity, row in model.items() if row.get("hp") == number}
        assert set(world.query(f"Entity, Health.hp == {number}").entities().tolist()) == equal
        (totals,) = world.query("Position").summary("sum(Position.x)")
        assert totals["sum(Position.x)"] == sum(row["x"] for row in model.values())
        links = world.links("Likes")
        pairs = np.stack([links.entities[links.source], links.entities[links.target]], axis=1)
        assert dict(pairs.tolist()) == {
            e: row["likes"] for e, row in model.items() if "likes" in row
        }


@pytest.mark.parametrize("seed", range(4))
def test_a_world_agrees_with_its_model(seed):
    trial = Trial(seed)
    for _ in range(150):
        trial.chance.choice(Trial.QUEUED + Trial.DIRECT)(trial)
        trial.check()
    trial.kept.clear()
