"""Experiments: one model, run for many settings and seeds."""

from __future__ import annotations

import contextlib
import copy
import importlib
import inspect
import itertools
import operator
import os
import pickle
import traceback
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from quoin import _workers
from quoin._files import flatten, save_table
from quoin._fingerprint import FAILURES, fingerprint
from quoin._recorder import Recorder
from quoin.errors import Error, InvalidError

if TYPE_CHECKING:
    import pandas as pd

Model = Callable[..., object]
Settings = dict[str, Any]

_OTHER_CODE = (
    "the model, or a global that it names, is not the same in the workers as in this process. They "
    "import it afresh, and see nothing that was changed since. So the results may differ from "
    "those of workers=1, and are kept in no folder. Pass such values as parameters"
)


class RunError(Error):
    """A run of a sweep has failed.

    `settings` are its arguments, so `model(**error.settings)` repeats it. `traceback` is the text
    of the failure, from whichever process it was in.
    """

    def __init__(self, message: str, settings: Settings, traceback: str = "") -> None:
        super().__init__(message, settings, traceback)
        self.settings = settings
        self.traceback = traceback

    def __str__(self) -> str:
        return str(self.args[0])


def sweep(
    model: Model,
    parameters: Mapping[str, object] | Iterable[Mapping[str, object]] | None = None,
    *,
    seeds: int | Iterable[int] = 1,
    steps: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    folder: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Calls `model(**settings, seed=seed)` for every setting and seed, and returns one table.

    The model returns a `Recorder`, whose world is then run for `steps` and closed. Or it does its
    own stepping, and returns a recorder, a table, a dict for one row, or a number. The table has
    the parameters, the seed and then those results, in the order of the settings and the seeds.

    Args:
        parameters: For each name, a list, tuple, range or array of values, all combinations of
            which are run; any other value is fixed. Or a list of dicts, one for each setting.
        seeds: The seeds, or how many from zero on.
        workers: How many processes to start; by default, one for each core. With 1, the model runs
            in this process. With more, it must be a function at the top level of its module.
        executor: Runs the model in place of those processes, and is left open.
        folder: Keeps each finished run, so that the same call goes on where it was interrupted. A
            run is reused only if the model's code, the settings, the seed and `steps` are the same.
        progress: Whether to show a progress bar.

    Raises:
        RunError: At the first run that fails. The others are stopped.
    """
    from tqdm.auto import tqdm

    runs = _list_runs(model, parameters, seeds)
    if steps is not None and operator.index(steps) < 0:
        raise InvalidError(f"steps must not be negative, but is {steps}")
    if workers is not None and (executor is not None or operator.index(workers) < 1):
        raise InvalidError("give either an executor, or a number of workers that is at least 1")

    shelf = _Shelf(folder, model, steps, runs)
    tables = shelf.load()
    missing = {number: run for number, run in enumerate(runs) if number not in tables}
    their_code: Future[str | None] | None = None
    with contextlib.ExitStack() as stack:
        count = min(workers or _count_cores(), len(missing))
        if executor is None and count > 1:
            _check_portable(model, missing.values())
            executor = stack.enter_context(_workers.processes(count))
            # This comes first, so no run has changed that worker's globals.
            their_code = executor.submit(_fingerprint_or_none, model)
        results = stack.enter_context(contextlib.closing(_results(executor, model, missing, steps)))
        bar = tqdm(total=len(runs), initial=len(tables), unit="run", disable=not progress)
        with bar:
            for number, table in results:
                if their_code is not None and their_code.result() != _fingerprint_or_none(model):
                    warnings.warn(_OTHER_CODE, RuntimeWarning, stacklevel=2)
                    shelf.close()
                their_code = None
                tables[number] = shelf.keep(number, table)
                bar.update()
    return _join(model, runs, [tables[number] for number in range(len(runs))])


def _fingerprint_or_none(model: Model) -> str | None:
    try:
        return fingerprint(model)
    except FAILURES:
        return None


def _count_cores() -> int:
    # On a cluster, a job may use only some of its machine's.
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _values_of(name: str, given: object) -> list[object]:
    if isinstance(given, set | frozenset):
        raise InvalidError(f"the values of {name!r} are a set, which has no order; give a list")
    if isinstance(given, np.ndarray):
        # `tolist` makes integers of the finest times.
        has_plain_items = given.ndim <= 1 and given.dtype.kind not in "mM"
        values = np.atleast_1d(given).tolist() if has_plain_items else list(np.atleast_1d(given))
    elif isinstance(given, list | tuple | range):
        values = list(given)
    else:
        values = [given]
    if not values:
        raise InvalidError(f"the parameter {name!r} has no values")
    return list(values)


def _list_runs(
    model: Model,
    parameters: Mapping[str, object] | Iterable[Mapping[str, object]] | None,
    seeds: int | Iterable[int],
) -> list[Settings]:
    if parameters is None:
        parameters = {}
    if isinstance(parameters, Mapping):
        axes = [_values_of(name, given) for name, given in parameters.items()]
        settings = [dict(zip(parameters, row, strict=True)) for row in itertools.product(*axes)]
    else:
        settings = [dict(setting) for setting in parameters]
    listed = [
        operator.index(seed) for seed in (seeds if isinstance(seeds, Iterable) else range(seeds))
    ]
    if not settings or not listed:
        raise InvalidError("a sweep needs at least one setting and one seed")

    signature = inspect.signature(model)
    for setting in settings:
        if "seed" in setting:
            raise InvalidError("give the seeds as `seeds`, and not as a parameter")
        try:
            signature.bind(**setting, seed=0)
        except TypeError as error:
            raise InvalidError(f"cannot call {_name_of(model)}{signature}: {error}") from None
    return [{**setting, "seed": seed} for setting in settings for seed in listed]


def _name_of(model: Model) -> str:
    return getattr(model, "__name__", "model")


def _spell(model: Model, run: Settings) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in run.items())
    return f"{_name_of(model)}({arguments})"


def _check_portable(model: Model, runs: Iterable[Settings]) -> None:
    try:
        pickle.dumps((model, list(runs)))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InvalidError(
            f"cannot send {_name_of(model)} and its parameters to other processes: {error}. "
            "Define it at the top level of a module, or pass workers=1"
        ) from error


def _tabulate(result: object, steps: int | None) -> pd.DataFrame:
    import pandas as pd

    if isinstance(result, Recorder):
        if steps is not None:
            with result.world as world:
                world.run(steps)
        elif len(result) == 0:
            raise InvalidError("its recorder is empty; give the sweep `steps`")
        return result.to_pandas()
    if steps is not None:
        raise InvalidError(f"with `steps` it must return a Recorder, not {type(result).__name__}")
    if isinstance(result, pd.DataFrame):
        return flatten(result)
    if isinstance(result, Mapping):
        return pd.DataFrame([dict(result)])
    if isinstance(result, int | float | np.number | np.bool_):
        return pd.DataFrame({"value": [result]})
    raise InvalidError(
        f"it must return a Recorder, a DataFrame, a dict or a number, not {type(result).__name__}"
    )


def _perform(model: Model, run: Settings, steps: int | None) -> pd.DataFrame:
    try:
        with _workers.interruptible():
            # A model that changes an argument must not pass that on to the next run in its process.
            table = _tabulate(model(**copy.deepcopy(run)), steps)
        if clashes := [name for name in run if name in table.columns]:
            raise InvalidError(f"its result {clashes[0]!r} has the name of a parameter")
    except Exception as error:
        message = f"{_spell(model, run)} failed: {type(error).__name__}: {error}"
        raise RunError(message, run, traceback.format_exc()) from error
    return table


def _results(
    executor: Executor | None, model: Model, runs: dict[int, Settings], steps: int | None
) -> Generator[tuple[int, pd.DataFrame], None, None]:
    """Gives each run's number and table as it finishes."""
    if executor is None:
        for number, run in runs.items():
            yield number, _perform(model, run, steps)
        return
    numbers = {}
    try:
        for number, run in runs.items():
            numbers[executor.submit(_perform, model, run, steps)] = number
        for future in as_completed(numbers):
            yield numbers.pop(future), future.result()
    except RunError as error:
        # Not every executor brings the cause along.
        if error.__cause__ is None:
            error.add_note(error.traceback)
        raise
    except BrokenExecutor as error:
        error.add_note(
            "A worker has ended: it was killed, as for lack of memory, or could not import the "
            'model. A script must call sweep under `if __name__ == "__main__":`.'
        )
        raise
    finally:
        for future in numbers:
            future.cancel()


class _Shelf:
    """The finished runs in a folder, if there is one. Each is a file named for all that made it."""

    def __init__(
        self,
        folder: str | os.PathLike[str] | None,
        model: Model,
        steps: int | None,
        runs: list[Settings],
    ) -> None:
        self._paths: list[Path] = []
        if folder is None:
            return
        try:
            code = fingerprint(model)
            keys = [fingerprint((code, steps, sorted(run.items()))) for run in runs]
        except FAILURES as error:
            raise InvalidError(f"cannot tell this sweep's runs from others: {error}") from error
        self._paths = [Path(folder, f"{key[:32]}.parquet") for key in keys]
        # Better to fail now than after the first run.
        importlib.import_module("pyarrow.parquet")
        Path(folder).mkdir(parents=True, exist_ok=True)

    def load(self) -> dict[int, pd.DataFrame]:
        import pandas as pd

        tables = {}
        for number, path in enumerate(self._paths):
            # A file that is absent or damaged is a run still to make.
            with contextlib.suppress(OSError, ValueError):
                tables[number] = pd.read_parquet(path)
        return tables

    def close(self) -> None:
        """Keeps no more runs."""
        self._paths = []

    def keep(self, number: int, table: pd.DataFrame) -> pd.DataFrame:
        """Returns the table as it will be loaded, so that an interruption makes no difference."""
        import pandas as pd

        if not self._paths:
            return table
        save_table(table, self._paths[number])
        return pd.read_parquet(self._paths[number])


def _column_of(values: list[object]) -> pd.Series[Any]:
    """A parameter's values, in a dtype of their own only if that changes none of them."""
    import pandas as pd

    column = pd.Series(np.fromiter(values, object, len(values)), dtype=object)
    if any(value is None or isinstance(value, Enum) for value in values):
        return column
    typed = column.infer_objects()
    # Python compares an integer with a float exactly. A NaN is the one value unequal to itself.
    if typed.dtype.kind == "f" and any(
        a != b and b == b for a, b in zip(typed.tolist(), values, strict=True)
    ):
        return column
    return typed


def _table_of_settings(model: Model, runs: list[Settings]) -> pd.DataFrame:
    """A parameter that only some settings give has the model's default in the others."""
    import pandas as pd

    defaults = {
        name: parameter.default
        for name, parameter in inspect.signature(model).parameters.items()
        if parameter.default is not parameter.empty
    }
    names = [*dict.fromkeys(name for run in runs for name in run if name != "seed"), "seed"]
    return pd.DataFrame(
        {name: _column_of([run.get(name, defaults.get(name)) for run in runs]) for name in names}
    )


def _join(model: Model, runs: list[Settings], tables: list[pd.DataFrame]) -> pd.DataFrame:
    import pandas as pd

    settings = _table_of_settings(model, runs)
    repeated = settings.loc[settings.index.repeat([len(table) for table in tables])]
    # The columns of an empty table have no true types.
    results = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    return pd.concat([repeated.reset_index(drop=True), results], axis="columns")
