"""Entities, the types of fields, and values that have no class of their own."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Annotated, Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray


class Entity(int):
    """An entity's handle. It is an `int`, so any integer with the same value will do."""

    __slots__ = ()

    @property
    def slot(self) -> int:
        """A small number that no other living entity has."""
        return self & 0xFFFFFFFF

    @property
    def generation(self) -> int:
        """Tells apart the entities that have had one slot."""
        return self >> 32

    def __repr__(self) -> str:
        return f"Entity(#{self.slot}.{self.generation})"


class Record(SimpleNamespace):
    """A copy of a value whose component was declared without a class. Fields are attributes."""

    __slots__ = ("__name",)

    def __init__(self, name: str = "Record", /, **fields: Any) -> None:
        super().__init__(**fields)
        self.__name = name

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{self.__name}({fields})"

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    # Without this, Python would take it for a sequence.
    __iter__ = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Record, (self.__name,), vars(self)


def name_of_record(record: Record) -> str:
    """The component that a record is a value of. It has no such attribute, as a field could."""
    return str(getattr(record, "_Record__name"))  # noqa: B009


@dataclass(frozen=True)
class Length:
    """Makes a list a fixed array, as in `Annotated[list[quoin.f32], quoin.Length(3)]`."""

    count: int


i8: TypeAlias = Annotated[int, np.int8]
i16: TypeAlias = Annotated[int, np.int16]
i32: TypeAlias = Annotated[int, np.int32]
i64: TypeAlias = Annotated[int, np.int64]
u8: TypeAlias = Annotated[int, np.uint8]
u16: TypeAlias = Annotated[int, np.uint16]
u32: TypeAlias = Annotated[int, np.uint32]
u64: TypeAlias = Annotated[int, np.uint64]
f32: TypeAlias = Annotated[float, np.float32]
f64: TypeAlias = Annotated[float, np.float64]

Component: TypeAlias = str | type
"""A component or a relation, by its name or its class."""

EntityArray: TypeAlias = NDArray[np.uint64]
EntityLike: TypeAlias = SupportsIndex
Entities: TypeAlias = NDArray[np.integer[Any]] | Iterable[SupportsIndex]
Path: TypeAlias = str | os.PathLike[str]
