"""The calls of `World` for entities and resources."""

import dataclasses
from collections.abc import Iterable
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from quoin import _native
from quoin._arrays import Array, columns, count_of, entity_array
from quoin._base import Components, by_name, name_of, name_of_value
from quoin.batch import Columns, Copies
from quoin.errors import ConflictError, NotFoundError
from quoin.ref import Ref
from quoin.values import Component, Entities, Entity, EntityArray, EntityLike, Record

T = TypeVar("T")


class EntityCalls(Components):
    """In a system, an observer or a loop over a query, whatever adds or removes something waits
    until that ends. A write to a value that is there already is made at once."""

    def spawn(self, /, *values: object, **named: Any) -> Entity:
        """Makes an entity: `world.spawn(Position(1, 2), Sheep, Energy={"level": 5})`.

        Give instances, or classes or names for the defaults. By keyword, give a dict of fields,
        a tuple of them in order, the value of the only one, or True for the defaults.
        """
        return _native.spawn(self._native, by_name(values, named))

    def despawn(self, entity: EntityLike | Entities) -> None:
        """Ends an entity, and all that it owns. Given several, it is `despawn_many`."""
        if isinstance(entity, Iterable):
            self.despawn_many(entity)
        else:
            _native.despawn(self._native, entity)

    def clear(self) -> None:
        """Despawns every entity and resource. Components, systems and observers stay."""
        _native.clear(self._native)

    def clone(self, entity: EntityLike) -> Entity:
        """Copies an entity, with all that it owns."""
        return _native.clone(self._native, entity)

    def alive(self, entity: EntityLike | None) -> bool:
        """Whether the entity exists."""
        return _native.alive(self._native, entity)

    __contains__ = alive

    def has(self, entity: EntityLike | None, component: Component) -> bool:
        """Whether the entity has the component, or a link of the relation. The dead have none."""
        return _native.has(self._native, entity, name_of(component))

    @overload
    def get(self, entity: EntityLike, component: type[T]) -> T | None: ...

    @overload
    def get(self, entity: EntityLike, component: str) -> Any: ...

    def get(self, entity: EntityLike, component: Component) -> Any:
        """A copy of the entity's component, or None if it lacks that. See `ref` for writing.

        With a name such as "Health.hp" it gives that field.
        """
        name, _, path = name_of(component).partition(".")
        return _native.get(self._native, entity, name, path)

    @overload
    def ref(self, entity: EntityLike, component: type[T]) -> T: ...

    @overload
    def ref(self, entity: EntityLike, component: str) -> Any: ...

    def ref(self, entity: EntityLike, component: Component) -> Any:
        """The entity's component itself, as a `Ref`: `world.ref(wolf, Energy).level -= 1`."""
        name = name_of(component)
        if _native.get(self._native, entity, name, "") is None:
            raise NotFoundError(f"{Entity(entity)!r} has no {name}")
        return Ref(self._native, Entity(entity), self._layout(name), True)

    def set(self, entity: EntityLike, /, *values: object, **named: Any) -> None:
        """Adds or overwrites components, given as to `spawn`. Fields that are left out stay.

        `world.set(entity, "Health", {"hp": 3})` is the same as `Health={"hp": 3}`.
        """
        _native.set(self._native, entity, _given(values, named))

    def add(self, entity: EntityLike, component: Component) -> None:
        """Adds a component with its defaults, unless the entity has it."""
        _native.add(self._native, entity, name_of(component))

    def remove(self, entity: EntityLike, component: Component) -> None:
        """Removes a component, if the entity has it."""
        _native.remove(self._native, entity, name_of(component))

    def components_of(self, entity: EntityLike) -> list[str]:
        """The names of its components, and of the relations in which it has a target."""
        return sorted(_native.components_of(self._native, entity))

    def enable(self, entity: EntityLike, on: bool = True) -> None:
        """Switches an entity and its children on or off. Queries skip those that are off."""
        _native.enable(self._native, entity, bool(on))

    def toggle(self, entity: EntityLike, component: Component, on: bool) -> None:
        """Switches one component on or off. It keeps its value, but is absent to queries."""
        _native.toggle(self._native, entity, name_of(component), bool(on))

    def is_on(self, entity: EntityLike, component: Component) -> bool:
        """Whether the entity has the component, and that is not switched off."""
        return _native.is_on(self._native, entity, name_of(component))

    def lookup(self, path: str, parent: EntityLike | None = None) -> Entity | None:
        """Finds an entity by its `Name` and those of its parents, as in "ship/turret"."""
        return _native.lookup(self._native, path, parent)

    def path(self, entity: EntityLike) -> str:
        """The path by which `lookup` finds the entity."""
        return _native.path(self._native, entity)

    def spawn_many(self, count: int, /, *values: object, **named: Any) -> EntityArray:
        """Makes `count` entities, all or none: `spawn_many(100, Sheep, Position={"x": xs})`.

        A component takes a dict with an array or a single value for each field, an array with a
        column for each field, a list of instances, or whatever `spawn` takes. Floats are rounded
        to fit an `f32`, but any other value that its field cannot hold is refused.
        """
        count = count_of(count, "the count")
        given = self._columns(by_name(values, named), count)
        return _native.spawn_groups(self._native, ((count, given),))

    def despawn_many(self, entities: Entities) -> None:
        """Ends entities, all or none."""
        _native.despawn_many(self._native, entity_array(entities))

    @overload
    def get_many(self, entities: Entities, component: type) -> Columns: ...

    @overload
    def get_many(self, entities: Entities, component: str) -> Any: ...

    def get_many(self, entities: Entities, component: Component) -> Any:
        """Copies of a field such as "Health.hp" as an array, or of a component as `Columns`."""
        layout = self._layout(name_of(component))
        found = _native.get_many(
            self._native, entity_array(entities), layout.component, layout.path
        )
        return Columns(layout, Copies(found)) if isinstance(found, dict) else found

    def set_many(self, entities: Entities, /, *values: object, **named: Any) -> None:
        """As `set`, with values as for `spawn_many`. It also takes `"Health.hp", array`."""
        array = entity_array(entities)
        given = self._columns(_given(values, named), len(array))
        _native.set_groups(self._native, tuple((array, *pair) for pair in given.items()))

    def add_many(self, entities: Entities, component: Component) -> None:
        """Adds a component to each entity that lacks it."""
        _native.add_many(self._native, entity_array(entities), name_of(component))

    def remove_many(self, entities: Entities, component: Component) -> None:
        """Removes a component from each entity that has it."""
        _native.remove_many(self._native, entity_array(entities), name_of(component))

    def has_many(self, entities: Entities, component: Component) -> NDArray[np.bool_]:
        """Whether each entity has the component."""
        return _native.has_many(self._native, entity_array(entities), name_of(component))

    def alive_many(self, entities: Entities) -> NDArray[np.bool_]:
        """Whether each entity exists."""
        return _native.has_many(self._native, entity_array(entities), "")

    def set_resource(self, /, *values: object, **named: Any) -> None:
        """Sets the world's one value of a component, which is given as to `set`."""
        _native.set_resources(self._native, _given(values, named))

    @overload
    def resource(self, component: type[T]) -> T | None: ...

    @overload
    def resource(self, component: str) -> Any: ...

    def resource(self, component: Component) -> Any:
        """The resource itself, as a `Ref`, or None if it is absent."""
        entity = self.resource_entity(component)
        if entity is None or not self.has(entity, component):
            return None
        return self.ref(entity, component)

    def remove_resource(self, component: Component) -> None:
        """Removes a resource, if it is there."""
        _native.remove_resource(self._native, name_of(component))

    def resource_entity(self, component: Component) -> Entity | None:
        """The entity that holds a resource, or None if that was never set."""
        return _native.resource_entity(self._native, name_of(component))

    def _columns(self, given: dict[str, Any], count: int) -> dict[str, dict[str, Array]]:
        return {name: columns(self._layout(name), value, count) for name, value in given.items()}


def _given(values: tuple[object, ...], named: dict[str, Any]) -> dict[str, Any]:
    """As `by_name`, but it also reads a name and then its value."""
    if len(values) != 2 or not isinstance(values[0], str | type) or isinstance(values[1], type):
        return by_name(values, named)
    name, _, path = name_of(values[0]).partition(".")
    is_instance = isinstance(values[1], Record | Ref) or dataclasses.is_dataclass(values[1])
    if is_instance and not path and name_of_value(values[1]) != name:
        return by_name(values, named)
    if name in named:
        raise ConflictError(f"{name} is given twice")
    return {name: {path: values[1]} if path else values[1], **named}
