#include "storage/sparse.h"

bool qn_sparse_create(qn_store *store, qn_info *info) {
    info->sparse = qn_heap_zeroed(&store->heap, 1, sizeof(qn_sparse));
    if (info->sparse != NULL) {
        info->sparse->column = qn_column_make(info, (uint32_t)info->id);
        info->sparse->set = (qn_sparse_){.values = info->sparse->column.data,
                                         .member_bit = info->member_bit,
                                         .members = &store->slots.members.items,
                                         .version = &store->version};
    }
    return info->sparse != NULL;
}

void qn_sparse_free(const qn_heap *heap, qn_sparse *sparse) {
    if (sparse != NULL) {
        qn_column_free(heap, &sparse->column);
        qn_heap_free(heap, sparse->set.rows.items);
        qn_heap_free(heap, sparse->set.entities);
        qn_heap_free(heap, sparse);
    }
}

bool qn_sparse_claim(qn_store *store, qn_sparse *sparse, qn_entity entity) {
    return qn_sparse_reserve(store, sparse, (size_t)qn_entity_slot(entity) + 1,
                             sparse->set.count + qn_claim_add(store, &sparse->claim, 1));
}

bool qn_sparse_reserve(qn_store *store, qn_sparse *sparse, size_t slots, size_t needed) {
    const qn_heap *heap = &store->heap;
    // The member words cover every slot that `rows` does, so qn_sparse_can_append need not look.
    if (slots > sparse->set.rows.capacity) {
        uint32_t covered = qn_grown_capacity(sparse->set.rows.capacity, slots);
        if (!qn_reserve_zeroed(heap, &store->slots.members, covered) ||
            !qn_reserve_zeroed(heap, &sparse->set.rows, slots)) {
            return false;
        }
    }
    if (needed <= sparse->set.capacity) {
        return true;
    }
    store->version++;
    uint32_t capacity = qn_grown_capacity(sparse->set.capacity, needed);
    return qn_column_reserve(heap, &sparse->column, (qn_rows_in_use){.count = sparse->set.count},
                             capacity) &&
           qn_heap_grow(heap, &sparse->set.entities, &sparse->set.capacity, needed,
                        sizeof(qn_entity), false);
}

bool qn_sparse_shrink(qn_store *store, qn_sparse *sparse) {
    return qn_heap_shrink(&store->heap, &sparse->set.entities, &sparse->set.capacity,
                          sparse->set.count, sizeof(qn_entity)) &&
           qn_column_shrink(&store->heap, &sparse->column, sparse->set.count);
}
