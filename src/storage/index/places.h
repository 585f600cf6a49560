// Keeping what inlined reads see of the components up to date; see quoin/detail/inline.h.
#ifndef QUOIN_STORAGE_INDEX_PLACES_H
#define QUOIN_STORAGE_INDEX_PLACES_H

#include "storage/layout/store.h"

// Gives a component that is sparse or has a directory a place, or renews the one that it has. It
// may go without.
void qn_places_update(qn_store *store, qn_info *info);
void qn_places_remove(qn_store *store, const qn_info *info);

// Shows inlined reads where the component's resource now lies. Due whenever that may have moved.
void qn_places_find_resource(const qn_info *info);

// Due before a table is freed, renumbered or left with less room.
void qn_places_drop_spawn_hints(qn_store *store);

#endif
