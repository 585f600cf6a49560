"""Digests of a model's code and settings, by which a sweep knows its own saved runs.

A pickle names a function, and so stays the same when the function is edited. Here the user's own
functions, classes and modules stand for their contents instead, with all the globals that they
name. Comments and line numbers do not count. What is installed stands for its name and version.
"""

import copyreg
import dataclasses
import dis
import hashlib
import inspect
import io
import pickle
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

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
# A worker imports the script under the second name.
_SCRIPT = ("__main__", "__mp_main__")
FAILURES = (pickle.PicklingError, TypeError, ValueError, AttributeError, RecursionError)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def fingerprint(value: object) -> str:
    """Raises one of `FAILURES` if something in the value cannot be described."""
    return _digest(value, {})


def _digest(value: object, seen: dict[int, object]) -> str:
    before = set(seen)
    try:
        return _Describer(seen, has_cycles=False).digest(value)
    except (ValueError, RecursionError):
        # The code that the first attempt described is lost with it.
        for key in seen.keys() - before:
            del seen[key]
        return _Describer(seen, has_cycles=True).digest(value)


def _is_installed(module: str) -> bool:
    package = module.partition(".")[0]
    if package in _SCRIPT:
        return False
    if package == __package__ or package in sys.builtin_module_names:
        return True
    return (getattr(sys.modules.get(module), "__file__", None) or "").startswith(_INSTALLED)


def _is_users(code: ModuleType | FunctionType | type, module: str) -> bool:
    if not _is_installed(module):
        return True
    # A wrapper may bear the name of an installed function, and a closure hold the user's code.
    return isinstance(code, FunctionType) and (
        "<locals>" in code.__qualname__ or not _is_installed(str(code.__globals__.get("__name__")))
    )


def _version_of(module: str) -> str:
    return str(getattr(sys.modules.get(module.partition(".")[0]), "__version__", ""))


def _names_in(code: CodeType) -> Iterator[str]:
    # `co_names` has the attributes too, and would take `query.world` for a global.
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


class _Describer(pickle.Pickler):
    """Writes a pickle that is never loaded, with a description in place of each piece of code."""

    def __init__(self, seen: dict[int, object], has_cycles: bool) -> None:
        self._file = io.BytesIO()
        super().__init__(self._file, protocol=4)
        # Otherwise the bytes tell which equal values are one object, which only a cycle needs.
        self.fast = not has_cycles
        self._seen = seen

    def digest(self, value: object) -> str:
        self.dump(value)
        return hashlib.sha256(self._file.getbuffer()).hexdigest()

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) in copyreg.dispatch_table:
            return NotImplemented
        try:
            return obj.__reduce_ex__(4)
        except (pickle.PicklingError, TypeError, NotImplementedError, RuntimeError) as error:
            if isinstance(error, RecursionError):
                raise
            # Such as a lock or an open file. Whatever holds it is still described in full.
            return str, (_ADDRESS.sub("", repr(obj)),)

    def persistent_id(self, obj: object) -> object:
        if type(obj) is str and obj in _SCRIPT:
            return 0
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
        if module in _SCRIPT:
            module = _SCRIPT[0]
        if not _is_users(code, module):
            return f"{module} {_version_of(module)} {name}"
        if id(code) in self._seen:
            return f"{module} {name}"
        self._seen[id(code)] = code
        parts = [f"{key}={_digest(part, self._seen)}" for key, part in _parts_of(code)]
        return " ".join([module, name, *parts])


def _is_made_by_dataclasses(name: str, member: object) -> bool:
    if not inspect.isfunction(member):
        return name in ("__dataclass_params__", "__match_args__") or (
            name == "__hash__" and member is None
        )
    code = getattr(inspect.unwrap(member), "__code__", member.__code__)
    return member.__module__ == "dataclasses" or code.co_qualname.startswith("__create_fn__")


def _members_of(cls: type) -> list[tuple[str, object]]:
    """They are the same after a run has made it a dataclass, by registering it as a component."""
    members = {k: v for k, v in vars(cls).items() if not _is_made_by_dataclasses(k, v)}
    fields = {k: v for k, v in members.items() if isinstance(v, dataclasses.Field)}
    for name, field in (fields | members.get("__dataclass_fields__", {})).items():
        members.pop(name, None)
        if "quoin_zero" in field.metadata:
            continue
        if field.default_factory is not dataclasses.MISSING:
            members[name] = ("made by", field.default_factory)
        elif field.default is not dataclasses.MISSING:
            members[name] = field.default
    # These stand for the methods that are left out.
    options = vars(cls).get("__dataclass_params__")
    members["dataclass options"] = [getattr(options, "eq", True), getattr(options, "frozen", False)]
    return sorted(members.items())


def _parts_of(code: ModuleType | FunctionType | type) -> Iterator[tuple[str, object]]:
    if not isinstance(code, FunctionType):
        yield "bases", getattr(code, "__bases__", ())
        members = _members_of(code) if isinstance(code, type) else list(vars(code).items())
        yield from (item for item in members if item[0] not in _INCIDENTAL)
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
