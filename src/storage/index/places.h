// Keeping what inlined reads see of the components up to date; see quoin/detail/inline.h.
#ifndef QUOIN_STORAGE_INDEX_PLACES_H
#define QUOIN_STORAGE_INDEX_PLACES_H

#include "storage/layout/store.h"

// Gives a component that is sparse or has a directory a place, or renews the one that it has. It
// may go without.
void qn_places_update(qn_store *store, qn_info *info);
void qn_places_remove(qn_store *store, const qn_info *info);

#endif
