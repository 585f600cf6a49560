"""Digests of a model's code and settings, by which a sweep knows its own saved runs.

A pickle names a function, and so stays the same when the function is edited. Here the user's own
functions, classes and modules stand for their contents instead, with all the globals that they
name. Comments and line numbers do not count. What is installed stands for its name and version.
"""

import hashlib
import io
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

_INSTALLED = (
    *(sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
)
# These say where or how a thing was defined, or fill in as it is used.
_INCIDENTAL = {
    *("__builtins__", "__cached__", "__file__", "__loader__", "__path__", "__spec__"),
    *("__dict__", "__doc__", "__firstlineno__", "__slotnames__", "__weakref__"),
    *("__dataclass_fields__", "__warningregistry__", "_abc_impl"),
}


def fingerprint(value: object) -> str:
    """Raises what pickle does if the value itself cannot be described."""
    return _digest(value, {})


def _digest(value: object, seen: dict[int, object]) -> str:
    file = io.BytesIO()
    _Describer(file, seen).dump(value)
    return hashlib.sha256(file.getbuffer()).hexdigest()


def _is_installed(module: str) -> bool:
    package = module.partition(".")[0]
    if package == "__main__":
        return False
    if package == __package__ or package in sys.builtin_module_names:
        return True
    return (getattr(sys.modules.get(module), "__file__", None) or "").startswith(_INSTALLED)


def _version_of(module: str) -> str:
    return str(getattr(sys.modules.get(module.partition(".")[0]), "__version__", ""))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


class _Describer(pickle.Pickler):
    """Writes a pickle that is never loaded, with a description in place of each piece of code."""

    def __init__(self, file: io.BytesIO, seen: dict[int, object]) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # Or else the bytes would tell which equal values are one object.
        self._seen = seen

    def persistent_id(self, obj: object) -> object:
        if isinstance(obj, set | frozenset):
            return sorted(_digest(item, dict(self._seen)) for item in obj)
        if isinstance(obj, CodeType):
            return obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames, obj.co_exceptiontable
        if isinstance(obj, staticmethod | classmethod):
            return [obj.__func__]
        if isinstance(obj, property):
            return obj.fget, obj.fset
        if isinstance(obj, ModuleType):
            return self._describe(obj, obj.__name__, "")
        if isinstance(obj, FunctionType | type):
            return self._describe(obj, str(obj.__module__), obj.__qualname__)
        if callable(obj) and hasattr(obj, "__wrapped__"):
            return [obj.__wrapped__]  # As of functools.cache or of a just-in-time compiler.
        return None

    def _describe(self, code: ModuleType | FunctionType | type, module: str, name: str) -> str:
        # The result is text, since the types in any other would be described in their turn.
        if _is_installed(module):
            return f"{module} {_version_of(module)} {name}"
        if id(code) in self._seen:
            return f"{module} {name}"
        self._seen[id(code)] = code
        parts = [f"{key}={self._digest_part(part)}" for key, part in _parts_of(code)]
        return " ".join([module, name, *parts])

    def _digest_part(self, part: object) -> str:
        try:
            return _digest(part, self._seen)
        except (pickle.PicklingError, TypeError, ValueError, AttributeError, RecursionError):
            # Such as a lock or an open file. If this shows an address, the run is made again.
            return repr(part)


def _parts_of(code: ModuleType | FunctionType | type) -> Iterator[tuple[str, object]]:
    if not isinstance(code, FunctionType):
        yield "bases", getattr(code, "__bases__", ())
        yield from (item for item in list(vars(code).items()) if item[0] not in _INCIDENTAL)
        return
    yield "code", code.__code__
    yield "defaults", (code.__defaults__, code.__kwdefaults__)
    for name, cell in zip(code.__code__.co_freevars, code.__closure__ or (), strict=True):
        try:
            yield name, cell.cell_contents
        except ValueError:
            yield name, None  # It has not been assigned yet.
    for name in sorted(set(_names_in(code.__code__)) & code.__globals__.keys()):
        yield name, code.__globals__[name]
