#include "world/transaction/in_place.h"

#include "world/observer/observer.h"
#include "world/transaction/item.h"

bool qn_overwrites_reserve(qn_store *store, qn_arena *arena, qn_overwrite *overwrites,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        const qn_info *info = overwrites[i].info;
        if (!qn_keeps_old(info)) {
            continue;
        }
        const void *value = qn_value_of(store, info, overwrites[i].entity);
        void *old = qn_value_space(&store->heap, arena, info);
        if (old == NULL ||
            qn_life_copy(&store->heap, info->about.type, old, value, QN_BIRTH_KEEP) != QN_OK) {
            return false;
        }
        overwrites[i].old = old;
    }
    return true;
}

void qn_overwrites_cancel(qn_store *store, qn_overwrite *overwrites, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (overwrites[i].old != NULL) {
            qn_life_end(&store->heap, overwrites[i].info->about.type, overwrites[i].old);
            overwrites[i].old = NULL;
        }
    }
}

void qn_overwrites_announce(qn_core *core, qn_overwrite *overwrites, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qn_overwrite *each = &overwrites[i];
        if (qn_overwrite_is_heard(each->info, each->old)) {
            qn_announce_overwrite(core, (qn_set_place){each->info, each->entity, 0}, each->old);
            each->old = NULL;
        }
    }
}

void qn_overwrites_commit(qn_store *store, const qn_overwrite *overwrites, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const qn_overwrite *each = &overwrites[i];
        assert(qn_value_of(store, each->info, each->entity) != NULL);
        qn_cell cell = qn_cell_held(each->info, each->entity, qn_record_of(store, each->entity));
        each->write(qn_column_at(cell.column, cell.row), each->info->size, each->context);
        qn_column_mark(cell.column, cell.row, store->tick);
    }
}

void qn_quiet_overwrites_commit(qn_store *store, qn_quiet_overwrites quiet) {
    const qn_info *info = quiet.info;
    // Neighbours in the list mostly share a table, whose column is then looked up once.
    uint32_t table = QN_NO_INDEX;
    qn_cell cell = {0};
    for (size_t i = 0; i < quiet.count; i++) {
        const qn_entity entity = quiet.entities[i];
        const qn_record_ *record = qn_record_of(store, entity);
        assert(qn_value_of(store, info, entity) != NULL);
        cell.row = record->row;
        if (record->table != table) {
            cell = qn_cell_held(info, entity, record);
            table = info->sparse == NULL ? record->table : QN_NO_INDEX;
        }
        quiet.write(qn_column_at(cell.column, cell.row), info->size, quiet.context);
        qn_column_mark(cell.column, cell.row, store->tick);
    }
}

static qn_sparse *origin_set(const qn_store *store) {
    const qn_info *info = qn_store_info(store, QN_ID(QuoinOrigin));
    assert(info != NULL && info->sparse != NULL && info->size == sizeof(qn_origin));
    return info->sparse;
}

bool qn_origins_reserve(qn_store *store, const qn_origin *origins, size_t count) {
    qn_sparse *sparse = origin_set(store);
    for (size_t i = 0; i < count; i++) {
        if (!qn_sparse_claim(store, sparse, origins[i].entity)) {
            return false;
        }
    }
    return true;
}

void qn_origins_commit(qn_store *store, const qn_origin *origins, size_t count) {
    qn_sparse *sparse = origin_set(store);
    for (size_t i = 0; i < count; i++) {
        uint32_t row = qn_sparse_row(sparse, origins[i].entity);
        if (row == QN_NO_INDEX) {
            row = qn_sparse_append_(&sparse->set, origins[i].entity);
            qn_column_mark_added(&sparse->column, row, store->tick);
        } else {
            qn_column_mark(&sparse->column, row, store->tick);
        }
        memcpy(qn_column_at(&sparse->column, row), &origins[i], sizeof *origins);
    }
}
