// Sparse sets: one component's values outside the tables, packed, and found by slot.
#ifndef QUOIN_STORAGE_SPARSE_H
#define QUOIN_STORAGE_SPARSE_H

#include "storage/layout/store.h"
#include "storage/table/column.h"

#include <assert.h>

bool qn_sparse_create(qn_store *store, qn_info *info);
void qn_sparse_free(const qn_heap *heap, qn_sparse *sparse);

// The row of a live entity, or QN_NO_INDEX.
QN_INLINE uint32_t qn_sparse_row(const qn_sparse *sparse, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    return slot < sparse->set.rows.capacity ? sparse->set.rows.items[slot] - 1 : QN_NO_INDEX;
}

QN_INLINE bool qn_sparse_can_append(const qn_sparse *sparse, qn_entity entity) {
    return sparse->set.count < sparse->set.capacity &&
           qn_entity_slot(entity) < sparse->set.rows.capacity;
}

// Makes room for `needed` rows in all, of entities in the first `slots` slots.
bool qn_sparse_reserve(qn_store *store, qn_sparse *sparse, size_t slots, size_t needed);
bool qn_sparse_shrink(qn_store *store, qn_sparse *sparse);

// Claims a row for the entity.
bool qn_sparse_claim(qn_store *store, qn_sparse *sparse, qn_entity entity);

// Closes the gap of a row whose value has been ended, with the last row.
QN_INLINE void qn_sparse_close(const qn_info *info, qn_entity entity, uint32_t row) {
    assert(qn_sparse_row(info->sparse, entity) == row);
    const qn_column *column = &info->sparse->column;
    uint32_t last = qn_sparse_drop_row_(&info->sparse->set, entity, row);
    qn_touch_gap(&info->sparse->touched, row, last);
    if (row == last) {
        return;
    }
    if (QN_UNLIKELY((info->flags & (QN_FLAG_MOVES | QN_FLAG_WATCHED)) != 0)) {
        qn_column_move(column, row, column, last);
    } else {
        qn_copy_bytes(qn_column_at(column, row), qn_column_at(column, last), column->size);
    }
}

#endif
