#include "storage/index/directory.h"

#include "storage/index/places.h"

#include <assert.h>

// The directories that a world grants beyond those that are earned: as many as fit into these
// entries, and never fewer than the least. Most programs stay within that.
enum {
    FREE_ENTRIES = 128 * 1024,
    LEAST_FREE_DIRECTORIES = 16
};

void qn_directory_enter(qn_column *column) {
    const qn_info *info = column->info;
    if (info->table_count > 0) {
        assert(column->table < info->table_count);
        info->columns[column->table] = column;
        info->arrays.items[column->table] = column->data;
    }
}

void qn_directory_clear(qn_info *info) {
    if (info->table_count > 0) {
        for (const qn_column *column = info->first_column; column != NULL; column = column->next) {
            info->columns[column->table] = NULL;
            info->arrays.items[column->table] = NULL;
        }
    }
    for (uint32_t table = 0; table < info->edges.capacity; table++) {
        info->edges.items[table] = NULL;
    }
    info->first_column = NULL;
    info->last_column = NULL;
    info->weight = 0;
}

void qn_directory_drop(qn_store *store, qn_info *info) {
    if (info->table_count == 0) {
        return;
    }
    qn_places_remove(store, info);
    qn_heap_free(&store->heap, info->columns);
    qn_heap_free(&store->heap, info->arrays.items + QN_RESOURCE_ENTRY_);
    qn_heap_free(&store->heap, info->edges.items);
    info->table_count = 0;
    info->columns = NULL;
    info->arrays.items = store->directories.no_arrays;
    info->edges.items = NULL;
    info->edges.capacity = 0;
    store->index.moves++;
}

// Replaces any directory that the component has. Its edges are found again as they are used.
static bool make_directory(qn_store *store, qn_info *info, uint32_t size) {
    qn_column **columns = qn_heap_zeroed(&store->heap, size, sizeof(void *));
    char **arrays = qn_heap_zeroed(&store->heap, (size_t)size + 1, sizeof(void *));
    if (columns == NULL || arrays == NULL) {
        qn_heap_free(&store->heap, columns);
        qn_heap_free(&store->heap, arrays);
        return false;
    }
    qn_directory_drop(store, info);
    info->table_count = size;
    info->columns = columns;
    info->arrays.items = arrays - QN_RESOURCE_ENTRY_;
    for (qn_column *column = info->first_column; column != NULL; column = column->next) {
        qn_directory_enter(column);
    }
    store->index.moves++;
    qn_places_update(store, info);
    return true;
}

// Makes or drops a component's directory, as its weight and the free ones that are left decide.
static bool decide(qn_store *store, qn_info *info, uint64_t weight, uint32_t size) {
    bool earned = weight >= size;
    uint32_t most_free = QN_MAX(FREE_ENTRIES / size, LEAST_FREE_DIRECTORIES);
    if (!earned && (weight == 0 || store->directories.unearned >= most_free)) {
        qn_directory_drop(store, info);
        return true;
    }
    if (!make_directory(store, info, size)) {
        return false;
    }
    store->directories.unearned += !earned;
    return true;
}

bool qn_directory_offer(qn_store *store, qn_info *info, size_t more) {
    return info->table_count > 0 ||
           decide(store, info, info->weight + more, store->directories.size);
}

bool qn_directories_resize(qn_store *store, uint32_t size) {
    assert(size > 0 && size >= store->tables.count);
    char **no_arrays = qn_heap_zeroed(&store->heap, size, sizeof(void *));
    if (no_arrays == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_info *info = store->infos.items[i];
        if (info->arrays.items == store->directories.no_arrays) {
            info->arrays.items = no_arrays;
        }
    }
    qn_heap_free(&store->heap, store->directories.no_arrays);
    store->directories.no_arrays = no_arrays;
    store->index.moves++;

    // After a failure there are directories of both sizes, so only the lesser can be relied on.
    store->directories.size = QN_MIN(store->directories.size, size);
    store->directories.unearned = 0;
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_info *info = store->infos.items[i];
        if (!decide(store, info, info->weight, size)) {
            return false;
        }
    }
    store->directories.size = size;
    return true;
}
