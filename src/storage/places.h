// Keeping what inlined reads see of the components up to date; see quoin/detail/inline.h.
#ifndef QUOIN_STORAGE_PLACES_H
#define QUOIN_STORAGE_PLACES_H

#include "storage/store.h"

// Gives a component that is kept in tables a place, or renews the one that it has. It may go
// without.
void qn_places_update(qn_store *store, qn_info *info);
void qn_places_remove(qn_store *store, const qn_info *info);

// Makes room for so many tables in the `arrays` of one component, or else of all of them.
bool qn_places_reserve_one(qn_store *store, qn_info *info, size_t tables);
bool qn_places_reserve(qn_store *store, size_t tables);

#endif
