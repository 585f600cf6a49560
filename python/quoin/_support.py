"""All that the native module needs of the package. It looks these names up here."""

import dataclasses
import difflib
from collections.abc import Iterable, Mapping
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

from quoin import errors
from quoin.values import Entity, Record

__all__ = [
    "Entity",
    "Enum",
    "Real",
    "errors",
    "fields_of",
    "make_enum",
    "make_struct",
    "unknown_field",
]


def suggestion(name: object, known: Iterable[str], what: str) -> str:
    """The end of a message about a name that is unknown."""
    names = list(known)
    close = difflib.get_close_matches(str(name), names, n=1)
    if close:
        return f"; did you mean {close[0]!r}?"
    return f"; {what} {', '.join(names)}" if names else ""


def unknown_field(owner: str, name: object, known: Iterable[str]) -> errors.UnknownFieldError:
    """The error for a misspelt field."""
    return errors.UnknownFieldError(
        f"{owner} has no field {name!r}{suggestion(name, known, 'it has')}"
    )


def make_struct(cls: type | None, name: str, fields: dict[str, Any]) -> object:
    """A value that the world held. As with pickle, the class's `__init__` is not called."""
    if cls is None or not dataclasses.is_dataclass(cls):
        return Record(name or "Record", **fields)
    value = object.__new__(cls)
    for field, item in fields.items():
        object.__setattr__(value, field, item)
    return value


def make_enum(cls: type | None, value: str | int) -> object:
    """The member of that name if the field was declared with a class, or else the name."""
    if cls is None or not issubclass(cls, Enum) or not isinstance(value, str):
        return value
    return cls.__members__.get(value, value)


def fields_of(value: Any) -> dict[str, Any] | None:
    """The fields of something that names them, or None."""
    if isinstance(value, Record):
        return vars(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.void) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if hasattr(type(value), "__quoin_value__"):
        return fields_of(value.__quoin_value__())
    return None
