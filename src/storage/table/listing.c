#include "storage/table/listing.h"

#include "base/sort.h"

int qn_tables_compare(const qn_table *a, const qn_table *b) {
    const qn_column *x = a->columns;
    const qn_column *y = b->columns;
    while (x->id == y->id && x->info != NULL) {
        x++;
        y++;
    }
    return (x->id > y->id) - (x->id < y->id);
}

static int compare_tables(const void *a, const void *b, void *context) {
    (void)context;
    return qn_tables_compare(*(qn_table *const *)a, *(qn_table *const *)b);
}

// Empty tables are dropped only once they are many, so one that keeps emptying and filling does
// not have every query list its tables again.
static void sweep_listed(qn_store *store) {
    uint32_t empty = 0;
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        empty += store->tables.listed.items[i]->count == 0;
    }
    store->tables.emptied = 0;
    if (empty <= 4 + store->tables.listed.count / 8) {
        return;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        qn_table *table = store->tables.listed.items[i];
        table->listed = table->count > 0;
        if (table->listed) {
            store->tables.listed.items[kept++] = table;
        }
    }
    store->tables.listed.count = kept;
    store->tables.listing++;
}

void qn_tables_sort_listed(qn_store *store) {
    uint32_t sorted = store->tables.listed_sorted;
    if (sorted != store->tables.listed.count) {
        qn_sorter sorter = {sizeof(qn_table *), compare_tables, NULL,
                            store->tables.sort_scratch.items};
        // Only the newly listed ones need sorting.
        qn_sort(&sorter, store->tables.listed.items + sorted, store->tables.listed.count - sorted);
        qn_merge(&sorter, store->tables.listed.items, sorted, store->tables.listed.count);
        store->tables.listing++;
    }
    sweep_listed(store);
    store->tables.listed_sorted = store->tables.listed.count;
}
