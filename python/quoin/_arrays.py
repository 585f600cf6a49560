"""Turns what users give into arrays that suit fields exactly, or says why they do not."""

import contextlib
import operator
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quoin._layout import Kind, Layout
from quoin._support import fields_of
from quoin.errors import InvalidError, WrongTypeError
from quoin.values import Entities, EntityArray

Array = NDArray[Any]

_SLOT = np.uint64(0xFFFFFFFF)


def count_of(value: Any, what: str) -> int:
    """A whole number from zero up to what 64 bits hold."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise WrongTypeError(f"{what} must be an integer, not {value!r}")
    count = operator.index(value)
    if not 0 <= count < 2**64:
        raise InvalidError(f"{what} is out of range: {count}")
    return count


def entity_array(entities: Entities) -> EntityArray:
    """Entities as the native module takes them."""
    if isinstance(entities, np.ndarray):
        array = entities
    elif hasattr(entities, "__array__"):
        array = np.asarray(entities)
    elif hasattr(entities, "__iter__"):
        return np.array([count_of(entity, "an entity") for entity in entities], np.uint64)
    else:
        raise WrongTypeError(f"entities must be an array or a list, not {entities!r}")
    if array.ndim != 1:
        raise InvalidError(f"entities must be a flat array, not one of the shape {array.shape}")
    if array.dtype.kind not in "iu" and array.size > 0:
        raise WrongTypeError(f"entities must be integers, not {array.dtype}")
    return np.ascontiguousarray(cast(array, np.dtype(np.uint64), "an entity"))


def positions(entities: Entities, among: Entities) -> NDArray[np.intp]:
    """Where each entity stands in `among`, or -1 if it is not there.

    It turns a field or a list of entities into an index array, as in
    `batch["Health.hp"][quoin.positions(targets, batch.entities)]`.
    """
    wanted, known = entity_array(entities), entity_array(among)
    if known.size == 0:
        return np.full(wanted.size, -1, np.intp)
    slots = (known & _SLOT).astype(np.intp)
    top = int(slots.max())
    if top < 16 * known.size + 1024:
        by_slot = np.zeros(top + 1, np.intp)
        by_slot[slots] = np.arange(known.size)
        # Dead entities in `among` may share a slot with others.
        if np.array_equal(known[by_slot[slots]], known):
            found = by_slot[np.minimum(wanted & _SLOT, top).astype(np.intp)]
            return np.where(known[found] == wanted, found, -1)
    order = np.argsort(known)
    found = order[np.minimum(np.searchsorted(known[order], wanted), known.size - 1)]
    return np.where(known[found] == wanted, found, -1)


def cast(array: Array, dtype: np.dtype[Any], label: str) -> Array:
    """The same numbers in another dtype. Only floats may be rounded, and only to floats."""
    if array.dtype == dtype:
        return array
    if array.dtype.kind not in "biuf":
        raise WrongTypeError(f"{label} is {dtype}, and cannot take values of dtype {array.dtype}")
    if array.ndim == 0 and array.dtype.kind in "iu" and dtype.kind in "iu":
        # NumPy checks the range of one integer much more quickly.
        with contextlib.suppress(OverflowError):
            return np.array(array.item(), dtype)
    with np.errstate(all="ignore"):
        result = array.astype(dtype)
        lost = _lost(array, result)
    if lost is not None and lost.any():
        value = array[lost].flat[0]
        raise InvalidError(f"{label} is {dtype}, which cannot hold {value} (dtype {array.dtype})")
    return result


def _lost(given: Array, result: Array) -> Array | None:
    lost: Array
    if given.dtype.kind == "b":
        return None
    if given.dtype.kind == "f" and result.dtype.kind == "f":
        overflowed = np.isinf(result)
        return overflowed & ~np.isinf(given) if overflowed.any() else None
    lost = result.astype(given.dtype) != given
    # A number can come back as it was after wrapping round or being clipped twice.
    if given.dtype.kind == "f" and result.dtype.kind != "b":
        lost |= given >= np.float64(np.iinfo(result.dtype).max + 1)
    elif result.dtype.kind == "f":
        lost |= result >= np.float64(np.iinfo(given.dtype).max + 1)
    else:
        lost |= (given < 0) != (result < 0)
    return lost


def _objects(items: Any, count: int, label: str) -> Array:
    """One object for each row, which the native module converts."""
    if isinstance(items, set | frozenset):
        raise WrongTypeError(f"{label} cannot take its rows from a set, which has no order")
    if isinstance(items, str) or not hasattr(items, "__len__") or fields_of(items) is not None:
        items = [items] * count
    elif isinstance(items, np.ndarray) and items.ndim == 0:
        items = [items.item()] * count
    if len(items) != count:
        raise InvalidError(f"{label} needs {count} values, but was given {len(items)}")
    return np.fromiter(items, object, count)


def _needs_objects(layout: Layout, given: Any, array: Array) -> bool:
    if array.dtype.kind == "O" or (array.dtype.kind == "U" and layout.kind == Kind.ENUM):
        return True
    # NumPy makes floats of a list that has both a large integer and a small or a fractional one.
    rounded = array.dtype.kind == "f" and layout.dtype.kind in "iu"
    return rounded and isinstance(given, list | tuple) and layout.row == ()


def _fits_as_it_is(layout: Layout, given: Any, count: int) -> bool:
    """The usual case in a model's step, where the other checks would cost more than the copy."""
    return (
        type(given) is np.ndarray
        and given.dtype is layout.dtype
        and given.shape == (count,)
        and not (layout.row or layout.kind == Kind.ENUM or given.dtype.hasobject)
    )


def column(layout: Layout, given: Any, count: int) -> Array:
    """`count` values of a field that is no struct. A single value stands for all."""
    if _fits_as_it_is(layout, given, count):
        return given  # type: ignore[no-any-return]
    if layout.dtype == object:
        return _objects(given, count, layout.label)
    if isinstance(given, np.ma.MaskedArray) and np.ma.is_masked(given):
        raise InvalidError(f"{layout.label} cannot hold the masked values of an array")
    if layout.kind == Kind.ENUM and isinstance(given, str | Enum):
        given = layout.enumerators.get(given.name if isinstance(given, Enum) else given, given)
    try:
        array = np.asarray(given)
    except ValueError:
        raise InvalidError(f"{layout.label} was given rows of differing shapes") from None
    shape = (count, *layout.row)
    if array.shape not in (shape, layout.row, ()):
        raise InvalidError(f"{layout.label} needs the shape {shape}, but was given {array.shape}")
    if _needs_objects(layout, given, array):
        return _objects(np.broadcast_to(np.array(given, object), shape), count, layout.label)
    if layout.kind == Kind.ENTITY and array.dtype.kind in "fb" and array.size > 0:
        raise WrongTypeError(f"{layout.label} holds entities, not values of dtype {array.dtype}")
    array = cast(array, layout.dtype, layout.label)
    if layout.kind == Kind.ENUM:
        known = np.isin(array, list(layout.enumerators.values()))
        if not known.all():
            raise InvalidError(f"{layout.label} has no enumerator {array[~known].flat[0]}")
    if array.shape != shape:
        array = np.broadcast_to(array, shape)
    return np.ascontiguousarray(array) if layout.row else array


def _named_parts(given: Any) -> Mapping[str, Any] | None:
    if type(given) is dict:
        return given
    if isinstance(given, np.ndarray):
        return {name: given[name] for name in given.dtype.names} if given.dtype.names else None
    if hasattr(type(given), "columns") and hasattr(given, "items"):  # a DataFrame
        return dict(given.items())
    return fields_of(given)


def _columns(layout: Layout, given: Any, count: int) -> Iterator[tuple[str, Array]]:
    if not layout.is_struct:
        yield layout.path, column(layout, given, count)
        return
    fields = list(layout.fields.values())
    parts = _named_parts(given)
    if parts is not None:
        for path, part in parts.items():
            yield from _columns(layout.find(path), part, count)
    elif given is True and [field.kind for field in fields] != [Kind.BOOL]:
        return
    elif isinstance(given, Sequence) and given and _named_parts(given[0]) is not None:
        yield layout.path, _objects(given, count, layout.label)
    elif len(fields) == 1:
        is_matrix = getattr(given, "shape", None) == (count, 1) and fields[0].row == ()
        yield from _columns(fields[0], np.asarray(given)[:, 0] if is_matrix else given, count)
    else:
        yield from _matrix_columns(layout, given, count)


def _matrix_columns(layout: Layout, given: Any, count: int) -> Iterator[tuple[str, Array]]:
    """From a column for each field, or one row for all."""
    width = len(layout.fields)
    # Objects keep each field's own type, where NumPy would make them all one.
    matrix = np.asanyarray(given) if hasattr(given, "__array__") else np.array(given, object)
    if matrix.shape[:2] not in ((count, width), (width,)) or width == 0:
        raise InvalidError(
            f"{layout.label} needs a dict of its fields, True, or the shape {(count, width)}, "
            f"but was given {type(given).__name__} of the shape {matrix.shape}"
        )
    for index, field in enumerate(layout.fields.values()):
        yield from _columns(field, matrix[index] if matrix.ndim == 1 else matrix[:, index], count)


def columns(layout: Layout, given: Any, count: int) -> dict[str, Array]:
    """`count` values of a component or a field, as arrays by their paths in the component."""
    return dict(_columns(layout, given, count))
