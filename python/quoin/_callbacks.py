"""Systems, sets and observers as the native world holds them, and how they pass to a copy."""

import contextlib
import dataclasses
import dis
import inspect
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from quoin import _native
from quoin._base import Components
from quoin.errors import StateError
from quoin.query import Query
from quoin.values import Entity

if TYPE_CHECKING:
    from quoin.world import World

_PLAIN_SET: dict[str, Any] = {
    **dict.fromkeys(("schedule", "set", "before", "after", "when"), ""),
    **dict.fromkeys(("during", "on_enter", "on_exit"), ""),
    **{"late": False, "every": 0.0, "fixed": 0.0, "max_passes": 0},
}


class Event(NamedTuple):
    """What an observer hears of."""

    entity: Entity | None
    """Of a link, its source."""
    target: Entity | None
    """Of a link."""
    value: Any
    """A copy of the component, the link's data or the payload."""
    old: Any
    """With `old=True`, the value before a set, or None if that added it."""
    world: "World"
    """Where it happened."""


@dataclass(kw_only=True)
class Callback:
    """What a world holds by a name, with all that a copy needs to add it again."""

    world: Components
    options: dict[str, Any]
    rank: int = 0  # among its world's, in the order added
    enabled: bool = True
    is_copy: bool = False
    parameters: dict[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def name(self) -> str:
        """Systems and sets share their names, and observers have their own."""
        return str(self.options["name"])

    def add(self) -> None:
        """Adds it to its world, in the place of any that has its name."""
        held = callbacks_of(self.world)
        same = [one.rank for one in held if type(one) is type(self) and one.name == self.name]
        self.rank = same[0] if same else max((one.rank + 1 for one in held), default=0)
        self._hand_over()

    def _hand_over(self) -> None:
        raise NotImplementedError


@dataclass(kw_only=True)
class SystemSet(Callback):
    """A set has no function."""

    def _hand_over(self) -> None:
        _native.add_system_set(self.world._native, self, self.options)


@dataclass(kw_only=True)
class System(Callback):
    """A system as the native world calls it."""

    function: Callable[..., object]
    texts: tuple[str, ...]

    def _hand_over(self) -> None:
        _native.add_system(self.world._native, self, self.texts, self.options)

    def __call__(self, natives: tuple[_native.Query, ...], dt: float) -> None:
        if self.is_copy:
            _check_copy(self)
        queries = map(Query, itertools.repeat(self.world), natives, self.texts)
        try:
            self.function(*queries, dt)
        except Exception as error:
            error.add_note(f"in the system {self.name!r}")
            if self.world._cluster is not None:
                self.world._cluster._fail(error)
            raise


@dataclass(kw_only=True)
class Observer(Callback):
    """The same for an observer."""

    function: Callable[[Event], object]

    def _hand_over(self) -> None:
        _native.add_observer(self.world._native, self, self.options)

    def __call__(self, *members: Any) -> None:
        if self.is_copy:
            _check_copy(self)
        try:
            self.function(Event._make((*members, self.world)))
        except Exception as error:
            error.add_note(f"in the observer {self.name!r}")
            raise


def callbacks_of(world: Components) -> list[Callback]:
    """All that a world holds, in the order added."""
    return sorted(_native.callbacks(world._native), key=lambda one: one.rank)


def save_callbacks(world: Components) -> list[Callback]:
    """The same, for `add_copies`."""
    callbacks = callbacks_of(world)
    # The inspector switches systems too.
    enabled = dict(_native.systems(world._native))
    for one in callbacks:
        if isinstance(one, System):
            one.enabled = enabled[one.name]
    return callbacks


def add_copies(world: Components, originals: list[Callback]) -> None:
    """Gives a new world what another held, in the same order."""
    native = world._native
    copies = [dataclasses.replace(one, world=world, is_copy=True) for one in originals]
    # A member may be older than its set. It takes its place alone, and is then replaced there.
    sets: set[str] = {""}
    early = []
    for copy in copies:
        if copy.options.get("set", "") in sets:
            copy.add()
        else:
            dataclasses.replace(copy, options=copy.options | {"set": ""}).add()
            early.append(copy)
        if isinstance(copy, SystemSet):
            sets.add(copy.name)
    # A member may also have outlived its set, but can be added only while there is one.
    removed = dict.fromkeys(one.options["set"] for one in early if one.options["set"] not in sets)
    for name in removed:
        SystemSet(world=world, options=_PLAIN_SET | {"name": name}).add()
    for copy in early:
        copy.add()
    for name in removed:
        _native.remove_system(native, name)

    for copy in copies:
        enable = _native.enable_observer if isinstance(copy, Observer) else _native.enable_system
        enable(native, copy.name, copy.enabled)
        for name, value in copy.parameters.items():
            _native.bind_system(native, copy.name, name, value)


def _variables_of(function: Callable[..., object]) -> dict[str, object]:
    """The global and enclosing variables that it reads."""
    if not inspect.isfunction(function):
        return {}
    # Older versions of inspect.getclosurevars take the attribute in `query.world` for a global.
    names = [one.argval for one in dis.get_instructions(function) if one.opname == "LOAD_GLOBAL"]
    variables = {name: function.__globals__.get(name) for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it has no value yet
            variables[name] = cell.cell_contents
    return variables


def _check_copy(callback: System | Observer) -> None:
    """Functions are not copied with a world, so one may still name the world that it came from."""
    function = callback.function
    for name, other in _variables_of(function).items():
        if not isinstance(other, Components) or other is callback.world:
            continue
        if not _native.is_closed(other._native) and any(
            getattr(one, "function", None) is function for one in callbacks_of(other)
        ):
            raise StateError(
                f"{callback.name!r} runs in a copy of a world, but its variable "
                f"{name!r} is the original; use `query.world` or `event.world`, or make it a method"
            )
    callback.is_copy = False
