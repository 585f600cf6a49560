"""The calls of `World` for links."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quoin import _native
from quoin._arrays import columns, entity_array, positions
from quoin._base import Components, name_of
from quoin.batch import Columns, Copies, Mode
from quoin.query import QueryOptions
from quoin.values import Component, Entities, Entity, EntityArray, EntityLike


@dataclass(frozen=True, eq=False, repr=False)
class Links:
    """Links as index arrays. Link `k` leads from `entities[source[k]]` to `entities[target[k]]`,
    and `data` has a row for each."""

    entities: EntityArray
    source: NDArray[np.intp]
    target: NDArray[np.intp]
    data: Columns

    def __len__(self) -> int:
        return len(self.source)

    def __repr__(self) -> str:
        return f"<Links: {len(self)} among {len(self.entities)} entities>"


class RelationCalls(Components):
    """A link leads from a source to a target. In `ChildOf`, the child is the source."""

    def link(
        self, source: EntityLike, relation: Component, target: EntityLike, data: Any = None
    ) -> None:
        """Makes a link, in place of the source's old one unless the relation has `many`."""
        _native.link(self._native, source, name_of(relation), target, data)

    def unlink(self, source: EntityLike, relation: Component, target: EntityLike) -> None:
        """Removes a link, if it is there."""
        _native.unlink(self._native, source, name_of(relation), target)

    def unlink_all(self, source: EntityLike, relation: Component) -> None:
        """Removes all of the source's links of the relation."""
        _native.unlink_all(self._native, source, name_of(relation))

    def target(self, source: EntityLike, relation: Component) -> Entity | None:
        """The source's first target."""
        return _native.target(self._native, source, name_of(relation))

    def targets(self, source: EntityLike, relation: Component) -> list[Entity]:
        """The entities that the source links to, in order."""
        return _native.targets(self._native, source, name_of(relation))

    def sources(self, target: EntityLike, relation: Component) -> list[Entity]:
        """The entities that link to the target, in order."""
        return _native.sources(self._native, target, name_of(relation))

    def ancestors(self, entity: EntityLike, relation: Component = "ChildOf") -> list[Entity]:
        """The entities above one, nearest first. The relation must not have `many`."""
        return _native.ancestors(self._native, entity, name_of(relation))

    def descendants(self, entity: EntityLike, relation: Component = "ChildOf") -> list[Entity]:
        """The entities below one, parents before their children."""
        return _native.descendants(self._native, entity, name_of(relation))

    def link_data(self, source: EntityLike, relation: Component, target: EntityLike) -> Any:
        """A copy of a link's data, or None if there is no such link."""
        return _native.link_data(self._native, source, name_of(relation), target)

    def link_many(
        self, sources: Entities, relation: Component, targets: Entities, data: Any = None
    ) -> None:
        """Links each source to the target at its position. `data` is given as to `spawn_many`."""
        name, starts = name_of(relation), entity_array(sources)
        given = {} if data is None else columns(self._layout(name), data, len(starts))
        _native.link_many(self._native, starts, name, entity_array(targets), given)

    def links(self, relation: Component, among: Entities | None = None) -> Links:
        """The links of a relation as index arrays, by source.

        With `among=batch.entities` the indices are rows of that batch, and links that have an
        end elsewhere are left out. Otherwise they are among all entities that have a link,
        and as in a query, sources that are hidden or switched off are skipped.
        """
        name = name_of(relation)
        layout = self._layout(name)
        self._need_whole("list links as arrays")
        entities = self._sources_of(name) if among is None else entity_array(among).copy()
        source, targets, data = _native.links_from(self._native, entities, name)
        target = positions(targets, entities)
        inside = target >= 0
        if among is None:
            entities = np.concatenate([entities, np.unique(targets[~inside])])
            target = positions(targets, entities)
        elif not inside.all():
            source, target = source[inside], target[inside]
            data = {path: values[inside] for path, values in data.items()}
        return Links(entities, source, target, Columns(layout, Copies(data)))

    def _sources_of(self, relation: str) -> EntityArray:
        query = _native.query(self._native, f"Entity, {relation}", QueryOptions().native())
        return _native.run(query, Mode.ENTITIES)[1]
