// The list of the tables that have rows, which is all that a query looks at.
//
// It is ordered by the tables' components and not by their numbers, so the order of iteration does
// not depend on the order in which the tables were made.
#ifndef QUOIN_STORAGE_TABLE_LISTING_H
#define QUOIN_STORAGE_TABLE_LISTING_H

#include "storage/layout/store.h"

#include <assert.h>

// Negative if `a` comes first in that order.
int qn_tables_compare(const qn_table *a, const qn_table *b);

// Puts the listed tables in order. There is work only after a change of structure, which has ended
// every iteration anyway.
void qn_tables_sort_listed(qn_store *store);

QN_INLINE void qn_tables_settle(qn_store *store) {
    if (QN_UNLIKELY(store->tables.listed_sorted != store->tables.listed.count ||
                    store->tables.emptied > 8 + store->tables.listed.count / 4)) {
        qn_tables_sort_listed(store);
    }
}

// Due before a table gets rows.
QN_INLINE void qn_table_list(qn_store *store, qn_table *table) {
    if (QN_UNLIKELY(!table->listed)) {
        assert(store->tables.listed.count < store->tables.listed.capacity);
        table->listed = true;
        store->tables.listed.items[store->tables.listed.count++] = table;
    }
}

#endif
