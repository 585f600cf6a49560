"""The calls of `World` for scenes, snapshots and checkpoints."""

import os
import warnings
from collections.abc import Mapping
from typing import Any, Self

from quoin import _native
from quoin._base import Components, by_name
from quoin.errors import InvalidError, LostDataWarning, WrongTypeError
from quoin.values import Entity, EntityLike, Path

Bindings = Mapping[str, EntityLike | None]

_SCENE_EXTENSIONS = (b".yaml", b".yml", b".json")


def _path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if not encoded:
        raise InvalidError("the path is empty")
    return encoded


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, LostDataWarning, stacklevel=3)


def _scene_options(
    path: Path | None, text: str | None, bind: Bindings | None, **others: Any
) -> dict[str, Any]:
    root = others.pop("root", None)
    return {
        "path": b"" if path is None else _path(path),
        "root": b"" if root is None else _path(root),
        "text": text,
        "bind": dict(bind or {}),
        "under": None,
        "reset": False,
    } | others


class Checkpoint:
    """A state of a world in memory, from `World.checkpoint`, for `World.restore`."""

    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle

    def close(self) -> None:
        """Frees it now, rather than when it is no longer referred to."""
        _native.release(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<Checkpoint>"


class Scene:
    """A scene that a world has loaded."""

    def __init__(self, world: Components, record: int) -> None:
        self._world = world
        self._record = record

    def find(self, path: str) -> Entity | None:
        """An entity by its keys in the file, as in "ship/turret"."""
        return _native.find_in_scene(self._world._native, self._record, path)

    def reload(
        self, *, text: str | None = None, bind: Bindings | None = None, reset: bool = False
    ) -> None:
        """Applies what the file has changed, and leaves what the model did unless `reset`."""
        options = _scene_options(None, text, bind, reset=bool(reset))
        _native.reload_scene(self._world._native, self._record, options)

    def unload(self) -> None:
        """Despawns the scene's entities. Its types and resources stay."""
        _native.unload_scene(self._world._native, self._record)

    def __repr__(self) -> str:
        return f"<Scene recorded in {Entity(self._record)!r}>"


class Prefab:
    """A scene with one entity at its top, which is read once and spawned often."""

    def __init__(self, world: Components, handle: _native.Handle) -> None:
        self._world = world
        self._handle = handle

    def spawn(self, /, *values: object, **named: Any) -> Entity:
        """Spawns it, and returns its root. Values are as for `World.spawn`, over the root's own."""
        return _native.spawn_prefab(self._handle, by_name(values, named))

    def __repr__(self) -> str:
        return "<Prefab>"


class StateCalls(Components):
    """A scene is text for people. A snapshot or a checkpoint brings back a state exactly, so that
    the same steps give the same results."""

    def load_scene(
        self,
        path: Path | None = None,
        *,
        text: str | None = None,
        under: EntityLike | None = None,
        bind: Bindings | None = None,
        root: Path | None = None,
    ) -> Scene:
        """Loads a YAML, JSON or glTF file, or such a text: all of it or nothing.

        Args:
            under: The parent of its top entities.
            bind: What each "@name" in it stands for.
            root: The folder that nested files must stay under; by default the file's.
        """
        options = _scene_options(path, text, bind, under=under, root=root)
        return Scene(self, _native.load_scene(self._native, options))

    def scenes(self) -> list[Scene]:
        """The scenes that are loaded."""
        return [Scene(self, record) for record in _native.scenes(self._native)]

    def prefab(
        self, path: Path | None = None, *, text: str | None = None, bind: Bindings | None = None
    ) -> Prefab:
        """Reads a scene that has one entity at its top, to be spawned later."""
        return Prefab(self, _native.load_prefab(self._native, _scene_options(path, text, bind)))

    def save_scene(self, path: Path, *, root: EntityLike | None = None) -> None:
        """Saves the world, or `root` and all below it, in a YAML or JSON file."""
        _warn(_native.save_scene(self._native, _path(path), root)[1])

    def scene_text(self, *, root: EntityLike | None = None) -> str:
        """What `save_scene` would write, as YAML."""
        text, messages = _native.save_scene(self._native, b"", root)
        _warn(messages)
        return text

    def save(self, path: Path, *, compress: bool = False) -> None:
        """Saves a snapshot. If that fails, the file is as it was."""
        file = _path(path)
        if file.lower().endswith(_SCENE_EXTENSIONS):
            raise InvalidError(f"{os.fspath(path)} is named as a scene; use `save_scene` for it")
        _native.save_snapshot(self._native, file, bool(compress))

    def save_bytes(self, *, compress: bool = False) -> bytes:
        """A snapshot as bytes."""
        return _native.save_snapshot(self._native, b"", bool(compress))

    def load(self, path: Path, *, replace: bool = False, merge: bool = False) -> None:
        """Loads a snapshot: all of it or nothing. Components that are unknown are registered.

        A world that has entities of its own needs `replace` to despawn those, or `merge` to add
        the snapshot's under new handles.
        """
        _warn(self._load(_path(path), b"", replace, merge))

    def load_bytes(self, snapshot: bytes, *, replace: bool = False, merge: bool = False) -> None:
        """As `load`, from what `save_bytes` gave."""
        if not isinstance(snapshot, bytes | bytearray | memoryview):
            raise WrongTypeError(f"a snapshot must be bytes, not {type(snapshot).__name__}")
        _warn(self._load(b"", bytes(snapshot), replace, merge))

    def checkpoint(self) -> Checkpoint:
        """Keeps the world's state in memory. After the first, each costs only what has changed."""
        return Checkpoint(_native.checkpoint(self._native))

    def restore(self, checkpoint: Checkpoint) -> None:
        """Puts the world back, and calls no observer. Later checkpoints cannot be used again."""
        if not isinstance(checkpoint, Checkpoint):
            raise WrongTypeError(f"{checkpoint!r} is not a checkpoint")
        _native.restore(self._native, checkpoint._handle)

    def hash(self) -> int:
        """A number that is the same for equal states, on every platform."""
        return _native.hash(self._native)

    def compare(self, other: "StateCalls") -> str | None:
        """Describes the first difference between two worlds, or gives None."""
        if not isinstance(other, StateCalls):
            raise WrongTypeError(f"{other!r} is not a world")
        return _native.compare(self._native, other._native)

    def _load(self, path: bytes, snapshot: bytes, replace: bool, merge: bool) -> list[str]:
        # A seed or a clock is an entity too, but nobody thinks of a world with just those as full.
        replace = replace or (not merge and self._has_only_own_records())
        return _native.load_snapshot(self._native, path, snapshot, bool(replace), bool(merge))

    def _has_only_own_records(self) -> bool:
        own = {"QuoinRandom", "QuoinClock"}.intersection(self.components())
        held = [name for name in own if _native.resource_entity(self._native, name) is not None]
        return _native.stats(self._native)[0] == len(held)
