// Reordering the rows of tables, so that the sources of one target follow each other.
//
// The entities without a target come first, and the groups are in the order of their targets'
// slots. A row that lies within its group's stretch stays, so doing it again after a few changes
// moves few. The result follows from the rows and the links alone.
#ifndef QUOIN_STORAGE_TABLE_REGROUP_H
#define QUOIN_STORAGE_TABLE_REGROUP_H

#include "storage/layout/store.h"

// By each entity's first target. False if memory runs out, and then no row has moved.
bool qn_tables_regroup(qn_store *store, const qn_links *links);

#endif
