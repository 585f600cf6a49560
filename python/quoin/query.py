"""Queries."""

import functools
import itertools
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, cast

from quoin import _native
from quoin._base import Components, name_of
from quoin._native import Query as NativeQuery
from quoin.batch import Batch, Fetched, Mode, Run, Source
from quoin.errors import StateError
from quoin.ref import Ref
from quoin.values import Component, Entity, EntityArray, EntityLike

if TYPE_CHECKING:
    import pandas as pd

    from quoin.world import World

T = TypeVar("T")


class QueryOptions(NamedTuple):
    """What queries and systems both take; see `World.query`."""

    sort_by: str = ""
    descending: bool = False
    shuffled: bool = False
    parents_first: Component = ""
    late: bool = False

    def native(self) -> dict[str, Any]:
        """As the native module takes them."""
        return {
            "sort_by": self.sort_by or "",
            "descending": bool(self.descending),
            "shuffled": bool(self.shuffled),
            "parents_first": name_of(self.parents_first or ""),
            "late": bool(self.late),
        }


class Query:
    """The entities that match a text such as "mut Position Velocity, !Asleep".

    `World.query` makes one, and a system is given its own. Each use sees the world as it is then.
    With a term such as `>Health`, each use but `count`, `first` and `in` consumes the changes.
    """

    def __init__(
        self,
        world: Components,
        native: NativeQuery,
        text: str,
        options: dict[str, Any] | None = None,
    ) -> None:
        self._world = world
        self._native = native
        self._options = options  # None for a system's
        self._parameters: dict[str, Any] = {}
        self.text = text

    @property
    def world(self) -> "World":
        """Its world. A system that uses this, and no variable, also works in a copy of that."""
        return cast("World", self._world)

    @functools.cached_property
    def _native(self) -> NativeQuery:
        """In a copy it is made at its first use, since the world may be unpickled only later."""
        native = _native.query(self._world._native, self.text, self._options or {})
        for name, value in self._parameters.items():
            _native.bind(native, name, value)
        return native

    def __getstate__(self) -> dict[str, Any]:
        if self._options is None:
            raise StateError("a system's query cannot be copied")
        return {name: value for name, value in vars(self).items() if name != "_native"}

    def batches(self) -> Iterator[Batch]:
        """Loops over stretches of matches, whose fields are arrays over the world's own memory.

        Those of a `mut` fetch can be written, and all its rows count as changed. Batches last until
        their system returns. Outside a system they last through their loop, and then until the
        next call that changes the world or runs a query. An array that is kept beyond that becomes
        a read-only copy.

        Entities with the same components are one batch, but a filter on values cuts that into
        pieces. For many small pieces, `arrays` with `World.set_many` is quicker.
        """
        run = Run(self._world, self._native, Mode.BATCHES)
        stretches = map(slice, [0, *run.ends], run.ends)
        yield from self._loop(run, map(Batch, itertools.repeat(run), itertools.count(), stretches))

    def arrays(self) -> Batch:
        """All matches as one batch of read-only copies, which lasts for ever."""
        self._world._need_whole("list a query's arrays")
        run = Run(self._world, self._native, Mode.COPIES)
        return Batch(run, 0, slice(0, len(run.entities)))

    def entities(self) -> EntityArray:
        """The matches."""
        self._world._need_whole("list a query's entities")
        return _native.run(self._native, Mode.ENTITIES)[1]

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        """Loops over the matches one by one: `for entity, position, velocity in query`.

        A component or a resource comes as a `Ref`, a relation as its first target, and what is
        read from another entity as a copy. What is optional and absent is None. `*` comes last,
        as a dict by name.
        """
        run = Run(self._world, self._native, Mode.ROWS)
        entities = run.entities.tolist()
        cells = [self._cells(run, item, entities) for item in run.items if not item.through_all]
        rest = {i.label: self._cells(run, i, entities) for i in run.items if i.through_all}
        if rest:
            rows = (zip(rest, row, strict=True) for row in zip(*rest.values(), strict=True))
            cells.append({name: ref for name, ref in row if ref is not None} for row in rows)
        yield from self._loop(run, zip(map(_entity_or_none, entities), *cells, strict=True))

    def count(self) -> int:
        """How many rows it has."""
        return _native.count(self._native)

    __len__ = count

    def first(self) -> Entity | None:
        """The first match, which with `sort_by` is the least."""
        return _native.first(self._native)

    def __contains__(self, entity: EntityLike | None) -> bool:
        return _native.matches(self._native, entity)

    def bind(self, /, **parameters: Any) -> Self:
        """Gives `$name` in the text a value, which stays until the next. Returns the query."""
        for name, value in parameters.items():
            _native.bind(self._native, name, value)
            self._parameters = self._parameters | {name: value}
        return self

    def update(self, text: str, /, **parameters: Any) -> int:
        """Assigns to every match at native speed, and returns their number.

        `query.update("Position.x += Velocity.x * $speed", speed=2)`
        """
        return _native.update(self._native, text, parameters)

    def summary(
        self, text: str, by: str = "", *, sort_by: str = "", descending: bool = False
    ) -> list[dict[str, Any]]:
        """Measures the matches, and gives a dict for each group, or just one without `by`.

        `query.summary("count, mean(Health.hp)", by="Team.id")`
        """
        return _native.summary(self._native, text, by or "", sort_by or "", bool(descending))

    def despawn(self) -> None:
        """Despawns every match."""
        matches = _native.run(self._native, Mode.ENTITIES)[1]
        # A query of resources alone has a null one.
        _native.despawn_many(self._world._native, matches[matches != 0])

    def to_pandas(self) -> "pd.DataFrame":
        """A copy of the matches, indexed by entity, with columns such as "Position.x".

        Enums become categories, and a tag a column of bools. Rows that lack an optional
        component have missing values. `World.from_pandas` is the way back.
        """
        return self.arrays().to_pandas()

    def explain(self) -> str:
        """Describes how the query runs."""
        return _native.explain(self._native)

    def __repr__(self) -> str:
        return f"<Query {self.text!r}>"

    def _loop(self, run: Run, items: Iterator[T]) -> Iterator[T]:
        """Queues the world's changes while the items are handed out."""
        if self._world._cluster is not None:
            items = self._world._cluster._loop(run.entities, items)
        # One frame up is the method that yields from this, and above that whoever loops.
        loop = _native.Loop(self._world._native, sys._getframe(1).f_back)
        try:
            yield from items
            loop.end()
        finally:
            # After a `break` this runs as a finaliser, whose errors nobody would hear.
            loop.abandon()

    def _cells(self, run: Run, item: Fetched, entities: list[int]) -> Iterator[Any]:
        present = [True] * len(entities) if item.present is None else item.present.tolist()
        if item.source == Source.PRESENCE:
            return iter(present)
        if item.entities is not None:
            return map(_entity_or_none, item.entities.tolist())
        if not item.component:
            return iter([None] * len(entities))
        if item.source == Source.ELSEWHERE:
            return iter(item.copies)
        world, layout = self._world._native, run.layouts[item.component]
        if item.source == Source.RESOURCE:
            entities = [_native.resource_entity(world, item.component) or 0] * len(entities)
        return (
            Ref(world, entity, layout, item.mut) if has else None
            for entity, has in zip(entities, present, strict=True)
        )


def _entity_or_none(handle: int) -> Entity | None:
    return Entity(handle) if handle else None
