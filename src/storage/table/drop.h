// Freeing empty tables. The rest close ranks, so that whatever goes by table has no gaps.
#ifndef QUOIN_STORAGE_TABLE_DROP_H
#define QUOIN_STORAGE_TABLE_DROP_H

#include "storage/layout/store.h"

// Frees the empty tables that are not mirrored, and renumbers the rest. `numbers` has room for
// every table, and gets the new number for each old one.
void qn_tables_drop_empty(qn_store *store, uint32_t *numbers);

// Leaves room for no more tables than there are.
bool qn_tables_shrink_indexes(qn_store *store);

#endif
