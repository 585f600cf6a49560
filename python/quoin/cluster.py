"""One world over the ranks of an MPI job."""

import atexit
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, TypeVar

from quoin import _native
from quoin._arrays import count_of
from quoin._base import name_of
from quoin._spaces import number_of
from quoin.errors import WrongTypeError
from quoin.values import Component, EntityArray, EntityLike

if TYPE_CHECKING:
    from quoin.world import World

T = TypeVar("T")

# Ending one takes all ranks, so it must not be left to each one's garbage collector.
_open_clusters: list["Cluster"] = []


class Communicator(Protocol):
    """What mpi4py's communicators are."""

    def py2f(self) -> int: ...


class RankStats(NamedTuple):
    """One rank's load, and what its exchanges have cost so far."""

    entities: int
    ghosts: int
    migrated: int
    bytes_sent: int
    exchanges: int
    balances: int
    exchange_seconds: float
    waiting_seconds: float


class Cluster:
    """Spreads a world over the ranks of an MPI job, each of which runs the same program.

    Counts, updates and summaries are then about the whole world, and a loop over rows or batches
    is over this rank's share. Outside such loops, all ranks must do the same. The cluster ends
    when the world is closed, as it is at the end of a `with` block or of the program.

    Args:
        partition: The component whose space is partitioned.
        halo: The farthest that a join or a link may reach.
        communicator: One of mpi4py's. Default: all ranks, and MPI is started if need be.
    """

    def __init__(
        self,
        world: "World",
        partition: Component,
        halo: float,
        communicator: Communicator | None = None,
    ) -> None:
        if communicator is not None and not hasattr(communicator, "py2f"):
            raise WrongTypeError(f"a communicator must be one of mpi4py's, not {communicator!r}")
        self._world = world
        self._native = _native.create_cluster(
            world._native,
            str(Path(_native.__file__).with_name("libcluster.so")),
            name_of(partition),
            number_of(halo, "the halo"),
            None if communicator is None else communicator.py2f(),
        )
        self.rank, self.size = _native.cluster_place(self._native)
        world._cluster = self
        _open_clusters[:] = [*(one for one in _open_clusters if not one._world.closed), self]

    def key(self, entity: EntityLike) -> int:
        """What stands for an entity on every rank and in every run."""
        return _native.cluster_key(self._native, count_of(entity, "an entity"))

    def act_for(self, entity: EntityLike) -> None:
        """Says for which of a batch's entities the code that follows acts, as a spawn needs.

        Say so only once for each. A loop over rows does it by itself.
        """
        _native.cluster_act_for(self._native, count_of(entity, "an entity"))

    def any(self, flag: bool) -> bool:
        """Whether the flag is set on any rank."""
        return _native.cluster_any(self._native, bool(flag))

    def sync(self) -> None:
        """Applies the changes that wait, as steps and queries outside them do themselves."""
        _native.cluster_sync(self._native)

    def hash(self) -> int:
        """A hash of all entities and resources, which does not depend on the number of ranks."""
        return _native.cluster_hash(self._native)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Has all ranks write one snapshot."""
        _native.cluster_file(self._native, os.fsencode(path), True)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Replaces all entities and resources by those of a snapshot from any number of ranks."""
        _native.cluster_file(self._native, os.fsencode(path), False)

    def stats(self) -> list[RankStats]:
        """Each rank's figures."""
        return [RankStats(*row) for row in _native.cluster_stats(self._native)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        if self._world.closed:
            return
        try:
            if error is None:
                self.sync()
            else:
                self._fail(error)
        finally:
            self._world.close()

    def _fail(self, error: BaseException) -> None:
        """Ends the cluster, and has the other ranks raise an error with the same message."""
        message = f"{type(error).__name__}: {error}".replace("\0", " ")
        _native.cluster_fail(self._native, message.encode(errors="replace").decode())

    def _loop(self, entities: EntityArray, items: Iterator[T]) -> Iterator[T]:
        """Hands out a run's rows or batches as the rank's own work."""
        # A query of resources alone is the same on all ranks.
        if len(entities) == 1 and entities[0] == 0:
            yield from items
            return
        is_finished = False
        _native.cluster_begin_loop(self._native)
        try:
            for item in items:
                actor = item[0] if isinstance(item, tuple) else 0
                _native.cluster_act_for(self._native, actor)
                yield item
            is_finished = True
        finally:
            if not self._world.closed:
                _native.cluster_end_loop(self._native, is_finished)


@atexit.register
def _close_clusters() -> None:
    """Tells the other ranks of an exception that ends this one, or they would wait for ever."""
    error = getattr(sys, "last_value", None)
    # The first may have started MPI, and then ends it.
    for cluster in reversed(_open_clusters):
        if error is not None and not cluster._world.closed:
            cluster._fail(error)
        cluster._world.close()
    _open_clusters.clear()
