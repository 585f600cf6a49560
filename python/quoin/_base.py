"""What all parts of a world share: the native world, and its components."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform, overload

from quoin import _native
from quoin._layout import Declaration, Kind, Layout, Shape
from quoin.errors import ConflictError, StateError, WrongTypeError
from quoin.values import Component, Record, name_of_record

if TYPE_CHECKING:
    from quoin.cluster import Cluster

T = TypeVar("T")

_FLAGS = ("sparse", "transient", "hides", "relation", "many", "owned", "acyclic", "symmetric")


def name_of(component: Component) -> str:
    """The name of a component that is given by that, or by its class."""
    if isinstance(component, str):
        return component
    if isinstance(component, type):
        return component.__name__
    raise WrongTypeError(f"a component is named by a str or its class, not by {component!r}")


def name_of_value(value: object) -> str:
    """The component that an instance is a value of."""
    if isinstance(value, Record):
        return name_of_record(value)
    if dataclasses.is_dataclass(value):
        return type(value).__name__
    if hasattr(type(value), "__quoin_value__"):
        return name_of_value(value.__quoin_value__())  # type: ignore[attr-defined]
    raise WrongTypeError(f"{value!r} is no component's value; name it, as in `Health={value!r}`")


def by_name(values: tuple[object, ...], named: dict[str, Any]) -> dict[str, Any]:
    """Instances, classes and names, with values by keyword, as values by component."""
    for value in values:
        given: object
        if isinstance(value, str | type):
            name, given = name_of(value), {}
        else:
            name, given = name_of_value(value), value
        if name in named:
            raise ConflictError(f"{name} is given twice")
        named[name] = given
    return named


class Components:
    """The calls of `World` that declare components."""

    _native: _native.World
    _classes: dict[str, type]
    _declared: set[str]  # by this program, rather than by a scene or a snapshot
    _layouts: dict[str, Layout]
    _revision: int
    _cluster: "Cluster | None" = None

    @overload
    def component(
        self,
        cls: type[T],
        /,
        *,
        sparse: bool = ...,
        transient: bool = ...,
        hides: bool = ...,
        required: Iterable[Component] = ...,
        was: str = ...,
    ) -> type[T]: ...

    @overload
    def component(
        self,
        name: str,
        fields: str = ...,
        /,
        *,
        sparse: bool = ...,
        transient: bool = ...,
        hides: bool = ...,
        required: Iterable[Component] = ...,
        was: str = ...,
    ) -> str: ...

    @overload
    def component(
        self,
        /,
        *,
        sparse: bool = ...,
        transient: bool = ...,
        hides: bool = ...,
        required: Iterable[Component] = ...,
        was: str = ...,
    ) -> Callable[[type[T]], type[T]]: ...

    @dataclass_transform()
    def component(
        self,
        declared: Component | None = None,
        fields: str = "",
        /,
        *,
        sparse: bool = False,
        transient: bool = False,
        hides: bool = False,
        required: Iterable[Component] = (),
        was: str = "",
    ) -> Any:
        """Registers a component, and returns its class or its name.

        Give an annotated class, which becomes a dataclass, or use this as its decorator. Or give
        a name, and fields as a scene would: `"hp: f32, path: [f32]"`. Without fields it is a tag.

        Args:
            sparse: Quick to add and remove, but slower to iterate.
            transient: Sparse, and never saved, pickled or restored.
            hides: Entities that have it are left out of queries that do not name it.
            required: Added with it, to an entity that lacks them.
            was: Its former name, for loading older files.
        """
        names = (required,) if isinstance(required, str | type) else required
        options = {"sparse": sparse, "transient": transient, "hides": hides, "was": was}
        return self._declare(declared, fields, options | {"required": tuple(map(name_of, names))})

    @overload
    def relation(
        self,
        cls: type[T],
        /,
        *,
        many: bool = ...,
        owned: bool = ...,
        acyclic: bool = ...,
        symmetric: bool = ...,
    ) -> type[T]: ...

    @overload
    def relation(
        self,
        name: str,
        fields: str = ...,
        /,
        *,
        many: bool = ...,
        owned: bool = ...,
        acyclic: bool = ...,
        symmetric: bool = ...,
    ) -> str: ...

    @overload
    def relation(
        self, /, *, many: bool = ..., owned: bool = ..., acyclic: bool = ..., symmetric: bool = ...
    ) -> Callable[[type[T]], type[T]]: ...

    @dataclass_transform()
    def relation(
        self,
        declared: Component | None = None,
        fields: str = "",
        /,
        *,
        many: bool = False,
        owned: bool = False,
        acyclic: bool = False,
        symmetric: bool = False,
    ) -> Any:
        """Registers a relation, as `component` does a component. Its fields are each link's data.

        Args:
            many: A source may have several targets.
            owned: Sources are despawned with their target.
            acyclic: Links that would close a cycle are refused.
            symmetric: Linking one entity to another links that one back.
        """
        options = {"many": many, "owned": owned, "acyclic": acyclic, "symmetric": symmetric}
        return self._declare(declared, fields, options | {"relation": True})

    def migrate(self, declared: Component, fields: str = "", /) -> None:
        """Gives a component other fields, and converts every value. Fields are matched by name."""
        self._declare(declared, fields, {"migrate": True})

    def components(self) -> list[str]:
        """The names of all components and relations, the built-in ones included."""
        return _native.components(self._native)

    def _declare(self, declared: Component | None, fields: str, given: dict[str, Any]) -> Any:
        if declared is None:
            return lambda cls: self._declare(cls, fields, given)
        name = name_of(declared)
        if not isinstance(fields, str) or (fields and isinstance(declared, type)):
            raise WrongTypeError(f"the fields of {name} are given by a class, or else as a str")
        shape: Shape | str = fields or Shape(Kind.STRUCT, name)
        classes: dict[str, type] = {}
        if isinstance(declared, type):
            declaration = Declaration(declared, dict(self._classes))
            shape, classes = declaration.shape, declaration.classes
        options = {flag: bool(given.get(flag)) for flag in (*_FLAGS, "migrate")}
        _native.register(self._native, name, shape, {"was": "", "required": ()} | given | options)
        self._declared.add(name)
        if options["migrate"]:
            self._classes.pop(name, None)
        self._classes.update(classes)
        return declared

    def _need_whole(self, what: str) -> None:
        if self._cluster is not None:
            raise StateError(
                f"cannot {what} in a world that is spread over a cluster; "
                "use a summary, or loop over this rank's batches"
            )

    def _layout(self, name: str) -> Layout:
        """Of a component, or of a field such as "Body.at.x"."""
        revision = _native.revision(self._native)
        if revision != self._revision:
            self._revision = revision
            self._layouts = {}
        if name not in self._layouts:
            component, _, path = name.partition(".")
            layout = Layout(component, "", _native.shape(self._native, component))
            self._layouts[name] = layout.find(path) if path else layout
        return self._layouts[name]
