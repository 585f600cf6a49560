"""The calls of `World` for systems and observers."""

import inspect
import itertools
import math
import weakref
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from quoin import _native
from quoin._arrays import count_of
from quoin._base import Components, by_name, name_of
from quoin._callbacks import Observer, System, SystemSet, callbacks_of
from quoin._spaces import number_of
from quoin.errors import InvalidError, WrongTypeError
from quoin.inspector import Inspector
from quoin.query import QueryOptions
from quoin.values import Component, EntityLike

Systems: TypeAlias = str | Callable[..., object] | Iterable[Any]
F = TypeVar("F", bound=Callable[..., object])

EventKind = Literal["add", "set", "remove", "link", "unlink", "emit"]
_MOST_PASSES = 2**32 - 1
_EVENT_KINDS = ("add", "set", "remove", "link", "unlink", "emit")


class Clock(NamedTuple):
    """How many steps a world has taken since its clock was started, and their sum."""

    steps: int
    seconds: float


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
        before: Systems = (),
        after: Systems = (),
        when: str = "",
        every: float = 0,
        schedule: str = "",
        set: str = "",
        during: str = "",
        on_enter: str = "",
        on_exit: str = "",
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
            set: The `system_set` that it lies in.
            during: It runs only while a `state` has such a value, as in "Season.winter".
            on_enter: It runs only when such a value is entered.
            on_exit: It runs only when such a value is left.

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
            "set": set,
            "during": during,
            "on_enter": on_enter,
            "on_exit": on_exit,
        }

        def add(function: F) -> F:
            _check_callable(function, len(queries) + 1, "each of its queries, and then dt")
            chosen = name or self._name_for(function)
            named = options | {"name": chosen}
            System(world=self, options=named, function=function, texts=queries).add()
            return function

        return add

    def system_set(
        self,
        name: str,
        *,
        before: Systems = (),
        after: Systems = (),
        when: str = "",
        every: float = 0,
        fixed: float = 0,
        max_passes: int = 0,
        schedule: str = "",
        set: str = "",
        during: str = "",
        on_enter: str = "",
        on_exit: str = "",
    ) -> str:
        """Makes a group of systems that share a place in the order, conditions and a rate.

        Its name, which this returns, will do wherever a system's does.

        Args:
            fixed: The members run once for each time that so many seconds have passed, with that
                for their `dt`.
            max_passes: The most such passes in one step; the rest are dropped. By default there
                is no limit, so that the result does not depend on the length of a step.

        The other options are those of `system`.
        """
        options = {
            "name": name,
            "before": self._system_names(before),
            "after": self._system_names(after),
            "when": when,
            "late": False,
            "every": number_of(every, "`every`"),
            "fixed": number_of(fixed, "`fixed`"),
            "max_passes": min(count_of(max_passes, "`max_passes`"), _MOST_PASSES),
            "schedule": schedule,
            "set": set,
            "during": during,
            "on_enter": on_enter,
            "on_exit": on_exit,
        }
        if fixed and not max_passes:
            options["max_passes"] = _MOST_PASSES
        SystemSet(world=self, options=options).add()
        return name

    def state(self, name: str, values: str | Iterable[str]) -> str:
        """Declares a resource that has one of a few values, for `during` and the like.

        After `world.state("Season", "summer winter")` it is summer. A change, as by
        `world.set_resource(Season="winter")`, takes effect as the next step begins. An entity
        with `DuringSeason="winter"` is despawned when that ends.
        """
        words = values if isinstance(values, str) else " ".join(values)
        if not words:
            raise InvalidError(f"the state {name} needs at least one value")
        _native.add_state(self._native, name_of(name), words)
        self._declared.add(name)
        return name

    def bind_system(self, system: str | Callable[..., object], /, **parameters: Any) -> None:
        """Gives `$name` a value in all of a system's queries, which stays until the next."""
        for chosen in self._names(System, system):
            for name, value in parameters.items():
                _native.bind_system(self._native, chosen, name, value)
                for one in self._in_schedule(chosen):
                    one.parameters = one.parameters | {name: value}

    def remove_system(self, system: str | Callable[..., object]) -> None:
        """Removes a system, by its name or its function."""
        for name in self._names(System, system):
            _native.remove_system(self._native, name)

    def enable_system(self, system: str | Callable[..., object], on: bool = True) -> None:
        """Switches a system on or off."""
        for name in self._names(System, system):
            _native.enable_system(self._native, name, bool(on))
            for one in self._in_schedule(name):
                one.enabled = bool(on)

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
        if self._cluster is not None:
            self._stopped = self._cluster.any(self._stopped)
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
            Observer(world=self, options=options | {"name": chosen}, function=function).add()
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
                if isinstance(callback, Observer) and callback.name == name:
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

    def _in_schedule(self, name: str) -> list[System | SystemSet]:
        held = callbacks_of(self)
        return [one for one in held if isinstance(one, System | SystemSet) and one.name == name]

    def _system_names(self, systems: Systems) -> str:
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
