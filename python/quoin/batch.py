"""A query's results as arrays."""

from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from quoin import _native
from quoin._arrays import Array, columns
from quoin._base import Components, name_of
from quoin._layout import Layout
from quoin._support import suggestion
from quoin.errors import InvalidError, NotFoundError, ReadOnlyError
from quoin.values import Component, EntityArray

if TYPE_CHECKING:
    import pandas as pd


class Mode(IntEnum):
    """What a run keeps; see native/runs.cpp."""

    ENTITIES = 0
    BATCHES = 1
    COPIES = 2
    ROWS = 3


class Source(IntEnum):
    """Where a fetch finds its values."""

    OWN = 0
    RESOURCE = 1
    LINK = 2
    ELSEWHERE = 3
    PRESENCE = 4
    VARIABLE = 5


class Fetched(NamedTuple):
    """One fetch of a run. Its arrays have all of the run's rows."""

    label: str
    source: int
    component: str  # empty for a variable, and for a late component that is still unknown
    mut: bool
    through_all: bool  # it stands for `*`
    present: NDArray[np.bool_] | None  # None if every row has it
    entities: Any  # of a variable, or a link's first targets
    copies: Any  # arrays by path, or for rows a list; None where the world lends its memory


class Values(Protocol):
    """Where `Columns` get their arrays."""

    def read(self, field: Layout) -> Array:
        """A field, or all of a struct's fields side by side."""

    def write(self, field: Layout, given: Any) -> None:
        """Overwrites a field or a struct."""


class Copies:
    """Values that were copied out of the world. They are read-only, so no write is lost."""

    def __init__(self, arrays: dict[str, Array], rows: slice = slice(None)) -> None:
        self._arrays = arrays
        self._rows = rows

    def read(self, field: Layout) -> Array:
        """A field, or all of a struct's fields side by side."""
        if field.is_struct:
            array = np.stack([self.read(part) for part in field.fields.values()], axis=1)
        else:
            array = self._arrays[field.path][self._rows]
        array.flags.writeable = False
        return array

    def write(self, field: Layout, given: Any) -> None:
        """Raises."""
        raise ReadOnlyError(f"these values of {field.label} are copies; write with `set_many`")


class Lent:
    """Values in the world's own memory."""

    def __init__(self, batch: "Batch", item: int) -> None:
        self._batch = batch
        self._item = item

    def read(self, field: Layout) -> Array:
        """A field, or all of a struct's fields side by side."""
        return _native.view(self._batch._run.native, self._item, self._batch._index, field.path)

    def write(self, field: Layout, given: Any) -> None:
        """Overwrites a field or a struct, wholly or not at all."""
        batch = self._batch
        run, item = batch._run.native, self._item
        fetched = batch._run.items[item]
        if not fetched.mut:
            raise ReadOnlyError(f"cannot write {field.label}: fetch it as `mut {fetched.label}`")
        # This ends every `+=`, which has done its work already.
        if _native.is_view(run, item, batch._index, field.path, given):
            return
        entities = batch.entities
        if fetched.source == Source.RESOURCE:
            entities = np.array([_native.first_holder(run, item, batch._index)], np.uint64)
        arrays = columns(field, given, len(entities))
        if any(array.dtype == object for array in arrays.values()):
            _native.set_groups(batch._run.world._native, ((entities, field.component, arrays),))
            return
        if len(arrays) > 1:
            # One may be a view of a field that is written before it, as in a swap.
            arrays = {path: array.copy() for path, array in arrays.items()}
        for path, array in arrays.items():
            _native.view(run, item, batch._index, path)[...] = array


class Columns(Mapping[str, Any]):
    """Many values of a component, with an array for each field: `columns["x"]` or `columns.x`.

    A nested struct is `Columns` too. An enum comes as its numbers, and an entity as `uint64` with
    zero for none. Strings and lists come as read-only copies; assign to the field to change them.
    A field that is named as a method of a mapping, such as `items`, needs the brackets.
    """

    __slots__ = ("_layout", "_values")
    _layout: Layout
    _values: Values

    def __init__(self, layout: Layout, values: Values) -> None:
        object.__setattr__(self, "_layout", layout)
        object.__setattr__(self, "_values", values)

    def __getitem__(self, path: str) -> Any:
        field = self._layout.find(path)
        return Columns(field, self._values) if field.is_struct else self._values.read(field)

    def __setitem__(self, path: str, given: Any) -> None:
        self._values.write(self._layout.find(path), given)

    def __getattr__(self, name: str) -> Any:
        if name in Columns.__slots__:
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, given: Any) -> None:
        if name == "matrix":
            self._values.write(self._layout, given)
        else:
            self[name] = given

    def __iter__(self) -> Iterator[str]:
        return iter(self._layout.fields)

    def __len__(self) -> int:
        return len(self._layout.fields)

    @property
    def matrix(self) -> Array:
        """All fields as one array, with a column for each. They must be of one number type."""
        fields = self._layout.fields.values()
        types = {(field.dtype, field.row) for field in fields}
        if len(types) != 1 or types.pop()[0].hasobject:
            raise InvalidError(f"the fields of {self._layout.label} are not of one number type")
        return self._values.read(self._layout)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype, copy=copy)

    def __repr__(self) -> str:
        fields = ", ".join(
            f"{leaf.label}: {leaf.dtype}{list(leaf.row) or ''}" for leaf in self._layout.leaves()
        )
        return f"<Columns {fields or self._layout.label}>"


class Run:
    """One run of a query, which its batches share."""

    def __init__(self, world: Components, query: _native.Query, mode: Mode) -> None:
        self.world = world
        self.native, self.entities, self.ends, items = _native.run(query, mode)
        self.entities.flags.writeable = False
        self.items = [Fetched(*item) for item in items]
        self.layouts = {i.component: world._layout(i.component) for i in self.items if i.component}
        self.labels = {item.label: index for index, item in enumerate(self.items)}
        for index, item in enumerate(self.items):
            if item.source == Source.RESOURCE:
                self.labels.setdefault(item.label.removeprefix("res "), index)


class Batch:
    """Rows of a query, with arrays for each fetch.

    `batch["Position"]` gives `Columns`, or None for an optional component that all rows lack.
    `batch["Position.x"]` is short for `batch["Position"]["x"]`. Other fetches go by their text, as
    in `batch["ChildOf:Position"]`, `batch["@friend"]` and `batch["has(Armor)"]`.
    """

    __slots__ = ("_index", "_rows", "_run")

    def __init__(self, run: Run, index: int, rows: slice) -> None:
        self._run = run
        self._index = index
        self._rows = rows

    @property
    def entities(self) -> EntityArray:
        """The entity of each row."""
        return self._run.entities[self._rows]

    def __len__(self) -> int:
        return int(self._rows.stop - self._rows.start)

    def __getitem__(self, key: Component) -> Any:
        label, _, path = name_of(key).partition(".")
        index = self._find(label)
        item = self._run.items[index]
        if item.source == Source.PRESENCE:
            return self.present(label)
        if item.source == Source.VARIABLE:
            return item.entities[self._rows]
        values = self._values(index)
        if values is None:
            return None
        whole = Columns(self._run.layouts[item.component], values)
        return whole[path] if path else whole

    def __setitem__(self, key: Component, given: Any) -> None:
        label, _, path = name_of(key).partition(".")
        index = self._find(label)
        values = self._values(index)
        if values is None:
            raise NotFoundError(f"cannot write {label}: the batch has no values of it")
        layout = self._run.layouts[self._run.items[index].component]
        values.write(layout.find(path) if path else layout, given)

    def __contains__(self, key: Component) -> bool:
        label = name_of(key)
        return label in self._run.labels and self[label] is not None

    def __iter__(self) -> Iterator[str]:
        return (item.label for item in self._run.items if item.label in self)

    def present(self, key: Component) -> NDArray[np.bool_]:
        """Which rows have an optional fetch. The arrays have zeros in the others."""
        index = self._find(name_of(key))
        item = self._run.items[index]
        if item.present is not None:
            return item.present[self._rows]
        return np.full(len(self), item.source == Source.VARIABLE or item.label in self)

    def targets(self, relation: Component) -> EntityArray:
        """Each row's first target in a relation that the query fetches, or zero."""
        item = self._run.items[self._find(name_of(relation))]
        if item.source != Source.LINK:
            raise InvalidError(f"{item.label} is not a relation")
        targets: EntityArray = item.entities[self._rows]
        return targets

    def to_pandas(self) -> "pd.DataFrame":
        """A copy as a table; see `Query.to_pandas`."""
        from quoin._tables import to_pandas

        return to_pandas(self)

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} rows: {' '.join(self) or 'Entity'}>"

    def _find(self, label: str) -> int:
        labels = self._run.labels
        if label not in labels:
            hint = suggestion(label, labels, "it fetches")
            raise NotFoundError(f"the query does not fetch {label!r}{hint}")
        return labels[label]

    def _values(self, index: int) -> Values | None:
        item = self._run.items[index]
        if not item.component or item.source == Source.PRESENCE:
            return None
        if item.copies is None:
            has = _native.batch_has(self._run.native, index, self._index)
            return Lent(self, index) if has else None
        if item.present is not None and len(self) > 0 and not item.present[self._rows].any():
            return None
        return Copies(item.copies, self._rows)
