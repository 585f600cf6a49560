"""The calls of `World` that find entities by where they are."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

from quoin import _native
from quoin._arrays import count_of
from quoin._base import Components, name_of
from quoin.errors import InvalidError, WrongTypeError
from quoin.pairs import Pairs
from quoin.values import Component, EntityArray, EntityLike

Point = Iterable[float]


def number_of(value: Any, what: str) -> float:
    """Any real number as a float."""
    if not isinstance(value, float | int | Real):
        raise WrongTypeError(f"{what} must be a number, not {value!r}")
    return float(value)


def _point(point: Any) -> tuple[float, ...]:
    if not isinstance(point, Iterable):
        raise WrongTypeError(f"a point must be two or three numbers, not {point!r}")
    return tuple(number_of(coordinate, "a coordinate") for coordinate in point)


def _centre(centre: EntityLike | Point) -> object:
    return _point(centre) if isinstance(centre, Iterable) else centre


class SpaceCalls(Components):
    """A search sees the positions as they are. Its centre is a point, or an entity, which is not
    its own neighbour. The edge of a radius or a box counts as inside."""

    _spaces: dict[str, tuple[tuple[str, ...], tuple[float, ...]]]
    _indexes: list[str]

    def space(
        self, component: Component, *, wrap: Point | None = None, fields: Iterable[str] | None = ()
    ) -> None:
        """Declares a component to be a position, for searches and for terms such as `within`.

        Args:
            wrap: The length after which each axis begins again, or zero where it does not.
            fields: The two or three coordinates, if the component has other numbers too.
        """
        name = name_of(component)
        names = tuple(fields.split() if isinstance(fields, str) else fields or ())
        lengths = () if wrap is None else _point(wrap)
        if len(lengths) == 1:
            raise InvalidError("`wrap` needs a length for each axis")
        _native.space(self._native, name, names, lengths)
        self._spaces[name] = (names, lengths)

    def within(self, space: Component, radius: float, centre: EntityLike | Point) -> EntityArray:
        """The entities within a radius of the centre."""
        reach = number_of(radius, "the radius")
        return _native.within(self._native, name_of(space), reach, _centre(centre))

    def nearest(self, space: Component, count: int, centre: EntityLike | Point) -> EntityArray:
        """At most `count` entities, nearest first."""
        most = count_of(count, "the count")
        return _native.nearest(self._native, name_of(space), most, _centre(centre))

    def inside(self, space: Component, low: Point, high: Point) -> EntityArray:
        """The entities in the box between two corners."""
        return _native.inside(self._native, name_of(space), _point(low), _point(high))

    def offset(self, space: Component, start: EntityLike, end: EntityLike) -> tuple[float, ...]:
        """The shortest way from one entity to another, across a seam if need be."""
        return _native.offset(self._native, name_of(space), start, end)

    def pairs(self, space: Component, radius: float) -> Pairs:
        """Every entity's neighbours within a radius, as index arrays.

        With `speed = world.get_many(pairs.entities, "Car.speed")`, the mean around each entity is
        `pairs.mean(speed[pairs.target])`.
        """
        found = _native.pairs(self._native, name_of(space), number_of(radius, "the radius"))
        entities, source, target, offsets, distance = found
        return Pairs(entities, source, target, offsets.T, distance)

    def index(self, field: str) -> None:
        """Indexes a field such as "Player.id". Queries that compare it then use the index."""
        _native.index(self._native, field)
        if field not in self._indexes:
            self._indexes.append(field)
