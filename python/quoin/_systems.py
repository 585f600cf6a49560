"""The calls of `World` for systems and observers."""

import contextlib
import dis
import inspect
import itertools
import math
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from quoin import _native
from quoin._arrays import count_of
from quoin._base import Components, by_name, name_of
from quoin._spaces import number_of
from quoin.errors import InvalidError, StateError, WrongTypeError
from quoin.inspector import Inspector
from quoin.query import Query, QueryOptions
from quoin.values import Component, Entity, EntityLike

if TYPE_CHECKING:
    from quoin.world import World

F = TypeVar("F", bound=Callable[..., object])

EventKind = Literal["add", "set", "remove", "link", "unlink", "emit"]
_EVENT_KINDS = ("add", "set", "remove", "link", "unlink", "emit")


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


class Clock(NamedTuple):
    """How many steps a world has taken since its clock was started, and their sum."""

    steps: int
    seconds: float


@dataclass
class System:
    """A system as the native world calls it, with all that a copy needs to add it again."""

    world: Components
    function: Callable[..., object]
    texts: tuple[str, ...]
    options: dict[str, Any]
    is_copy: bool = False

    def add(self) -> None:
        """Adds it to its world."""
        _native.add_system(self.world._native, self, self.texts, self.options)

    def __call__(self, natives: tuple[_native.Query, ...], dt: float) -> None:
        if self.is_copy:
            _check_copy(self)
        queries = map(Query, itertools.repeat(self.world), natives, self.texts)
        try:
            self.function(*queries, dt)
        except Exception as error:
            error.add_note(f"in the system {self.options['name']!r}")
            raise


@dataclass
class Observer:
    """The same for an observer."""

    world: Components
    function: Callable[[Event], object]
    options: dict[str, Any]
    enabled: bool = True
    is_copy: bool = False

    def add(self) -> None:
        """Adds it to its world."""
        _native.add_observer(self.world._native, self, self.options)

    def __call__(self, *members: Any) -> None:
        if self.is_copy:
            _check_copy(self)
        try:
            self.function(Event._make((*members, self.world)))
        except Exception as error:
            error.add_note(f"in the observer {self.options['name']!r}")
            raise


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
            one.function is function for one in _native.callbacks(other._native)
        ):
            raise StateError(
                f"{callback.options['name']!r} runs in a copy of a world, but its variable "
                f"{name!r} is the original; use `query.world` or `event.world`, or make it a method"
            )
    callback.is_copy = False


def _name_of_function(function: Callable[..., object]) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _check_callable(function: Callable[..., object], count: int, given: str) -> None:
    """Finds now what would otherwise go wrong at the first call."""
    if not callable(function):
        raise WrongTypeError(f"{function!r} is not a function")
    lazy = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)
    if any(test(function) for test in lazy):
        raise WrongTypeError(f"{function!r} is a generator or a coroutine, so it would never run")
    try:
        signature = inspect.signature(function)
    except ValueError:
        return
    try:
        signature.bind(*range(count))
    except TypeError as error:
        raise WrongTypeError(f"{function!r} must take {given}: {error}") from None


class SystemCalls(Components):
    """Systems run one after another, in the order added unless they say otherwise."""

    _inspector: Inspector | None
    _stopped: bool
    _after_step: list[weakref.WeakMethod[Callable[[], None]]]  # of recorders

    def system(
        self,
        *queries: str,
        name: str = "",
        before: str | Callable[..., object] | Iterable[Any] = (),
        after: str | Callable[..., object] | Iterable[Any] = (),
        when: str = "",
        every: float = 0,
        schedule: str = "",
        sort_by: str = "",
        descending: bool = False,
        shuffled: bool = False,
        parents_first: Component = "",
        late: bool = False,
    ) -> Callable[[F], F]:
        """Decorates a function that each step calls with a `Query` for each text, and then `dt`.

        Args:
            name: By default the function's. A system of the same name is replaced.
            before: Systems that must run later, by their names or their functions.
            after: Systems that must run earlier.
            when: A query. The system is skipped while that has no match.
            every: It runs only each time that so many seconds have passed.
            schedule: It runs only in a step of that schedule.

        The other options are those of `query`, for the first query.
        """
        for text in queries:
            if not isinstance(text, str):
                raise WrongTypeError(
                    f"a system's query must be a str, not {text!r}; without any, use `system()`"
                )
        options = QueryOptions(sort_by, descending, shuffled, parents_first, late).native() | {
            "before": self._system_names(before),
            "after": self._system_names(after),
            "when": when,
            "every": number_of(every, "`every`"),
            "schedule": schedule,
        }

        def add(function: F) -> F:
            _check_callable(function, len(queries) + 1, "each of its queries, and then dt")
            chosen = name or self._name_for(function)
            System(self, function, queries, options | {"name": chosen}).add()
            return function

        return add

    def remove_system(self, system: str | Callable[..., object]) -> None:
        """Removes a system, by its name or its function."""
        for name in self._names(System, system):
            _native.remove_system(self._native, name)

    def enable_system(self, system: str | Callable[..., object], on: bool = True) -> None:
        """Switches a system on or off."""
        for name in self._names(System, system):
            _native.enable_system(self._native, name, bool(on))

    def systems(self) -> list[str]:
        """The names of the systems, in the order added."""
        return [name for name, _ in _native.systems(self._native)]

    def explain_schedule(self, schedule: str = "") -> str:
        """Describes the order in which the systems run."""
        return _native.explain_schedule(self._native, schedule)

    def step(self, dt: float = 1.0, *, schedule: str = "") -> None:
        """Runs each system once.

        If one raises, what it has done stands, the later ones are skipped, and this raises the
        same exception. While an inspector has paused the world, this waits.
        """
        dt = number_of(dt, "dt")
        if not math.isfinite(dt):
            raise InvalidError(f"dt cannot be {dt}")
        if self._inspector is not None and not schedule:
            self._inspector._wait_for_step()
        _native.step(self._native, dt, schedule)
        for reference in self._after_step:
            hook = reference()
            if hook is not None and not schedule:
                hook()

    def run(self, steps: int, dt: float = 1.0) -> int:
        """Takes so many steps, or fewer if a system calls `stop`. Returns how many it took."""
        self._stopped = False
        count = count_of(steps, "the number of steps")
        for taken in range(count):
            self.step(dt)
            if self.stopped:
                return taken + 1
        return count

    def stop(self) -> None:
        """Makes `run` return after this step."""
        self._stopped = True

    @property
    def stopped(self) -> bool:
        """Whether `stop` was called since the last `run` began."""
        return self._stopped

    def start_clock(self) -> None:
        """Starts counting steps. The count is a resource, so it is saved and restored."""
        _native.start_clock(self._native)

    @property
    def clock(self) -> Clock:
        """The steps since `start_clock`, the one that is running included."""
        return Clock(*_native.clock(self._native))

    def observe(
        self,
        on: EventKind,
        component: Component,
        *,
        name: str = "",
        entity: EntityLike | None = None,
        old: bool = False,
    ) -> Callable[[F], F]:
        """Decorates a function that is called with an `Event` whenever that happens.

        Writes through a batch's arrays raise no event. If the function raises, the change stands
        and the call that made it raises the same exception.

        Args:
            name: By default the function's. An observer of the same name is replaced.
            entity: It hears only of this entity, and ends with it.
            old: For "set", the event also has the value from before.
        """
        if on not in _EVENT_KINDS:
            raise InvalidError(f"there is no event {on!r}; use one of {', '.join(_EVENT_KINDS)}")
        options = {
            "kind": _EVENT_KINDS.index(on) + 1,
            "component": name_of(component),
            "entity": entity,
            "old": bool(old),
        }

        def add(function: F) -> F:
            _check_callable(function, 1, "an event")
            chosen = name or self._name_for(function, options)
            Observer(self, function, options | {"name": chosen}).add()
            return function

        return add

    def remove_observer(self, observer: str | Callable[..., object]) -> None:
        """Removes an observer by its name, or all that have a function."""
        for name in self._names(Observer, observer):
            _native.remove_observer(self._native, name)

    def enable_observer(self, observer: str | Callable[..., object], on: bool = True) -> None:
        """Switches an observer on or off."""
        for name in self._names(Observer, observer):
            _native.enable_observer(self._native, name, bool(on))
            for callback in _native.callbacks(self._native):
                if isinstance(callback, Observer) and callback.options["name"] == name:
                    callback.enabled = bool(on)

    def emit(self, entity: EntityLike | None, /, *payload: object, **named: Any) -> None:
        """Raises an event of your own, whose payload is a component that is given as to `spawn`."""
        given = by_name(payload, named)
        if len(given) != 1:
            raise InvalidError(f"an event has one payload, not {len(given)}")
        _native.emit(self._native, entity, *given.popitem())

    def _names(
        self, kind: type[System | Observer], given: str | Callable[..., object]
    ) -> list[str]:
        """A name as it is, or the names of all that have a function."""
        if isinstance(given, str):
            return [given]
        if not callable(given):
            raise WrongTypeError(f"expected a name or a function, not {given!r}")
        names = [
            callback.options["name"]
            for callback in _native.callbacks(self._native)
            if type(callback) is kind and callback.function == given
        ]
        return list(dict.fromkeys(names)) or [_name_of_function(given)]

    def _system_names(self, systems: str | Callable[..., object] | Iterable[Any]) -> str:
        each = [systems] if isinstance(systems, str) or callable(systems) else systems
        return " ".join(name for system in each for name in self._names(System, system))

    def _name_for(
        self, function: Callable[..., object], event: dict[str, Any] | None = None
    ) -> str:
        """Defining a function again, as in a notebook, replaces it. Nothing else may, such as a
        second lambda, the same method of another object, or an observer of another event."""
        base = _name_of_function(function)
        kind = System if event is None else Observer
        taken = {c.options["name"]: c for c in _native.callbacks(self._native) if type(c) is kind}
        name = base
        for number in itertools.count(2):
            if name not in taken or _is_redefined(taken[name], function, event or {}):
                break
            name = f"{base}_{number}"
        return name


def _is_redefined(
    old: System | Observer, new: Callable[..., object], event: dict[str, Any]
) -> bool:
    if any(old.options[key] != value for key, value in event.items()):
        return False
    if old.function == new:
        return True
    if not inspect.isfunction(new) or new.__name__ in ("<lambda>", "_"):
        return False
    # A function that makes closures makes them all from one piece of code.
    return inspect.isfunction(old.function) and old.function.__code__ is not new.__code__
