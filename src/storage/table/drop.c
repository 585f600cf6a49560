#include "storage/table/drop.h"

#include "storage/index/directory.h"
#include "storage/index/places.h"
#include "storage/registry.h"
#include "storage/table/table.h"

// A table that is mirrored may be filled again by a restore.
static bool stays(const qn_table *table) {
    return table->number <= QN_TABLE_EMPTY || table->count > 0 || table->touched.blocks != NULL;
}

static void unlist_dropped(qn_store *store) {
    // The order of the listed tables follows from their components, so it outlasts new numbers.
    qn_tables_sort_listed(store);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        if (stays(store->tables.listed.items[i])) {
            store->tables.listed.items[kept++] = store->tables.listed.items[i];
        }
    }
    store->tables.listed.count = kept;
    store->tables.listed_sorted = kept;
    store->tables.listing++;
}

static void renumber(qn_store *store, qn_table *table, uint32_t number) {
    if (table->number == number) {
        return;
    }
    table->number = number;
    for (uint32_t i = 0; i < table->column_count; i++) {
        table->columns[i].table = number;
    }
    for (uint32_t row = 0; row < table->count; row++) {
        qn_record_of(store, table->entities[row])->table = number;
    }
}

void qn_tables_drop_empty(qn_store *store, uint32_t *numbers) {
    qn_places_drop_spawn_hints(store);
    unlist_dropped(store);
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_directory_clear(store->infos.items[i]);
    }
    qn_map_clear(&store->tables.by_hash);

    uint32_t count = store->tables.count;
    numbers[QN_TABLE_DEAD] = QN_TABLE_DEAD;
    store->tables.count = QN_TABLE_EMPTY;
    for (uint32_t i = QN_TABLE_EMPTY; i < count; i++) {
        qn_table *table = store->tables.items[i];
        if (stays(table)) {
            numbers[i] = store->tables.count;
            renumber(store, table, numbers[i]);
            qn_table_enter(store, table);
        } else {
            numbers[i] = QN_TABLE_DEAD;
            qn_table_free(&store->heap, table);
        }
    }
    // Only their tables kept them, and those never had a row.
    qn_store_free_forgotten(store);
    store->version++;
    store->index.moves++;
    if (store->tables.on_renumbered != NULL) {
        store->tables.on_renumbered(store);
    }
}

bool qn_tables_shrink_indexes(qn_store *store) {
    const qn_heap *heap = &store->heap;
    uint32_t count = store->tables.count;
    return qn_heap_shrink(heap, &store->tables.items, &store->tables.capacity, count,
                          sizeof(void *)) &&
           qn_heap_shrink(heap, &store->tables.listed.items, &store->tables.listed.capacity, count,
                          sizeof(void *)) &&
           qn_heap_shrink(heap, &store->tables.sort_scratch.items,
                          &store->tables.sort_scratch.capacity, count, sizeof(void *)) &&
           qn_map_shrink(heap, &store->tables.by_hash) && qn_directories_resize(store, count);
}
