// For bindings that lend a column's values out as an array, and cannot take that back.
#include "world/binding.h"
#include "world/core/core.h"

// The cell has no column after a failure, which is reported.
static qn_cell need_cell(const qn_world *world, qn_entity entity, qn_component component) {
    const qn_info *info = qn_need_component(world, component, QN_ANY_SIZE);
    const qn_record_ *record = info == NULL ? NULL : qn_need_alive(world, entity);
    if (record == NULL) {
        return (qn_cell){0};
    }
    qn_cell cell = qn_cell_of(info, entity, record);
    if (cell.column == NULL) {
        qn_fail(world, QN_ERROR_NOT_FOUND, "entity %s has no %s", qn_mention_of(world, entity).text,
                info->name);
    }
    return cell;
}

static uint32_t rows_in(const qn_store *store, const qn_column *column) {
    const qn_sparse *sparse = column->info->sparse;
    return sparse != NULL ? sparse->set.count : store->tables.items[column->table]->count;
}

qn_status qn_column_mark_id(qn_world *world, qn_entity first, qn_component component,
                            size_t count) {
    const qn_store *store = qn_store_of(world);
    qn_cell cell = need_cell(world, first, component);
    if (cell.column == NULL) {
        return qn_failure(world);
    }
    if (store->recording) {
        return qn_fail(world, QN_ERROR_STATE, "cannot mark rows while the history records");
    }
    uint32_t rows = rows_in(store, cell.column);
    if (count > rows - cell.row) {
        return qn_fail(world, QN_ERROR_INVALID, "cannot mark %zu values of %s: %zu lie in that row",
                       count, cell.column->info->name, (size_t)(rows - cell.row));
    }
    qn_track *track = cell.column->tracks[QN_TRACK_CHANGED];
    if (track != NULL) {
        qn_track_mark_range(track, cell.row, cell.row + (uint32_t)count, rows,
                            qn_write_tick(world));
    }
    return QN_OK;
}

qn_status qn_column_detach_id(qn_world *world, qn_entity entity, qn_component component,
                              qn_detached_block *block) {
    qn_store *store = qn_store_of(world);
    *block = (qn_detached_block){0};
    if (qn_need_stepping_thread(world, "detach a column") != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_column *column = need_cell(world, entity, component).column;
    if (column == NULL) {
        return qn_failure(world);
    }
    if ((column->info->flags & QN_FLAG_MOVES) != 0) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "cannot detach %s: its values cannot be in two places", column->info->name);
    }
    void *memory = column->block;
    if (memory == NULL) {
        return QN_OK;
    }
    size_t size = qn_column_detach(&store->heap, column, rows_in(store, column));
    if (size == 0) {
        return qn_fail_memory(world);
    }
    store->version++;
    *block = (qn_detached_block){memory, size};
    return QN_OK;
}
