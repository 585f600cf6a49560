// Where a world's memory is.
#include "storage/links.h"
#include "world/binding.h"
#include "world/core/core.h"
#include "world/module_calls.h"

#define VECTOR_BYTES(vector) ((size_t)(vector).capacity * sizeof *(vector).items)

static size_t column_bytes(const qn_column *column) {
    return (size_t)column->capacity * column->size;
}

static qn_storage_info describe_table(const qn_table *table, qn_component *components,
                                      size_t capacity) {
    qn_storage_info info = {QN_STORAGE_TABLE, table->column_count, table->count, table->capacity,
                            table->capacity * sizeof(qn_entity)};
    for (size_t i = 0; i < table->column_count; i++) {
        info.bytes += column_bytes(&table->columns[i]);
        if (i < capacity) {
            components[i] = table->columns[i].info->about.component;
        }
    }
    return info;
}

static qn_storage_info describe_sparse(const qn_sparse *sparse) {
    const qn_sparse_ *set = &sparse->set;
    return (qn_storage_info){QN_STORAGE_SPARSE, 1, set->count, set->capacity,
                             set->capacity * sizeof(qn_entity) + VECTOR_BYTES(set->rows) +
                                 column_bytes(&sparse->column)};
}

static qn_storage_info describe_links(const qn_links *links) {
    // The pool's first link is never used.
    return (qn_storage_info){
        QN_STORAGE_LINKS, 1, links->count, QN_MAX(links->pool.capacity, 1) - 1,
        VECTOR_BYTES(links->pool) + VECTOR_BYTES(links->ends) + VECTOR_BYTES(links->visits) +
            2 * sizeof(uint32_t) * links->scratch.capacity +
            links->pairs.size * sizeof(qn_map_entry) + column_bytes(&links->data)};
}

uint64_t qn_memory_requested(const qn_world *world) {
    return qn_heap_of(world)->requested;
}

uint64_t qn_memory_set_ceiling(qn_world *world, uint64_t ceiling) {
    qn_heap *heap = &world->core_->store.heap;
    uint64_t before = heap->ceiling;
    heap->ceiling = ceiling;
    return before;
}

bool qn_storage_at(const qn_world *world, size_t index, qn_storage_info *info,
                   qn_component *components, size_t capacity) {
    const qn_store *store = qn_store_of(world);
    size_t tables = store->tables.count - QN_TABLE_EMPTY;
    if (index < tables) {
        *info = describe_table(store->tables.items[QN_TABLE_EMPTY + index], components, capacity);
        return true;
    }
    if (index - tables >= store->infos.outsiders.count) {
        return false;
    }
    const qn_info *outsider = store->infos.outsiders.items[index - tables];
    *info = outsider->links != NULL ? describe_links(outsider->links)
                                    : describe_sparse(outsider->sparse);
    if (capacity > 0) {
        components[0] = outsider->about.component;
    }
    return true;
}

qn_status qn_world_need_exclusive(const qn_world *world, const char *what) {
    return qn_need_stepping_thread(world, what);
}
