"""Writing tables as CSV or Parquet."""

from __future__ import annotations

import csv
import os
import uuid
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING

from quoin.errors import InvalidError

if TYPE_CHECKING:
    import pandas as pd

# The last four are the same signs at full width, which East Asian editions accept.
_FORMULA_SIGNS = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")


def save_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Writes a table to a file whose name ends in `.csv` or `.parquet`.

    The file is replaced whole or not at all. An index is written only if it has a name. In CSV, a
    text that a spreadsheet could take for a formula gets a `'` before it; Parquet is exact.
    """
    kind = Path(path).suffix.lower()
    if kind not in (".csv", ".parquet"):
        raise InvalidError(f"cannot save {os.fspath(path)!r}: it must end in .csv or .parquet")
    target = Path(os.path.realpath(path))
    table = flatten(table)
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            if kind == ".csv":
                # Texts are quoted, as some spreadsheets also split at a semicolon. Without the mark
                # of its encoding, Excel misreads UTF-8.
                _defuse(table).to_csv(
                    file, index=False, quoting=csv.QUOTE_NONNUMERIC, encoding="utf-8-sig"
                )
            else:
                table.to_parquet(file, index=False)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def flatten(table: pd.DataFrame) -> pd.DataFrame:
    """Turns an index with a name into columns, and drops any other."""
    return table.reset_index(drop=all(name is None for name in table.index.names))


def _defuse(table: pd.DataFrame) -> pd.DataFrame:
    import pandas as pd

    safe = table.rename(columns=_defuse_cell)
    for place, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            # `map` would make floats of integers that stand beside a None.
            cells = [_defuse_cell(value) for value in table.iloc[:, place]]
            column = pd.Series(cells, index=table.index, dtype=object)
            safe.isetitem(place, column)  # type: ignore[arg-type]
    return safe


def _defuse_cell(value: object) -> object:
    if isinstance(value, Number):
        return value
    # An import may trim spaces.
    is_risky = str(value).lstrip(" ").startswith(_FORMULA_SIGNS)
    return f"'{value}" if is_risky else value
