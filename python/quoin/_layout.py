"""Types as they cross to the native module and back, and how classes become those."""

import dataclasses
import inspect
import types
import typing
from collections.abc import Callable, Iterator
from enum import Enum, IntEnum
from typing import Annotated, Any, NamedTuple

import numpy as np

from quoin._support import fields_of, unknown_field
from quoin.errors import InvalidError, WrongTypeError
from quoin.values import Entity, Length


class Kind(IntEnum):
    """As `qn_kind`."""

    STRUCT = 0
    BOOL = 1
    I8 = 2
    I16 = 3
    I32 = 4
    I64 = 5
    U8 = 6
    U16 = 7
    U32 = 8
    U64 = 9
    F32 = 10
    F64 = 11
    ENUM = 12
    ENTITY = 13
    STRING = 14
    ARRAY = 15
    LIST = 16


class Shape(NamedTuple):
    """A type. A struct's parts are (name, shape), which a default and a former name may follow.
    An enum's are (name, number), and an array or a list has just its element's shape."""

    kind: int
    name: str = ""
    length: int = 0
    parts: tuple[Any, ...] = ()


_LONGEST_ARRAY = 1 << 24

_NUMBERS: dict[Any, Kind] = {
    np.bool_: Kind.BOOL,
    np.int8: Kind.I8,
    np.int16: Kind.I16,
    np.int32: Kind.I32,
    np.int64: Kind.I64,
    np.uint8: Kind.U8,
    np.uint16: Kind.U16,
    np.uint32: Kind.U32,
    np.uint64: Kind.U64,
    np.float32: Kind.F32,
    np.float64: Kind.F64,
}
_SCALARS = _NUMBERS | {
    bool: Kind.BOOL,
    int: Kind.I64,
    float: Kind.F64,
    str: Kind.STRING,
    Entity: Kind.ENTITY,
}
_DTYPES = {kind: number for number, kind in _NUMBERS.items()} | {
    Kind.ENUM: np.int32,
    Kind.ENTITY: np.uint64,
}


class Layout:
    """A component, or a field within one, as the world has it."""

    def __init__(self, component: str, path: str, shape: tuple[Any, ...]) -> None:
        kind, _, length, parts = shape
        self.component = component
        self.path = path
        self.label = f"{component}.{path}" if path else component
        self.kind = Kind(kind)
        self.is_struct = kind == Kind.STRUCT
        self.fields: dict[str, Layout] = {}
        self.enumerators: dict[str, int] = dict(parts) if kind == Kind.ENUM else {}
        # One value as a row of an array, which is of objects unless it is all numbers.
        self.dtype: np.dtype[Any] = np.dtype(_DTYPES.get(self.kind, object))
        self.row: tuple[int, ...] = ()
        if self.is_struct:
            prefix = f"{path}." if path else ""
            self.fields = {name: Layout(component, prefix + name, part) for name, part in parts}
        elif kind == Kind.ARRAY:
            element = Layout(component, path, parts[0])
            if element.dtype != object:
                self.dtype, self.row = element.dtype, (length, *element.row)

    def find(self, path: str) -> "Layout":
        """The field at a path such as "at.x"."""
        if not isinstance(path, str):
            raise WrongTypeError(f"a field of {self.label} is named by a str, not by {path!r}")
        found = self
        for name in path.split("."):
            if name not in found.fields:
                raise unknown_field(found.label, name, found.fields)
            found = found.fields[name]
        return found

    def leaves(self) -> Iterator["Layout"]:
        """The fields within it that are no structs, or itself if it is none."""
        if not self.is_struct:
            yield self
        for field in self.fields.values():
            yield from field.leaves()


class Declaration:
    """Reads an annotated class, and the classes that its fields name."""

    def __init__(self, cls: type, known: dict[str, type]) -> None:
        self.classes: dict[str, type] = {}
        self._known = known
        self._open: list[type] = []
        self.shape = self._struct(cls)

    def _struct(self, cls: type) -> Shape:
        if cls in self._open:
            raise InvalidError(f"{cls.__name__} holds itself; refer to an Entity instead")
        self._open.append(cls)
        inner = {name: value for name, value in vars(cls).items() if isinstance(value, type)}
        try:
            hints = typing.get_type_hints(cls, localns=self._known | inner, include_extras=True)
        except NameError as error:
            raise InvalidError(f"cannot read the fields of {cls.__name__}: {error}") from None
        shapes = {
            name: self._field(hint, f"{cls.__name__}.{name}")
            for name, hint in hints.items()
            if typing.ClassVar not in (hint, typing.get_origin(hint))
        }
        if "__dataclass_fields__" not in vars(cls):
            self._make_dataclass(cls, shapes)
        parts = tuple(
            (field.name, shapes[field.name], *_default_of(field))
            for field in dataclasses.fields(cls)
        )
        self._open.pop()
        name = _name_within(cls) if self._open else cls.__name__
        self.classes[name] = cls
        return Shape(Kind.STRUCT, name, parts=parts)

    def _make_dataclass(self, cls: type, shapes: dict[str, Shape]) -> None:
        annotated = inspect.get_annotations(cls)
        for name, value in vars(cls).items():
            if name not in shapes and name.islower() and name[0] != "_" and _is_number(value):
                raise InvalidError(f"{cls.__name__}.{name} needs a type, as in `{name}: float`")
        # Every field has a default in the world, so it gets one in the class too.
        for name, shape in shapes.items():
            if name in annotated and name not in vars(cls):
                # The mark keeps this default out of a sweep's digest of the user's code.
                zero = self._zero_of(shape)
                field = dataclasses.field(default_factory=zero, metadata={"quoin_zero": True})
                setattr(cls, name, field)
        dataclasses.dataclass(cls)

    def _zero_of(self, shape: Shape) -> Callable[[], object]:
        if shape.kind == Kind.STRUCT:
            return self.classes[shape.name]
        if shape.kind == Kind.ENUM:
            members: Any = self.classes[shape.name]
            return lambda: next(iter(members))
        if shape.kind == Kind.ARRAY:
            zero = self._zero_of(shape.parts[0])
            return lambda: [zero() for _ in range(shape.length)]
        zeros: dict[int, Callable[[], object]] = {
            Kind.BOOL: bool,
            Kind.F32: float,
            Kind.F64: float,
            Kind.STRING: str,
            Kind.ENTITY: type(None),
            Kind.LIST: list,
        }
        return zeros.get(shape.kind, int)

    def _field(self, hint: Any, label: str) -> Shape:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin is Annotated:
            return self._annotated(arguments, label)
        if origin is list and arguments:
            return Shape(Kind.LIST, parts=(self._field(arguments[0], label),))
        if origin in (typing.Union, types.UnionType) and set(arguments) == {Entity, type(None)}:
            return Shape(Kind.ENTITY)
        if isinstance(hint, type):
            if hint in _SCALARS:
                return Shape(_SCALARS[hint])
            if issubclass(hint, Enum):
                return self._enum(hint)
            if inspect.get_annotations(hint) or dataclasses.is_dataclass(hint):
                return self._struct(hint)
        raise WrongTypeError(
            f"{label} cannot be {hint!r}; a field is a bool, int, float, str, Entity, sized number "
            "such as quoin.f32, IntEnum, annotated class, or list of those"
        )

    def _annotated(self, arguments: tuple[Any, ...], label: str) -> Shape:
        shape = self._field(arguments[0], label)
        for note in arguments[1:]:
            if isinstance(note, Length) and shape.kind == Kind.LIST:
                if not 0 < note.count <= _LONGEST_ARRAY:
                    raise InvalidError(f"{label} cannot have the length {note.count}")
                shape = Shape(Kind.ARRAY, length=note.count, parts=shape.parts)
            elif isinstance(note, type) and note in _NUMBERS:
                shape = Shape(_NUMBERS[note])
        return shape

    def _enum(self, cls: type[Enum]) -> Shape:
        # An array has the numbers, so `array == State.ILL` would be false everywhere.
        if not issubclass(cls, int):
            raise WrongTypeError(f"make {cls.__name__} an IntEnum, so that arrays compare with it")
        self.classes[_name_within(cls)] = cls
        parts = tuple((member.name, member.value) for member in cls)
        if not all(-(2**31) <= number < 2**31 for _, number in parts):
            raise InvalidError(f"the numbers of {cls.__name__} must fit in 32 bits")
        return Shape(Kind.ENUM, _name_within(cls), parts=parts)


def _name_within(cls: type) -> str:
    """The name of a field's class. It tells `Wolf.State` from `Sheep.State`."""
    return cls.__qualname__.rpartition("<locals>.")[2].replace(".", "_")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _default_of(field: dataclasses.Field[Any]) -> tuple[Any, ...]:
    if field.default is not dataclasses.MISSING:
        return (plain(field.default),)
    if field.default_factory is not dataclasses.MISSING:
        return (plain(field.default_factory()),)
    return ()


def plain(value: Any) -> Any:
    """The same without classes, so that a world can be pickled where those cannot."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, Entity):
        return int(value)
    fields = fields_of(value)
    if fields is not None:
        return {name: plain(field) for name, field in fields.items()}
    if isinstance(value, list | tuple):
        return tuple(plain(item) for item in value)
    return value
