// Adding, setting and removing one entity's components.
//
// Each has a shortcut for plain values when there is room. It must leave the world just as
// qn_change_apply would, and gives up, having changed nothing, on anything unusual.
#include "world/change.h"

#define NO_SHORTCUT (QN_FLAG_OWNS | QN_FLAG_REQUIRES | QN_FLAG_RELATION | QN_FLAG_RESOURCE_TAG)
#define ANNOUNCED (QN_FLAG_OBSERVED(QN_ON_ADD) | QN_FLAG_OBSERVED(QN_ON_SET))
#define NO_REMOVE_SHORTCUT \
    ((NO_SHORTCUT & ~QN_FLAG_REQUIRES) | QN_FLAG_LOGGED | QN_FLAG_OBSERVED(QN_ON_REMOVE))

typedef enum outcome {
    GAVE_UP,
    LEFT,
    OVERWROTE,
    ADDED
} outcome;

QN_INLINE outcome put_quickly(qn_store *store, qn_info *info, qn_entity entity,
                              const qn_record_ *record, const void *data, bool if_absent) {
    size_t size = info->size;
    data = data != NULL ? data : info->about.type->defaults;
    qn_cell cell = qn_cell_of(info, entity, record);
    if (cell.column != NULL) {
        if (if_absent || size == 0) {
            return LEFT;
        }
        qn_copy_bytes(qn_cell_value(cell), data, size);
        qn_column_mark(cell.column, cell.row, store->tick);
        return OVERWROTE;
    }
    if (info->sparse != NULL) {
        if (QN_UNLIKELY(!qn_sparse_has_room(info->sparse, entity))) {
            return GAVE_UP;
        }
        cell = (qn_cell){&info->sparse->column, qn_sparse_append(store, info, entity)};
        qn_copy_bytes(qn_column_at(cell.column, cell.row), data, size);
    } else {
        qn_table *to = qn_table_toggle(store, store->tables.items[record->table], info);
        if (QN_UNLIKELY(to == NULL || to->count == to->capacity)) {
            return GAVE_UP;
        }
        // `data` may lie in a row that the move overwrites.
        cell = (qn_cell){info->columns[to->number], to->count};
        qn_copy_bytes(qn_column_at(cell.column, cell.row), data, size);
        qn_table_move(store, entity, to);
    }
    if (QN_UNLIKELY((info->flags & QN_FLAG_WATCHED) != 0)) {
        qn_column_mark_added(cell.column, cell.row, store->tick);
    }
    return ADDED;
}

// Within a call. Returns false if it gave up.
static bool put_and_announce(qn_core *core, qn_info *info, qn_entity entity, const void *data,
                             bool if_absent) {
    const qn_record_ *record = qn_record_of(&core->store, entity);
    outcome done = put_quickly(&core->store, info, entity, record, data, if_absent);
    if (done == ADDED) {
        qn_notify(core, QN_ON_ADD, info, entity);
    }
    if (done >= OVERWROTE) {
        qn_notify(core, QN_ON_SET, info, entity);
    }
    return done != GAVE_UP;
}

static qn_status run_put(qn_core *core, qn_command *command) {
    qn_item *item = command->items;
    if ((item->info->flags & NO_SHORTCUT) == 0 &&
        put_and_announce(core, item->info, command->entity, item->value, item->if_absent)) {
        command->item_count = 0;
        return QN_OK;
    }
    return qn_change_apply(core,
                           &(qn_change){.entity = command->entity, .items = item, .item_count = 1});
}

QN_NOINLINE static qn_status put(qn_world *world, qn_entity entity, qn_component component,
                                 size_t size, const void *data) {
    qn_core *core = world->core_;
    bool if_absent = size == QN_ANY_SIZE;
    qn_info *info = qn_need_settable(world, component, size);
    if (info == NULL) {
        return qn_failure(world);
    }
    if (world->mode_ == QN_MODE_DIRECT && (info->flags & NO_SHORTCUT) == 0 &&
        qn_store_record(&core->store, entity) != NULL) {
        qn_call_begin(core);
        bool done = put_and_announce(core, info, entity, data, if_absent);
        qn_status status = qn_call_end(core, QN_OK);
        if (done) {
            return status;
        }
    }
    qn_item_command *c = qn_command_begin_on(world, entity, sizeof *c, run_put);
    if (c == NULL || !qn_command_give_item(world, c, info, data)) {
        return qn_failure(world);
    }
    c->item.if_absent = if_absent;
    return qn_command_submit(world, &c->command);
}

// The record, if a change to a component with none of the `barred` flags can be made at once.
QN_INLINE const qn_record_ *record_for_shortcut(const qn_world *world, qn_entity entity,
                                                const qn_info *info, uint32_t barred) {
    return QN_LIKELY((world->mode_ | (info->flags & barred)) == 0)
               ? qn_store_record(qn_store_of(world), entity)
               : NULL;
}

QN_NOINLINE static qn_status put_unobserved(qn_world *world, qn_entity entity,
                                            qn_component component, size_t size, const void *data) {
    qn_store *store = qn_store_of(world);
    qn_info *info = qn_store_info_or_none(store, component);
    const qn_record_ *record = record_for_shortcut(world, entity, info, NO_SHORTCUT | ANNOUNCED);
    if (QN_LIKELY(record != NULL && (size == info->size || size == QN_ANY_SIZE)) &&
        put_quickly(store, info, entity, record, data, size == QN_ANY_SIZE) != GAVE_UP) {
        return QN_OK;
    }
    return put(world, entity, component, size, data);
}

// Sparse storage is chosen for quick adding and removing, so small values that nobody watches get a
// way that makes no call at all.
QN_INLINE bool is_small_and_sparse(const qn_world *world, qn_entity entity, const qn_info *info) {
    return info->flags == QN_FLAG_SPARSE && (info->size & ~UINT32_C(28)) == 0 &&
           record_for_shortcut(world, entity, info, 0) != NULL &&
           qn_entity_slot(entity) < info->sparse->rows.capacity;
}

QN_INLINE void copy_small(char *to, const char *from, uint32_t size) {
    for (; size != 0; size -= 4) {
        memcpy(to + size - 4, from + size - 4, 4);
    }
}

QN_INLINE bool add_small_sparse(qn_world *world, qn_entity entity, const qn_info *info,
                                const void *data) {
    const qn_sparse *sparse = info->sparse;
    if (!is_small_and_sparse(world, entity, info) || sparse->count == sparse->capacity ||
        sparse->rows.items[qn_entity_slot(entity)] != 0) {
        return false;
    }
    char *place = qn_column_at(&sparse->column, qn_sparse_append(qn_store_of(world), info, entity));
    copy_small(place, data != NULL ? data : info->about.type->defaults, info->size);
    return true;
}

qn_status qn_set_id(qn_world *world, qn_entity entity, qn_component component, size_t size,
                    const void *data) {
    const qn_info *info = qn_store_info_or_none(qn_store_of(world), component);
    if (size == info->size && add_small_sparse(world, entity, info, data)) {
        return QN_OK;
    }
    return put_unobserved(world, entity, component, size - (size == QN_ANY_SIZE), data);
}

qn_status qn_add_id(qn_world *world, qn_entity entity, qn_component component) {
    const qn_info *info = qn_store_info_or_none(qn_store_of(world), component);
    return add_small_sparse(world, entity, info, NULL)
               ? QN_OK
               : put_unobserved(world, entity, component, QN_ANY_SIZE, NULL);
}

QN_INLINE bool remove_quickly(qn_store *store, qn_info *info, qn_entity entity,
                              const qn_record_ *record) {
    qn_cell cell = qn_cell_of(info, entity, record);
    if (cell.column == NULL) {
        return true;
    }
    if (info->sparse != NULL) {
        qn_sparse_close(store, info, entity, cell.row);
        return true;
    }
    qn_table *to = qn_table_toggle(store, store->tables.items[record->table], info);
    if (QN_UNLIKELY(to == NULL || to->count == to->capacity)) {
        return false;
    }
    qn_table_move(store, entity, to);
    return true;
}

typedef struct remove_command {
    qn_command command;
    qn_info *info;
} remove_command;

static qn_status run_remove(qn_core *core, qn_command *command) {
    qn_info *info = ((remove_command *)command)->info;
    qn_entity entity = command->entity;
    if ((info->flags & NO_REMOVE_SHORTCUT) == 0 &&
        remove_quickly(&core->store, info, entity, qn_record_of(&core->store, entity))) {
        return QN_OK;
    }
    return qn_change_apply(core,
                           &(qn_change){.entity = entity, .removed = &info, .removed_count = 1});
}

QN_NOINLINE static qn_status submit_remove(qn_world *world, qn_entity entity,
                                           qn_component component) {
    qn_info *info = qn_need_settable(world, component, QN_ANY_SIZE);
    remove_command *c =
        info == NULL ? NULL : qn_command_begin_on(world, entity, sizeof *c, run_remove);
    if (c == NULL) {
        return qn_failure(world);
    }
    c->info = info;
    return qn_command_submit(world, &c->command);
}

QN_NOINLINE static qn_status remove_unobserved(qn_world *world, qn_entity entity,
                                               qn_component component) {
    qn_store *store = qn_store_of(world);
    qn_info *info = qn_store_info_or_none(store, component);
    const qn_record_ *record = record_for_shortcut(world, entity, info, NO_REMOVE_SHORTCUT);
    return QN_LIKELY(record != NULL && remove_quickly(store, info, entity, record))
               ? QN_OK
               : submit_remove(world, entity, component);
}

qn_status qn_remove_id(qn_world *world, qn_entity entity, qn_component component) {
    const qn_info *info = qn_store_info_or_none(qn_store_of(world), component);
    if (!is_small_and_sparse(world, entity, info)) {
        return remove_unobserved(world, entity, component);
    }
    qn_sparse *sparse = info->sparse;
    uint32_t row = sparse->rows.items[qn_entity_slot(entity)] - 1;
    if (row != QN_NO_INDEX) {
        uint32_t last = qn_sparse_drop_row(qn_store_of(world), sparse, entity, row);
        if (row != last) {
            copy_small(qn_column_at(&sparse->column, row), qn_column_at(&sparse->column, last),
                       info->size);
        }
    }
    return QN_OK;
}

static qn_status run_clear(qn_core *core, qn_command *command) {
    qn_store *store = &core->store;
    qn_change change = {.entity = command->entity};
    const qn_table *table = store->tables.items[qn_record_of(store, change.entity)->table];
    change.removed = qn_arena_zeroed(&store->heap, &core->scratch,
                                     table->column_count + store->outsiders.count, sizeof(void *));
    if (change.removed == NULL) {
        return qn_fail_memory(&core->root);
    }
    uint32_t position = 0;
    for (qn_info *info; (info = qn_next_component(store, change.entity, &position)) != NULL;) {
        if (info != core->is_resource) {
            change.removed[change.removed_count++] = info;
        }
    }
    return qn_change_apply(core, &change);
}

qn_status qn_clear(qn_world *world, qn_entity entity) {
    qn_command *command = qn_command_begin_on(world, entity, sizeof *command, run_clear);
    return command == NULL ? qn_failure(world) : qn_command_submit(world, command);
}
