// Making and freeing a store: everything that a world stores, without the rules for changing it.
//
// Throughout this folder a function that returns bool reserves memory, and one that returns nothing
// relies on that and cannot fail. A caller reserves all that it needs and only then changes things.
#ifndef QUOIN_STORAGE_STORE_H
#define QUOIN_STORAGE_STORE_H

#include "storage/registry.h"

// An index in which nothing is ever found.
extern const qn_index_ qn_empty_index;

// After a failure, qn_store_free is still to be called. By then every value must have been ended.
bool qn_store_init(qn_store *store, qn_heap heap);
void qn_store_free(qn_store *store);

#endif
