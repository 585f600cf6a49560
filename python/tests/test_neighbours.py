"""Pairs as index arrays, and grids."""

import pickle

import numpy as np
import pytest
from things import Position

import quoin


@pytest.fixture
def crowd(world):
    world.space(Position, wrap=(10, 10))
    world.spawn_many(40, Position=world.random().uniform(0, 10, (40, 2)))
    return world.spawn_many(20, "Sheep", Position=world.random().uniform(0, 10, (20, 2)))


@pytest.mark.parametrize("only_sheep", [False, True])
def test_pairs_agree_with_a_look_at_all(world, crowd, only_sheep):
    pairs = world.pairs(Position, 2.5)
    if only_sheep:
        pairs = pairs.among(crowd[::-1])
        assert pairs.entities.tolist() == crowd[::-1].tolist()
    at = world.get_many(pairs.entities, Position).matrix.astype(float)
    ways = (at[None] - at[:, None] + 5) % 10 - 5
    near = (np.linalg.norm(ways, axis=2) <= 2.5) & ~np.eye(len(at), dtype=bool)
    assert sorted(zip(pairs.source, pairs.target, strict=True)) == list(
        map(tuple, np.argwhere(near))
    )
    assert len(pairs) > len(at)
    assert np.allclose(pairs.offset, ways[pairs.source, pairs.target])
    assert np.allclose(pairs.distance, np.linalg.norm(pairs.offset, axis=1))
    assert pairs.count.tolist() == near.sum(axis=1).tolist()
    assert np.allclose(pairs.sum(at[pairs.target]), near @ at)
    assert np.allclose(pairs.mean(at[pairs.target, 0]) * pairs.count, near @ at[:, 0])


def test_pairs_of_nobody_have_their_shapes_and_outlive_the_world(world):
    world.space(Position)
    assert world.pairs(Position, 1).sum(np.zeros((0, 2))).shape == (0, 2)
    world.spawn(Position(0, 0))
    pairs = world.pairs(Position, 1)
    world.close()
    assert pairs.mean(pairs.offset).tolist() == [[0, 0]]
    assert repr(pairs) == "<Pairs: 0 among 1 entities>"


def test_mistakes_with_pairs_are_named(world, crowd):
    with pytest.raises(quoin.NotFoundError, match="Velocity"):
        world.pairs("Velocity", 1)
    with pytest.raises(quoin.InvalidError, match="radius"):
        world.pairs(Position, -1)
    pairs = world.pairs(Position, 3)
    with pytest.raises(quoin.InvalidError, match=r"values\[pairs.target\]"):
        pairs.sum(pairs.count)
    with pytest.raises(quoin.InvalidError, match="twice"):
        pairs.among([crowd[0], crowd[0]])


@pytest.fixture
def grid(world):
    world.component("Cell", "x: i32, y: i32")
    world.component("Life", "alive: bool, near: u8")
    return quoin.Grid(world, "Cell", 7, 5, wrap=True)


def test_a_glider_crosses_the_seams_whatever_tables_its_cells_are_in(world, grid):
    board = np.zeros((5, 7), bool)
    board[[0, 1, 2, 2, 2], [1, 2, 0, 1, 2]] = True
    cells = world.spawn_many(35, Cell=grid.cells(), Life={"alive": board.ravel()})
    world.add_many(cells[::3], "Sheep")

    @world.system("Cell mut Life")
    def live(query, dt):
        grid.sum(query, "Life.alive", into="Life.near")
        query.update(".alive = .near == 3 || .alive && .near == 2")

    world.run(24)
    assert (world.get_many(cells, "Life.alive") == np.roll(board, (6, 6), (0, 1)).ravel()).all()


def test_counts_follow_the_reach(world, grid):
    centre = world.spawn_many(35, "Life", Cell=grid.cells())[0]
    cells = world.query("Cell mut Life")
    crosses = quoin.Grid(world, "Cell", 7, 5, orthogonal=True)
    for used, options, expected in [
        (grid, {}, 8),
        (grid, {"own_cell": True}, 9),
        (grid, {"steps": 2**40}, 34),
        (grid, {"of": world.query("Cell, Sheep")}, 0),
        (crosses, {"steps": 2}, 5),
    ]:
        used.count(cells, into="Life.near", **options)
        assert world.get(centre, "Life").near == expected


def test_moves_fill_the_empty_cells_and_claims_are_one_to_one(world, grid):
    sheep = world.spawn_many(40, "Cell", "Sheep")
    flock = world.query("mut Cell, Sheep")
    assert grid.move_to_empty(flock) == 34
    assert len(np.unique(world.get_many(sheep, "Cell").matrix, axis=0)) == 35
    first, second = grid.claim(flock, flock)
    assert len({*first, *second}) == 6
    assert not world.get_many([*first, *second], "Cell").matrix.any()
    grid.wander(flock)
    assert world.get_many(first, "Cell").matrix.any(axis=1).all()


def test_a_copy_of_a_world_and_its_grid_goes_on_the_same_way(world, grid):
    world.spawn_many(9, "Cell")
    grid.wander(world.query("mut Cell"))
    copy, copied_grid = pickle.loads(pickle.dumps((world, grid)))
    before = world.hash()
    for one, its_grid in (world, grid), (copy, copied_grid):
        its_grid.move_to_empty(one.query("mut Cell"))
    assert copy.hash() == world.hash() != before


def test_a_mistake_with_a_grid_is_named_and_changes_nothing(world, grid):
    world.spawn_many(9, "Cell", "Life")
    cells, before = world.query("Cell mut Life"), world.hash()
    other = quoin.World()
    other.component("Cell", "x: i32, y: i32")
    for message, call in {
        "to fetch `mut Cell`": lambda: grid.wander(cells),
        "naer": lambda: grid.count(cells, into="Life.naer"),
        "different worlds": lambda: grid.claim(cells, other.query("Cell")),
        "world.query": lambda: grid.wander("mut Cell"),
        "steps is out of range": lambda: grid.count(cells, into="Life.near", steps=-1),
        "from 1 to": lambda: quoin.Grid(world, "Cell", 2**40, 1),
        "'x' of Life": lambda: quoin.Grid(world, "Life", 2, 2),
    }.items():
        with pytest.raises(quoin.Error, match=message):
            call()
    assert world.hash() == before
    world.close()
    with pytest.raises(quoin.ClosedError):
        grid.claim(cells, cells)


def test_the_failure_of_a_second_query_reaches_a_system(world, grid):
    world.spawn("Cell")
    unbound = world.query("Cell, Cell.x > $least")
    world.system("Cell")(lambda own, dt: grid.claim(own, unbound))
    with pytest.raises(quoin.Error, match="least"):
        world.step()
