"""Models on square cells."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quoin import _native
from quoin._arrays import count_of
from quoin._base import name_of
from quoin.errors import InvalidError, WrongTypeError
from quoin.query import Query
from quoin.values import Component, EntityArray
from quoin.world import World

# Anything above this is refused or reaches every cell in any case.
_MOST = 2**32 - 1


class Grid:
    """Counts neighbours, moves entities and pairs them, for all matches of a query at once.

    A grid keeps nothing. An entity is in the cell that its component gives, rounded down, and a
    cell holds any number of them. Each query must fetch that component, and what a call reads or
    writes. Random choices come from the world's seed.

    A call reaches the cells that are `steps` away or fewer. That leaves out the entity's own cell,
    unless `own_cell` is set or `steps` is zero.

    Args:
        component: It has the coordinates, in `fields`.
        wrap: Each edge joins the opposite one. Otherwise an entity beyond an edge is in no cell.
        orthogonal: A step is to one of 4 cells (von Neumann), and not of 8 (Moore).
    """

    def __init__(
        self,
        world: World,
        component: Component,
        width: int,
        height: int,
        *,
        wrap: bool = False,
        orthogonal: bool = False,
        fields: tuple[str, str] = ("x", "y"),
    ) -> None:
        if not isinstance(world, World):
            raise WrongTypeError(f"a grid needs a world, not {world!r}")
        names = tuple(fields.split() if isinstance(fields, str) else fields)
        if len(names) != 2 or not all(isinstance(name, str) for name in names):
            raise InvalidError(f"a grid needs the names of two fields, not {fields!r}")
        self._world = world
        self._component = name_of(component)
        self._options: dict[str, Any] = {
            "x": names[0],
            "y": names[1],
            "width": min(count_of(width, "the width"), _MOST),
            "height": min(count_of(height, "the height"), _MOST),
            "wrap": bool(wrap),
            "orthogonal": bool(orthogonal),
        }
        self._handle  # noqa: B018 (This checks it.)

    @cached_property
    def _handle(self) -> _native.Grid:
        return _native.grid(self._world._native, self._component, self._options)

    @cached_property
    def _everyone(self) -> Query:
        return self._world.query(self._component)

    def cells(self) -> NDArray[np.int64]:
        """The x and y of every cell, in a row each, for `spawn_many` or to choose from."""
        width, height = self._options["width"], self._options["height"]
        return np.stack([np.tile(np.arange(width), height), np.repeat(np.arange(height), width)], 1)

    def count(
        self,
        query: Query,
        *,
        into: str,
        of: Query | None = None,
        steps: int = 1,
        own_cell: bool = False,
    ) -> None:
        """Sets a field of each match to the number of matches of `of` around it.

        `grid.count(sheep, of=wolves, into="Sheep.threats")`. Without `of`, the matches count each
        other.
        """
        self._sum(query, "", into, of, steps, own_cell)

    def sum(
        self,
        query: Query,
        field: str,
        *,
        into: str,
        of: Query | None = None,
        steps: int = 1,
        own_cell: bool = False,
    ) -> None:
        """The same for the sum of one of their fields, which is a number or a bool.

        `grid.sum(cells, "Life.alive", into="Life.neighbours")`. An integer field takes the sum
        truncated and clamped, and a bool whether it is not zero.
        """
        if not field:
            raise InvalidError("a sum needs a field; without one, use `count`")
        self._sum(query, field, into, of, steps, own_cell)

    def wander(self, query: Query, *, steps: int = 1, own_cell: bool = False) -> None:
        """Moves each match to a random cell around it, whoever else is there."""
        _native.wander(self._handle, _steps(steps), bool(own_cell), _native_of(query))

    def move_to_empty(self, query: Query, *, among: Query | None = None) -> int:
        """Moves the matches, one by one in a random order, to random empty cells anywhere.

        A cell is empty if it holds none of them, and no match of `among`, which by default is every
        entity with the grid's component. Returns how many found one; the others stay.
        """
        others = self._everyone if among is None else among
        return _native.move_to_empty(self._handle, _native_of(query), _native_of(others))

    def claim(
        self, query: Query, targets: Query, *, steps: int = 0, own_cell: bool = True
    ) -> tuple[EntityArray, EntityArray]:
        """Lets the matches, one by one in a random order, each claim a random target in reach.

        `eaters, eaten = grid.claim(wolves, sheep)` gives the two entities of each claim at one
        index. No entity is in two claims, so `grid.claim(people, people)` finds partners.
        """
        queries = _native_of(query), _native_of(targets)
        return _native.claim(self._handle, _steps(steps), bool(own_cell), *queries)

    def _sum(
        self, query: Query, field: str, into: str, of: Query | None, steps: int, own_cell: bool
    ) -> None:
        if not isinstance(field, str) or not isinstance(into, str):
            raise WrongTypeError(f"a field is named as 'Life.alive' is, not {field!r} and {into!r}")
        queries = _native_of(query), _native_of(query if of is None else of)
        _native.sum_around(self._handle, _steps(steps), bool(own_cell), *queries, field, into)

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("_world", "_component", "_options")}

    def __repr__(self) -> str:
        return f"<Grid of {self._component}, {self._options['width']} by {self._options['height']}>"


def _steps(steps: int) -> int:
    return min(count_of(steps, "the number of steps"), _MOST)


def _native_of(query: Query) -> _native.Query:
    if not isinstance(query, Query):
        raise WrongTypeError(f"a grid works on a system's query or `world.query`, not {query!r}")
    return query._native
