"""Neighbours as index arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quoin._arrays import entity_array, positions
from quoin.errors import InvalidError
from quoin.values import Entities, EntityArray


@dataclass(frozen=True, eq=False, repr=False)
class Pairs:
    """Every two entities that are near each other, once each way round; see `World.pairs`.

    The arrays are copies, so they stay as they are whatever happens to the world.
    """

    entities: EntityArray
    """All that were looked at, with or without neighbours."""
    source: NDArray[np.int64]
    """For each pair, an index into `entities`."""
    target: NDArray[np.int64]
    """The index of its neighbour."""
    offset: NDArray[np.float64]
    """The shortest way from the source to the target, with a column for each axis."""
    distance: NDArray[np.float64]
    """The length of that."""

    @cached_property
    def count(self) -> NDArray[np.intp]:
        """How many neighbours each entity has."""
        return np.bincount(self.source, minlength=len(self.entities))

    def sum(self, values: ArrayLike) -> NDArray[np.float64]:
        """Adds up a number, or a row of numbers, from each pair into one for each entity."""
        given = np.asarray(values)
        if given.ndim not in (1, 2) or len(given) != len(self):
            raise InvalidError(
                f"there are {len(self)} pairs, but the values have the shape {given.shape}; "
                "for those of the neighbours, use values[pairs.target]"
            )
        columns = np.atleast_2d(given.T)
        totals = np.empty((len(columns), len(self.entities)))
        for total, column in zip(totals, columns, strict=True):
            total[:] = np.bincount(self.source, column, len(total))
        return totals.T if given.ndim == 2 else totals.ravel()

    def mean(self, values: ArrayLike) -> NDArray[np.float64]:
        """The same, divided by `count`. It is zero for an entity without neighbours."""
        return (self.sum(values).T / np.maximum(self.count, 1)).T

    def among(self, entities: Entities) -> "Pairs":
        """The pairs within a list of entities, such as `batch.entities`, with indexes into that."""
        chosen = entity_array(entities).copy()
        if len(np.unique(chosen)) != len(chosen):
            raise InvalidError("an entity is listed twice, so it has no one index")
        places = positions(self.entities, chosen).astype(np.int64, copy=False)
        source, target = places[self.source], places[self.target]
        kept = (source >= 0) & (target >= 0)
        return Pairs(chosen, source[kept], target[kept], self.offset[kept], self.distance[kept])

    def __len__(self) -> int:
        return len(self.source)

    def __repr__(self) -> str:
        return f"<Pairs: {len(self)} among {len(self.entities)} entities>"
