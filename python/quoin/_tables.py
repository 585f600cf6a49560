"""To pandas and back. Only a program that asks for a table imports this, and with it pandas."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from quoin import _native
from quoin._arrays import Array, columns, entity_array
from quoin._base import Components
from quoin._layout import Kind, Layout
from quoin.batch import Batch, Fetched, Source
from quoin.errors import DeadEntityError, InvalidError, WrongTypeError
from quoin.values import Entity, EntityArray

Mask = NDArray[np.bool_]

_ITEM = re.compile(r"(.*?)((?:\[\d+\])*)")


def _with_gaps(values: Array, present: Mask) -> Any:
    if values.dtype.kind in "iu":
        return pd.arrays.IntegerArray(values, ~present)
    if values.dtype.kind == "b":
        return pd.arrays.BooleanArray(values, ~present)
    if values.dtype.kind == "f":
        return pd.arrays.FloatingArray(values, ~present)
    return values


def _series(field: Layout, values: Array, present: Mask) -> Any:
    if field.kind == Kind.ENUM:
        # Where two enumerators have one number, the first names it.
        names = {number: name for name, number in reversed(field.enumerators.items())}
        numbers = list(dict.fromkeys(field.enumerators.values()))
        codes = np.where(present, pd.Index(numbers).get_indexer(pd.Index(values)), -1)
        if (codes[present] >= 0).all():
            return pd.Categorical.from_codes(codes, pd.Index([names[n] for n in numbers]))
    return values if present.all() else _with_gaps(values, present)


def _series_of_fetch(batch: Batch, item: Fetched) -> Iterator[tuple[str, Any]]:
    present = batch.present(item.label)
    if item.through_all and not present.any():
        return
    if item.entities is not None:
        yield item.label, item.entities[batch._rows].copy()
    elif item.source == Source.PRESENCE or not item.component:
        yield item.label, present.copy()
    if item.source == Source.PRESENCE or not item.component:
        return
    layout = batch._run.layouts[item.component]
    if not layout.fields and item.entities is None:
        yield item.label, present.copy()
    whole = batch[item.label]
    for field in layout.leaves():
        shape = (len(batch), *field.row)
        if whole is not None:
            values = np.broadcast_to(whole[field.path], shape)
        else:
            values = np.full(shape, None if field.dtype == object else 0, field.dtype)
        for index in np.ndindex(field.row):
            suffix = "".join(f"[{position}]" for position in index)
            cells = values[(slice(None), *index)].copy()
            yield f"{item.label}.{field.path}{suffix}", _series(field, cells, present)


def to_pandas(batch: Batch) -> pd.DataFrame:
    """A table with a column for each field, and for each item of a fixed array of numbers."""
    series = dict(pair for item in batch._run.items for pair in _series_of_fetch(batch, item))
    index = pd.Index(batch.entities, name="entity", copy=True)
    return pd.DataFrame(series, index=index, copy=False)


class _Given:
    """The columns of a table that belong to one component."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.fields: dict[str, dict[tuple[int, ...], pd.Series[Any]]] = {}
        self.tag: Mask | None = None

    def take(self, name: str, series: "pd.Series[Any]") -> None:
        match = _ITEM.fullmatch(name.partition(".")[2])
        assert match is not None
        path, index = match[1], tuple(map(int, re.findall(r"\d+", match[2])))
        if not path and not self.layout.fields:
            if not pd.api.types.is_bool_dtype(series) or series.hasnans:
                raise InvalidError(f"the column {name!r} must be of bools, as it has no fields")
            self.tag = series.to_numpy(bool)
        else:
            self.fields.setdefault(self.layout.find(path).path, {})[index] = series

    def rows(self) -> Mask:
        """The rows that have the component: those with a value in any of its columns."""
        if self.tag is not None:
            return self.tag
        cells = [
            (self.layout.find(path), series)
            for path, items in self.fields.items()
            for series in items.values()
        ]
        # In plain floats, NaN is a value like any other.
        if all(_is_float(field.dtype) and _is_float(series.dtype) for field, series in cells):
            return np.ones(len(cells[0][1]), bool)
        present: Mask = np.logical_or.reduce([series.notna().to_numpy() for _, series in cells])
        return present

    def columns(self, rows: Mask) -> dict[str, Array]:
        given = {
            path: self._values(self.layout.find(path), items, rows)
            for path, items in self.fields.items()
        }
        return columns(self.layout, given, int(rows.sum()))

    @staticmethod
    def _values(field: Layout, items: "dict[tuple[int, ...], pd.Series[Any]]", rows: Mask) -> Array:
        if list(items) == [()]:
            return _cells(field, items[()], rows)
        if sorted(items) != list(np.ndindex(field.row)):
            raise InvalidError(
                f"{field.label} needs a column for each item of the shape {field.row}"
            )
        stacked = np.stack([_cells(field, items[index], rows) for index in sorted(items)], axis=1)
        return stacked.reshape(len(stacked), *field.row)


def _is_float(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind == "f"


def _cells(field: Layout, series: "pd.Series[Any]", rows: Mask) -> Array:
    chosen = series[rows]
    if chosen.hasnans:
        if field.dtype.kind != "f":
            raise InvalidError(f"{field.label} cannot hold the missing values of its column")
        return chosen.to_numpy(na_value=np.nan)
    return chosen.to_numpy()


def _read(world: Components, frame: pd.DataFrame) -> list[_Given]:
    if not isinstance(frame, pd.DataFrame):
        raise WrongTypeError(f"a table must be a DataFrame, not {type(frame).__name__}")
    if not frame.columns.is_unique:
        raise InvalidError(
            f"the column {frame.columns[frame.columns.duplicated()][0]!r} comes twice"
        )
    found: dict[str, _Given] = {}
    for name, series in frame.items():
        if not isinstance(name, str):
            raise InvalidError(f"the column {name!r} must be named as 'Position.x' is")
        if name != "entity":
            component = name.partition(".")[0]
            if component not in found:
                if _native.describe(world._native, component)[1]["relation"]:
                    raise InvalidError(f"the column {name!r} is of a relation; use `link_many`")
                found[component] = _Given(world._layout(component))
            found[component].take(name, series)
    return list(found.values())


def spawn_rows(world: Components, frame: pd.DataFrame) -> EntityArray:
    """Spawns each group of rows that have the same components."""
    given = _read(world, frame)
    presence = np.array([one.rows() for one in given], bool).reshape(len(given), len(frame))
    if presence.all():
        groups = np.zeros(len(frame), np.intp)
    else:
        groups = np.unique(presence, axis=1, return_inverse=True)[1].ravel()
    # All is converted before anything is spawned.
    converted = [one.columns(rows) for one, rows in zip(given, presence, strict=True)]
    places = np.cumsum(presence, axis=1) - 1
    order = np.argsort(groups, kind="stable")
    spawns = []
    for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(frame) else ():
        arrays = {
            one.layout.component: {path: a[places[i, rows]] for path, a in converted[i].items()}
            for i, one in enumerate(given)
            if presence[i, rows[0]]
        }
        spawns.append((len(rows), arrays))
    entities = np.zeros(len(frame), np.uint64)
    entities[order] = _native.spawn_groups(world._native, tuple(spawns))
    return entities


def write_rows(world: Components, frame: pd.DataFrame) -> None:
    """Writes the values that a table has to the entities of its rows."""
    given = _read(world, frame)
    if "entity" not in frame.columns and frame.index.name != "entity":
        raise InvalidError("the table needs an index or a column that is named 'entity'")
    entities = entity_array(frame.get("entity", frame.index).to_numpy())
    # Tags are removed last, and that must not be the first to find an entity dead.
    dead = entities[~_native.has_many(world._native, entities, "")]
    if dead.size > 0 and not _native.is_deferring(world._native):
        raise DeadEntityError(f"the table has a row for {Entity(dead[0])!r}, which is not alive")
    sets = []
    for one in given:
        rows = one.rows()
        sets.append((entities[rows], one.layout.component, one.columns(rows)))
    removals = [(entities[~one.tag], one.layout.component) for one in given if one.tag is not None]
    _native.set_groups(world._native, tuple(sets))
    for untagged, tag in removals:
        _native.remove_many(world._native, untagged, tag)
