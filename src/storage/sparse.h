// Sparse sets: one component's values outside the tables, packed, and found by slot.
#ifndef QUOIN_STORAGE_SPARSE_H
#define QUOIN_STORAGE_SPARSE_H

#include "storage/table/table.h"

bool qn_sparse_create(qn_store *store, qn_info *info);
void qn_sparse_free(const qn_heap *heap, qn_sparse *sparse);

// The row of a live entity, or QN_NO_INDEX.
QN_INLINE uint32_t qn_sparse_row(const qn_sparse *sparse, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    return slot < sparse->set.rows.capacity ? sparse->set.rows.items[slot] - 1 : QN_NO_INDEX;
}

QN_INLINE bool qn_sparse_has_room(const qn_sparse *sparse, qn_entity entity) {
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

// Where a value lies, whatever its storage.
typedef struct qn_cell {
    qn_column *column; // null if the entity lacks the component
    uint32_t row;
} qn_cell;

QN_INLINE qn_cell qn_cell_of(const qn_info *info, qn_entity entity, const qn_record_ *record) {
    if (info->sparse == NULL) {
        return (qn_cell){qn_column_in(info, record->table), record->row};
    }
    uint32_t row = qn_sparse_row(info->sparse, entity);
    return (qn_cell){row == QN_NO_INDEX ? NULL : &info->sparse->column, row};
}

// The same, for an entity that is known to have the component.
QN_INLINE qn_cell qn_cell_held(const qn_info *info, qn_entity entity, const qn_record_ *record) {
    if (info->sparse == NULL) {
        return (qn_cell){qn_column_in(info, record->table), record->row};
    }
    return (qn_cell){&info->sparse->column, qn_sparse_row(info->sparse, entity)};
}

QN_INLINE void *qn_cell_value(qn_cell cell) {
    return cell.column == NULL ? NULL : qn_column_at(cell.column, cell.row);
}

// A live entity's value, or null.
QN_INLINE void *qn_value_of(const qn_store *store, const qn_info *info, qn_entity entity) {
    return qn_cell_value(qn_cell_of(info, entity, qn_record_of(store, entity)));
}

// Where a resource lies. `info` may be null.
QN_INLINE qn_cell qn_resource_cell(const qn_store *store, const qn_info *info) {
    qn_entity entity = info == NULL ? 0 : info->resource;
    return entity == 0 ? (qn_cell){0} : qn_cell_of(info, entity, qn_record_of(store, entity));
}

// The next component of a live entity, first from its table and then from the sparse sets; null
// after the last. `*position` starts at zero.
qn_info *qn_next_component(const qn_store *store, qn_entity entity, uint32_t *position);

#endif
