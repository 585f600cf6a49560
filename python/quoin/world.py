"""The world."""

import contextlib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from quoin import _native
from quoin._arrays import count_of, entity_array
from quoin._callbacks import add_copies, save_callbacks
from quoin._entities import EntityCalls
from quoin._layout import plain
from quoin._relations import RelationCalls
from quoin._spaces import SpaceCalls
from quoin._state import StateCalls
from quoin._systems import SystemCalls
from quoin.errors import Error, InvalidError, NotFoundError, StateError, WrongTypeError
from quoin.inspector import Inspector
from quoin.query import Query, QueryOptions
from quoin.values import Component, Entities, EntityArray

if TYPE_CHECKING:
    import pandas as pd


class Stats(NamedTuple):
    """How much a world holds. Each resource is an entity too."""

    entities: int
    components: int
    tables: int
    links: int


class World(EntityCalls, RelationCalls, SpaceCalls, SystemCalls, StateCalls):
    """Entities with their components, and the systems that change them.

    One thread at a time may use a world. Its native work releases the GIL, so several worlds can
    run side by side. It can be pickled and copied, with its systems if those can.

    Args:
        seed: Of its random streams.
        max_reactions: The longest chain of observers that set each other off.
    """

    def __init__(self, seed: int = 0, *, max_reactions: int = 10_000) -> None:
        self._max_reactions = min(count_of(max_reactions, "max_reactions"), 2**32 - 1)
        self._classes = {}
        self._native = _native.World(count_of(seed, "the seed"), self._max_reactions, self._classes)
        self._declared = set()
        self._layouts = {}
        self._revision = -1
        self._spaces = {}
        self._indexes = []
        self._inspector = None
        self._stopped = False
        self._after_step = []

    def query(
        self,
        text: str,
        /,
        *,
        sort_by: str = "",
        descending: bool = False,
        shuffled: bool = False,
        parents_first: Component = "",
        late: bool = False,
        **parameters: Any,
    ) -> Query:
        """Makes a query from what it fetches and a filter: "mut Energy, Sheep Energy.level > $x".

        Args:
            sort_by: A field such as "Energy.level", to order the matches by.
            shuffled: Each run has a new random order, from the world's seed.
            parents_first: A relation whose targets come before their sources.
            late: Components that are unknown count as absent until they are registered.
            parameters: The values of those with a `$` in the text; see `Query.bind`.
        """
        if not isinstance(text, str):
            raise WrongTypeError(f"a query must be a str, not {text!r}")
        options = QueryOptions(sort_by, descending, shuffled, parents_first, late).native()
        native = _native.query(self._native, text, options)
        return Query(self, native, text, options).bind(**parameters)

    @contextlib.contextmanager
    def defer(self) -> Iterator[None]:
        """Within `with world.defer():`, changes wait as they do in a loop over a query."""
        loop = _native.Loop(self._native, None)
        try:
            yield
        finally:
            loop.end()

    def random(self, stream: str = "default") -> np.random.Generator:
        """The next generator of a named stream, which follows from the seed.

        How far each stream has got is saved and restored with the world, but a generator is not.
        So take a new one in each step, rather than keeping one.
        """
        high, low = _native.random_bits(self._native, stream)
        return np.random.Generator(np.random.PCG64(high << 64 | low))

    def random_for(self, stream: str, entities: Entities) -> NDArray[np.float64]:
        """A number from 0 up to 1 for each entity, which follows from the seed, the stream, the
        step and that entity alone. So it depends on no order. It starts the clock."""
        return _native.random_for(self._native, stream, entity_array(entities))

    @property
    def seed(self) -> int:
        """The seed. Setting it starts every stream afresh."""
        return _native.seed(self._native)

    @seed.setter
    def seed(self, seed: int) -> None:
        _native.set_seed(self._native, count_of(seed, "the seed"))

    def from_pandas(self, table: "pd.DataFrame") -> EntityArray:
        """Spawns an entity for each row of a table whose columns are named as "Position.x" is.

        A row lacks a component if all of that one's columns are missing there, and a tag if its
        column is False. Returns the entities in the order of the rows.
        """
        from quoin._tables import spawn_rows

        return spawn_rows(self, table)

    def update_from_pandas(self, table: "pd.DataFrame") -> None:
        """Writes a table such as `Query.to_pandas` gives back to the entities of its index."""
        from quoin._tables import write_rows

        write_rows(self, table)

    def inspect(self, port: int = 0, *, title: str = "") -> Inspector:
        """Serves a page on this machine that shows and edits the world, in place of any earlier.

        Each step then answers the browser, and waits while that has paused the world.
        """
        if count_of(port, "the port") > 0xFFFF:
            raise InvalidError(f"there is no port {port}")
        if self._inspector is not None:
            self._inspector.close()
        self._inspector = Inspector(_native.inspect(self._native, port, title))
        return self._inspector

    def stats(self) -> Stats:
        """Counts what the world holds."""
        return Stats(*_native.stats(self._native))

    def close(self) -> None:
        """Frees the world now, and calls no observer. Any later use raises `ClosedError`."""
        _native.close(self._native)

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return _native.is_closed(self._native)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        try:
            count, systems = self.stats().entities, len(self.systems())
            return f"<World with {count} entities and {systems} systems, seed {self.seed}>"
        except Error:
            return "<World, closed>" if self.closed else "<World, in use>"

    def __getstate__(self) -> dict[str, Any]:
        if _native.is_deferring(self._native):
            raise StateError("cannot copy a world in a system, an observer or a loop")
        state = {name: value for name, value in vars(self).items() if name not in _NOT_COPIED}
        return state | {
            "_classes": {name: cls for name, cls in self._classes.items() if _has_address(cls)},
            "_declared": {
                name: plain(_native.describe(self._native, name))
                for name in self.components()
                if name in self._declared
            },
            "_snapshot": self.save_bytes(),
            "_states": _native.states(self._native),
            "_callbacks": save_callbacks(self),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        World.__init__(self, max_reactions=state["_max_reactions"])
        self._classes.update(state.pop("_classes"))
        declared = state.pop("_declared")
        self._declared.update(declared)
        # What a component requires may come later, or only with the snapshot.
        for name, (shape, options) in declared.items():
            _native.register(self._native, name, shape, options | {"required": ()})
        self.load_bytes(state.pop("_snapshot"))
        for name, (shape, options) in declared.items():
            if options["required"]:
                _native.register(self._native, name, shape, options)
        # A migration may have taken a field away, which left these of no use in the original too.
        for name, (fields, wrap) in state.pop("_spaces").items():
            with contextlib.suppress(InvalidError, NotFoundError):
                self.space(name, fields=fields, wrap=wrap or None)
        for field in state.pop("_indexes"):
            with contextlib.suppress(InvalidError, NotFoundError):
                self.index(field)
        for name in state.pop("_states"):
            _native.add_state(self._native, name, "")
        add_copies(self, state.pop("_callbacks"))
        vars(self).update(state)


_NOT_COPIED = ("_native", "_layouts", "_revision", "_inspector", "_after_step")


def _has_address(cls: type) -> bool:
    """Whether pickle can find a class again. Without that, its values come back as records."""
    found: object = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is cls
