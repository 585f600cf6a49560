// Adding, setting and removing one entity's components.
//
// Each has a shortcut for plain values when no table has to grow. It must leave the world just as
// a transaction would, and gives up, having changed nothing, on anything unusual.
#include "storage/tracking/watch.h"
#include "world/command/command.h"
#include "world/component/origin.h"
#include "world/transaction/disabled_cause.h"
#include "world/transaction/transaction.h"

#define NO_SHORTCUT                                                              \
    (QN_FLAG_OWNS | QN_FLAG_REQUIRES | QN_FLAG_RELATION | QN_FLAG_RESOURCE_TAG | \
     QN_FLAG_KEEPS_OLD | QN_FLAG_RECORDED | QN_FLAG_OFF_TAG)
#define ANNOUNCED (QN_FLAG_OBSERVED(QN_ON_ADD) | QN_FLAG_OBSERVED(QN_ON_SET))
#define NO_REMOVE_SHORTCUT \
    ((NO_SHORTCUT & ~(QN_FLAG_REQUIRES | QN_FLAG_KEEPS_OLD)) | QN_FLAG_LOGGED | QN_FLAG_TOGGLED)
#define NOTIFIED QN_FLAG_OBSERVED(QN_ON_REMOVE)

typedef enum outcome {
    GAVE_UP,
    LEFT,
    OVERWROTE,
    ADDED
} outcome;

// Unless it gives up or leaves the value, `*value` is where that now lies.
QN_INLINE outcome put_quickly(qn_core *core, qn_info *info, qn_entity entity, const void *data,
                              bool if_absent, void **value) {
    qn_store *store = &core->store;
    qn_record_ *record = qn_record_of(store, entity);
    size_t size = info->size;
    data = data != NULL ? data : info->about.type->defaults;
    qn_cell cell = qn_cell_of(info, entity, record);
    if (cell.column != NULL) {
        if (if_absent || size == 0) {
            qn_disabled_note_kept(core, info, entity);
            return LEFT;
        }
        *value = qn_cell_value(cell);
        qn_copy_bytes(*value, data, size);
        qn_column_mark(cell.column, cell.row, store->tick);
        return OVERWROTE;
    }
    if (info->sparse != NULL) {
        if (QN_UNLIKELY(!qn_sparse_can_append(info->sparse, entity))) {
            return GAVE_UP;
        }
        cell = (qn_cell){&info->sparse->column, qn_sparse_append_(&info->sparse->set, entity)};
        *value = qn_cell_value(cell);
        qn_copy_bytes(*value, data, size);
    } else {
        qn_table *to = qn_table_toggle(store, store->tables.items[record->table], info);
        if (QN_UNLIKELY(to == NULL || to->count == to->capacity)) {
            return GAVE_UP;
        }
        // `data` may lie in a row that the move overwrites.
        cell = (qn_cell){qn_column_in(info, to->number), to->count};
        *value = qn_cell_value(cell);
        qn_copy_bytes(*value, data, size);
        qn_table_move(store, record, to);
    }
    if (QN_UNLIKELY((info->flags & QN_FLAG_WATCHED) != 0)) {
        qn_column_mark_added(cell.column, cell.row, store->tick);
    }
    return ADDED;
}

// The commonest cases of all: a component of the tables that nothing watches comes or goes, by a
// way that is known. These two return false if they gave up.
QN_INLINE bool add_unseen(qn_store *store, const qn_info *info, qn_entity entity,
                          const void *data) {
    qn_record_ *record = qn_record_of(store, entity);
    qn_table *to = qn_table_toggled(info, record->table);
    char *values = to != NULL && to->count < to->capacity ? info->arrays.items[to->number] : NULL;
    if (QN_UNLIKELY(values == NULL ||
                    (info->flags & (NO_SHORTCUT | ANNOUNCED | QN_FLAG_WATCHED)) != 0)) {
        return false;
    }
    data = data != NULL ? data : info->about.type->defaults;
    qn_copy_bytes(values + (size_t)to->count * info->size, data, info->size);
    qn_table_move(store, record, to);
    return true;
}

QN_INLINE bool remove_unseen(qn_store *store, const qn_info *info, qn_entity entity) {
    qn_record_ *record = qn_record_of(store, entity);
    qn_table *to = qn_table_toggled(info, record->table);
    if (QN_UNLIKELY(to == NULL || to->count == to->capacity ||
                    info->arrays.items[record->table] == NULL ||
                    (info->flags & (NO_REMOVE_SHORTCUT | NOTIFIED)) != 0)) {
        return false;
    }
    qn_table_move(store, record, to);
    return true;
}

// Within a call. Returns false if it gave up.
static bool put_and_announce(qn_core *core, qn_info *info, qn_entity entity, const void *data,
                             bool if_absent) {
    void *value = NULL;
    outcome done = put_quickly(core, info, entity, data, if_absent, &value);
    if (done == ADDED) {
        qn_notify_of_value(core, QN_ON_ADD, info, entity, value);
    }
    if (done >= OVERWROTE) {
        qn_notify_of_value(core, QN_ON_SET, info, entity, value);
    }
    return done != GAVE_UP;
}

static qn_status run_put(qn_core *core, qn_command *command) {
    qn_item *item = command->items;
    qn_entity entity = command->entity;
    bool done = add_unseen(&core->store, item->info, entity, item->value);
    if (!done && (item->info->flags & NO_SHORTCUT) == 0 && !item->placed) {
        done = put_and_announce(core, item->info, entity, item->value, item->if_absent);
    }
    if (done) {
        // The value owns nothing, so there is nothing to drop.
        command->item_count = 0;
        return QN_OK;
    }
    return qn_transaction_run_change(
        core, &(qn_change){.entity = entity, .items = item, .item_count = 1});
}

QN_NOINLINE static qn_status put(qn_world *world, qn_entity entity, qn_component component,
                                 size_t size, const void *data) {
    bool if_absent = size == QN_ANY_SIZE;
    qn_info *info = qn_need_settable(world, component, size);
    if (info == NULL) {
        return qn_failure(world);
    }
    if (data == NULL && (info->about.type->needed_hooks & QN_NEEDS_VALUE) != 0) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "%s has no default constructor, so it needs a value", info->name);
    }
    qn_item_command *c = qn_command_begin_on(world, entity, sizeof *c, run_put);
    if (c == NULL || !qn_command_give_item(world, c, info, data)) {
        return qn_failure(world);
    }
    c->item.if_absent = if_absent;
    c->command.effect = QN_EFFECT_PUT;
    return qn_command_submit(world, &c->command);
}

QN_NOINLINE static qn_status put_known(qn_world *world, qn_entity entity, qn_info *info,
                                       const void *data, bool if_absent) {
    qn_core *core = world->core_;
    void *value = NULL;
    outcome done = GAVE_UP;
    if (QN_LIKELY((info->flags & NO_SHORTCUT) == 0)) {
        done = put_quickly(core, info, entity, data, if_absent, &value);
    }
    if (done == GAVE_UP) {
        size_t size = if_absent ? QN_ANY_SIZE : info->size;
        return put(world, entity, info->about.component, size, data);
    }
    if (done == LEFT || (info->flags & ANNOUNCED) == 0) {
        qn_stress(&core->store);
        return QN_OK;
    }
    if (done == ADDED) {
        return qn_announce_add_(world, entity, info, value);
    }
    return qn_announce_set_(world, entity, info, value);
}

// The component, if the entity is alive and the world makes changes at once.
QN_INLINE qn_info *known_info(const qn_world *world, qn_entity entity, qn_component component) {
    const qn_store *store = qn_store_of(world);
    return QN_LIKELY(world->mode_ == QN_MODE_DIRECT && qn_store_record(store, entity) != NULL)
               ? qn_store_info(store, component)
               : NULL;
}

qn_status qn_set_id(qn_world *world, qn_entity entity, qn_component component, size_t size,
                    const void *data) {
    qn_info *info = known_info(world, entity, component);
    if (info != NULL && size == info->size) {
        return put_known(world, entity, info, data, false);
    }
    // To `put`, QN_ANY_SIZE would mean an add. From a caller it is a wrong size like any other.
    return put(world, entity, component, QN_MIN(size, QN_ANY_SIZE - 1), data);
}

qn_status qn_add_id(qn_world *world, qn_entity entity, qn_component component) {
    qn_info *info = known_info(world, entity, component);
    return info != NULL ? put_known(world, entity, info, NULL, true)
                        : put(world, entity, component, QN_ANY_SIZE, NULL);
}

qn_status qn_put_at_(qn_world *world, qn_entity entity, qn_info *info, const void *data) {
    qn_store *store = qn_store_of(world);
    if (!add_unseen(store, info, entity, data)) {
        return put_known(world, entity, info, data, data == NULL);
    }
    qn_stress(store);
    return QN_OK;
}

// If the component has observers of its removal, this must be within a call.
QN_INLINE bool remove_quickly(qn_core *core, qn_info *info, qn_entity entity) {
    qn_store *store = &core->store;
    qn_record_ *record = qn_record_of(store, entity);
    qn_cell cell = qn_cell_of(info, entity, record);
    if (cell.column == NULL) {
        return true;
    }
    qn_table *to = NULL;
    if (info->sparse == NULL) {
        to = qn_table_toggle(store, store->tables.items[record->table], info);
        if (QN_UNLIKELY(to == NULL || to->count == to->capacity)) {
            return false;
        }
    }
    // What the observers change is queued, so the row stays where it is, and `to` keeps its room.
    qn_notify_of_value(core, QN_ON_REMOVE, info, entity, qn_cell_value(cell));
    if (to == NULL) {
        qn_sparse_close(info, entity, cell.row);
    } else {
        // A spawn that an observer gave up may have moved the records.
        qn_table_move(store, qn_record_of(store, entity), to);
    }
    return true;
}

static qn_status run_remove(qn_core *core, qn_command *command) {
    qn_info *info = command->items->info;
    qn_entity entity = command->entity;
    // Its item has no value to drop.
    command->item_count = 0;
    if (remove_unseen(&core->store, info, entity) ||
        ((info->flags & NO_REMOVE_SHORTCUT) == 0 && remove_quickly(core, info, entity))) {
        return QN_OK;
    }
    return qn_transaction_run_change(
        core, &(qn_change){.entity = entity, .removed = &info, .removed_count = 1});
}

QN_NOINLINE static qn_status submit_remove(qn_world *world, qn_entity entity,
                                           qn_component component) {
    qn_info *info = qn_need_settable(world, component, QN_ANY_SIZE);
    qn_item_command *c =
        info == NULL ? NULL : qn_command_begin_on(world, entity, sizeof *c, run_remove);
    if (c == NULL) {
        return qn_failure(world);
    }
    qn_command_give_item(world, c, info, NULL);
    c->command.effect = QN_EFFECT_REMOVE;
    return qn_command_submit(world, &c->command);
}

QN_NOINLINE static qn_status remove_known(qn_world *world, qn_entity entity, qn_info *info) {
    qn_store *store = qn_store_of(world);
    if (QN_LIKELY((info->flags & (NO_REMOVE_SHORTCUT | NOTIFIED)) == 0 &&
                  remove_quickly(world->core_, info, entity))) {
        qn_stress(store);
        return QN_OK;
    }
    return submit_remove(world, entity, info->about.component);
}

qn_status qn_remove_id(qn_world *world, qn_entity entity, qn_component component) {
    qn_info *info = known_info(world, entity, component);
    return info != NULL ? remove_known(world, entity, info)
                        : submit_remove(world, entity, component);
}

qn_status qn_remove_at_(qn_world *world, qn_entity entity, qn_info *info) {
    qn_store *store = qn_store_of(world);
    if (!remove_unseen(store, info, entity)) {
        return remove_known(world, entity, info);
    }
    qn_stress(store);
    return QN_OK;
}

static qn_status run_modify(qn_core *core, qn_command *command) {
    const qn_modify_command *c = (qn_modify_command *)command;
    return qn_transaction_run_change(core, &(qn_change){.entity = command->entity,
                                                        .items = command->items,
                                                        .item_count = command->item_count,
                                                        .removed = c->removed,
                                                        .removed_count = c->removed_count});
}

qn_status qn_modify(qn_world *world, qn_entity entity, const qn_value *values, size_t value_count,
                    const qn_component *removed, size_t removed_count) {
    if (removed == NULL && removed_count > 0) {
        return qn_fail(world, QN_ERROR_INVALID, "the list of components to remove is null");
    }
    qn_modify_command *c = qn_command_begin_on(world, entity, sizeof *c, run_modify);
    if (c == NULL) {
        return qn_failure(world);
    }
    qn_arena *arena = qn_command_arena(world);
    c->removed = qn_arena_zeroed(qn_heap_of(world), arena, removed_count, sizeof(void *));
    if (c->removed == NULL) {
        return qn_fail_memory(world);
    }
    for (; c->removed_count < removed_count; c->removed_count++) {
        c->removed[c->removed_count] =
            qn_need_settable(world, removed[c->removed_count], QN_ANY_SIZE);
        if (c->removed[c->removed_count] == NULL) {
            return qn_failure(world);
        }
    }
    c->command.items = qn_items_make(world, arena, values, value_count);
    c->command.item_count = (uint32_t)value_count;
    c->command.effect = QN_EFFECT_MODIFY;
    return c->command.items == NULL ? qn_failure(world) : qn_command_submit(world, &c->command);
}

static qn_status run_clear(qn_core *core, qn_command *command) {
    qn_store *store = &core->store;
    qn_change change = {.entity = command->entity};
    const qn_table *table = store->tables.items[qn_record_of(store, change.entity)->table];
    change.removed =
        qn_arena_zeroed(&store->heap, &core->calls.scratch,
                        table->column_count + store->infos.outsiders.count, sizeof(void *));
    if (change.removed == NULL) {
        return qn_fail_memory(&core->root);
    }
    uint32_t position = 0;
    for (qn_info *info; (info = qn_next_component(store, change.entity, &position)) != NULL;) {
        if (info != core->built_in.is_resource && info->id != QN_ID(QuoinOrigin).id) {
            change.removed[change.removed_count++] = info;
        }
    }
    return qn_transaction_run_change(core, &change);
}

qn_status qn_clear(qn_world *world, qn_entity entity) {
    qn_command *command = qn_command_begin_on(world, entity, sizeof *command, run_clear);
    if (command == NULL) {
        return qn_failure(world);
    }
    command->effect = QN_EFFECT_CLEAR;
    return qn_command_submit(world, command);
}
