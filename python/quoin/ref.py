"""One entity's component, to read and write field by field."""

from typing import Any

from quoin import _native
from quoin._layout import Layout
from quoin._support import unknown_field
from quoin.errors import ReadOnlyError


class Ref:
    """Stands for an entity's component: `ref.x += 1` changes the world.

    It looks the value up at each use, so it is right for as long as the entity has the component.
    A nested struct is a `Ref` too. A list comes as a tuple of copies; assign to change it.
    """

    __slots__ = ("__place",)
    __place: tuple[_native.World, int, Layout, bool]

    def __init__(self, world: _native.World, entity: int, layout: Layout, writable: bool) -> None:
        object.__setattr__(self, "_Ref__place", (world, entity, layout, writable))

    def __getattr__(self, name: str) -> Any:
        if name == "_Ref__place":
            raise AttributeError(name)
        world, entity, layout, writable = self.__place
        field = layout.fields.get(name)
        if field is None:
            raise unknown_field(layout.label, name, layout.fields)
        if field.is_struct:
            return Ref(world, entity, field, writable)
        value = _native.get(world, entity, field.component, field.path)
        return tuple(value) if isinstance(value, list) else value

    def __setattr__(self, name: str, value: Any) -> None:
        world, entity, layout, writable = self.__place
        field = layout.find(name)
        if not writable:
            raise ReadOnlyError(f"cannot write {field.label}: fetch it as `mut {field.component}`")
        _native.set_field(world, entity, field.component, field.path, value)

    def __dir__(self) -> list[str]:
        return list(self.__place[2].fields)

    def __quoin_value__(self) -> Any:
        """A copy, for calls that are given this as a value."""
        world, entity, layout, _ = self.__place
        return _native.get(world, entity, layout.component, layout.path)

    __copy__ = __quoin_value__

    def __eq__(self, other: object) -> bool:
        return bool(self.__quoin_value__() == other)

    def __repr__(self) -> str:
        try:
            return f"<Ref to {self.__quoin_value__()!r}>"
        except (LookupError, RuntimeError) as error:
            return f"<Ref to {self.__place[2].label}: {error}>"
