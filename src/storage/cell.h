// Finding an entity's values, whether they lie in its table or in a sparse set.
#ifndef QUOIN_STORAGE_CELL_H
#define QUOIN_STORAGE_CELL_H

#include "storage/sparse.h"
#include "storage/table/table.h"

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
