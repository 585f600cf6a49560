"""Tables of what a world was like after each step."""

from __future__ import annotations

import copy
import os
import weakref
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from quoin import _native
from quoin._arrays import count_of
from quoin._files import save_table
from quoin.errors import InvalidError, WrongTypeError
from quoin.query import Query
from quoin.world import World

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Column = str | Query | tuple[str | Query, str] | Callable[[World], object]


class Recorder:
    """Notes measures of a world, or the rows of a query, after each step.

        recorder = quoin.Recorder(
            world,
            sheep="Sheep",                                 # how many match a query
            energy=("Animal, Wolf", "mean(Animal.energy)"),  # a measure of its matches
            warmth=lambda world: world.resource("Weather").degrees,
        )

    It records for as long as you keep it, or until `stop`, and changes nothing in the world. It
    counts the steps from when it was made, or takes the number from a clock that runs by then.

    Args:
        columns: As the keywords, for names that cannot be those.
        rows: A query, all of whose matches are recorded, in place of measures.
        by: Keys such as "Team.id". Each step then has a row for each group.
        every: It records only the steps whose number is a multiple of this.
    """

    def __init__(
        self,
        world: World,
        columns: Mapping[str, Column] | None = None,
        /,
        *,
        rows: str | Query | None = None,
        by: str = "",
        every: int = 1,
        **named: Column,
    ) -> None:
        if not isinstance(world, World):
            raise WrongTypeError(f"a recorder needs a world, not {world!r}")
        self.world = world
        self._columns = {**(columns or {}), **named}
        self._rows = rows
        self._by = by
        self._every = count_of(every, "`every`")
        if self._every == 0:
            raise InvalidError("`every` must be at least 1")
        if (rows is None) == (not self._columns) or (rows is not None and by):
            raise InvalidError("a recorder needs either `rows`, or columns with or without `by`")
        if "step" in self._columns:
            raise InvalidError("a recorder has a column 'step' already")
        self._steps: list[int] = []
        self._records: list[Any] = []  # For each step, a batch or a list of rows.
        self._is_on = True
        self._plan: _Plan | None = None
        self._prepare().check()
        # To start a clock would take an entity's handle, and draws follow from the handles.
        self._has_clock = _has_clock(world)
        self._steps_heard = 0
        self._attach()

    def record(self) -> None:
        """Records the world as it is now, such as before its first step."""
        step = self._step()
        self._records.append(self._prepare().read())
        self._steps.append(step)

    def stop(self) -> None:
        """Records no more steps, and keeps those that it has."""
        self._is_on = False

    def to_pandas(self) -> pd.DataFrame:
        """The table so far. It begins with `step`, and then the keys or `entity`."""
        import pandas as pd

        taken = list(zip(self._steps, self._records, strict=True))
        if self._rows is None:
            rows = [{"step": step, **row} for step, rows in taken for row in rows]
            keys = [name for name in (rows[0] if rows else ["step"]) if name not in self._columns]
            table = pd.DataFrame(rows, columns=[*keys, *self._columns])
            # The mean of nothing is None, which alone would not make a column of numbers.
            empty = [name for name in self._columns if table[name].isna().all()]
            table[empty] = table[empty].astype(float)
            return table
        if not taken:
            return pd.DataFrame(columns=["step", "entity"])
        filled = [(step, batch) for step, batch in taken if len(batch)] or taken
        tables = [batch.to_pandas() for _, batch in filled]
        stacked: pd.DataFrame = pd.concat(tables, keys=[step for step, _ in filled], names=["step"])
        return stacked.reset_index()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the table to a `.csv` or a `.parquet` file; see `save_table`."""
        save_table(self.to_pandas(), path)

    def plot(self, *columns: str, ax: Axes | None = None) -> Axes:
        """Draws these columns, or all, against the step; see `plot_series`."""
        from quoin._pictures import plot_series

        table = self.to_pandas()
        if self._rows is not None:
            return plot_series(table.drop(columns="entity"), *columns, ax=ax)
        keys = [str(name) for name in table.columns[1:] if name not in self._columns]
        return plot_series(table, *columns, by=keys, ax=ax)

    def __len__(self) -> int:
        """How many times it has recorded."""
        return len(self._steps)

    def __repr__(self) -> str:
        what = ", ".join(self._columns) or f"the rows of {self._rows!r}"
        return f"<Recorder of {what}, with {len(self)} steps>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_plan": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._attach()

    def _prepare(self) -> _Plan:
        if self._plan is None:
            self._plan = _Plan(self.world, self._columns, self._rows, self._by)
        return self._plan

    def _attach(self) -> None:
        kept = [hook for hook in self.world._after_step if hook() is not None]
        self.world._after_step = [*kept, weakref.WeakMethod(self._hear_step)]

    def _step(self) -> int:
        return self.world.clock.steps if self._has_clock else self._steps_heard

    def _hear_step(self) -> None:
        self._steps_heard += 1
        if self._is_on and (self._every == 1 or self._step() % self._every == 0):
            self.record()


def _has_clock(world: World) -> bool:
    return "QuoinClock" in world.components() and world.resource("QuoinClock") is not None


def _copy_of(query: Query) -> Query:
    """To run the model's own query would consume its changes, or draw its next order."""
    if query._options is None:
        raise InvalidError("a system's query cannot be recorded; give its text")
    options = query._options | {"shuffled": False}
    native = _native.query(query._world._native, query.text, options)
    return Query(query._world, native, query.text, options)


class _Plan:
    """How to read the columns. All measures of one query are taken in one pass."""

    def __init__(
        self, world: World, columns: dict[str, Column], rows: str | Query | None, by: str
    ) -> None:
        self._world = world
        self._by = by
        self._queries: dict[str | Query, Query] = {}
        self._rows = None if rows is None else self._query(rows)
        self._functions: dict[str, Callable[[World], object]] = {}
        # For each query, the names of the columns that each measure goes into.
        self._measures: dict[Query, dict[str, list[str]]] = {}
        for name, column in columns.items():
            if callable(column):
                self._functions[name] = column
                continue
            pair = (column, "count") if isinstance(column, str | Query) else column
            if not isinstance(pair, tuple) or len(pair) != 2 or not isinstance(pair[1], str):
                raise WrongTypeError(
                    f"the column {name!r} must be a query, a query with a measure, or a function"
                )
            if "," in pair[1]:
                raise InvalidError(f"the column {name!r} can hold only one measure")
            measures = self._measures.setdefault(self._query(pair[0]), {})
            measures.setdefault("".join(pair[1].split()), []).append(name)

    def _query(self, given: str | Query) -> Query:
        if isinstance(given, Query) and given._world is not self._world:
            raise InvalidError(f"{given!r} belongs to another world")
        if given not in self._queries:
            self._queries[given] = (
                _copy_of(given) if isinstance(given, Query) else self._world.query(given)
            )
        return self._queries[given]

    def _follow_parameters(self) -> None:
        for given, own in self._queries.items():
            if isinstance(given, Query):
                own.bind(**given._parameters)

    def check(self) -> None:
        """Finds mistakes now. It also consumes the changes from before the recorder."""
        self._follow_parameters()
        if self._rows is not None:
            self._rows.entities()
        self._summarise()

    def read(self) -> object:
        self._follow_parameters()
        if self._rows is not None:
            return self._rows.arrays()
        rows = self._summarise()
        for name, function in self._functions.items():
            value = function(self._world)
            if isinstance(value, list | dict | set | np.ndarray):
                value = copy.deepcopy(value)  # The model may go on to change it.
            for row in rows:
                row[name] = value
        return rows

    def _summarise(self) -> list[dict[str, object]]:
        groups: dict[str, dict[str, object]] = {} if self._by else {"[]": {}}
        for query, measures in self._measures.items():
            for found in query.summary(", ".join(measures), self._by):
                cells = list(found.items())
                keys = cells[: -len(measures)]
                # As text, one NaN equals another.
                row = groups.setdefault(repr(keys), dict(keys))
                for names, (_, value) in zip(measures.values(), cells[len(keys) :], strict=True):
                    for name in names:
                        row[name] = value
        if self._by:
            self._fill_gaps(groups)
        return list(groups.values())

    def _fill_gaps(self, groups: dict[str, dict[str, object]]) -> None:
        """A group that only another query has still has a count and a sum, of zero."""
        for measures in self._measures.values():
            for measure, names in measures.items():
                nothing = 0 if measure.startswith(("count", "sum")) else None
                for row in groups.values():
                    row.update({name: row.get(name, nothing) for name in names})
