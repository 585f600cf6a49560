// Spawning one entity or many. As in set.c, plain values take shortcuts.
#include "world/edit/edit_state.h"

#define NO_SHORTCUT                                                                               \
    (QN_FLAG_OWNS | QN_FLAG_REQUIRES | QN_FLAG_RELATION | QN_FLAG_RESOURCE_TAG | QN_FLAG_SPARSE | \
     QN_FLAG_OBSERVED(QN_ON_ADD) | QN_FLAG_OBSERVED(QN_ON_SET))

enum {
    MOST_SHORTCUT_VALUES = 64
};

QN_INLINE bool allows_shortcuts(const qn_world *world, size_t value_count) {
    return world->mode_ == QN_MODE_DIRECT && value_count <= MOST_SHORTCUT_VALUES &&
           qn_store_of(world)->journal.spawn_loggers == 0;
}

// The table with this sum, if it may be the right one and a row can just be written to it.
QN_INLINE qn_table *likely_table(const qn_store *store, uint64_t hash, size_t count) {
    uint32_t number = qn_map_place(&store->tables.by_hash, hash)->value;
    if (QN_UNLIKELY(number == QN_NO_INDEX)) {
        return NULL;
    }
    qn_table *table = store->tables.items[number];
    return QN_LIKELY(table->column_count == count && table->count < table->capacity &&
                     (table->flags & NO_SHORTCUT) == 0)
               ? table
               : NULL;
}

QN_NOINLINE static qn_entity stamp_last_row(const qn_store *store, const qn_table *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        if ((table->columns[i].info->flags & QN_FLAG_WATCHED) != 0) {
            qn_column_mark_added(&table->columns[i], table->count - 1, store->tick);
        }
    }
    return table->entities[table->count - 1];
}

// For a row whose values have been written. Returns the entity.
QN_INLINE qn_entity enter(qn_store *store, qn_table *table, qn_entity entity) {
    qn_table_append(store, table, entity);
    store->slots.alive++;
    return QN_LIKELY((table->flags & QN_FLAG_WATCHED) == 0) ? entity : stamp_last_row(store, table);
}

// For a command, whose items are known to be distinct and of the right sizes.
static bool run_quickly(qn_store *store, qn_command *command) {
    const qn_item *end = command->items + command->item_count;
    uint64_t hash = 0;
    for (const qn_item *item = command->items; item < end; item++) {
        hash += qn_summand_(item->info->id);
    }
    qn_table *table = likely_table(store, hash, command->item_count);
    bool has_slot = command->born == 0 ? qn_slots_ready(store)
                                       : qn_entity_slot(command->born) < store->index.record_count;
    if (table == NULL || !has_slot || store->journal.spawn_loggers > 0) {
        return false;
    }
    for (const qn_item *item = command->items; item < end; item++) {
        const qn_column *column = qn_column_in(item->info, table->number);
        if (QN_UNLIKELY(column == NULL)) {
            return false;
        }
        qn_copy_bytes(qn_column_at(column, table->count),
                      item->value != NULL ? item->value : item->info->about.type->defaults,
                      column->size);
    }
    command->born = command->born != 0 ? command->born : qn_slots_take_now(store);
    command->item_count = 0;
    enter(store, table, command->born);
    return true;
}

static qn_status run_spawn(qn_core *core, qn_command *command) {
    if (run_quickly(&core->store, command)) {
        return QN_OK;
    }
    qn_change change = {.entity = command->born,
                        .spawns = true,
                        .items = command->items,
                        .item_count = command->item_count};
    qn_status status = qn_change_apply(core, &change);
    command->born = change.entity;
    return status;
}

QN_NOINLINE static qn_entity submit_spawn(qn_world *world, const qn_value *values, size_t count) {
    qn_command *command = qn_command_begin(world, sizeof *command, run_spawn);
    if (command == NULL) {
        return 0;
    }
    command->items = qn_items_make(world, qn_command_arena(world), values, count);
    command->item_count = (uint32_t)count;
    return command->items == NULL ? 0 : qn_command_submit_spawn(world, command);
}

qn_row_ qn_spawn_find_row_(const qn_world *world, size_t count, uint64_t sum) {
    const qn_store *store = qn_store_of(world);
    const qn_table *table = allows_shortcuts(world, 0) ? likely_table(store, sum, count) : NULL;
    return QN_LIKELY(table != NULL && qn_slots_ready(store))
               ? (qn_row_){table->number, table->count}
               : (qn_row_){QN_TABLE_DEAD, 0};
}

qn_entity qn_spawn_enter_(qn_world *world, uint32_t table) {
    qn_store *store = qn_store_of(world);
    qn_entity entity = enter(store, store->tables.items[table], qn_slots_take_now(store));
    qn_stress(store);
    return entity;
}

// The table's own columns say all that there is to check, so no component is looked up.
qn_entity qn_spawn_summed_(qn_world *world, const qn_value *values, size_t count, uint64_t sum) {
    qn_store *store = qn_store_of(world);
    qn_table *table = allows_shortcuts(world, count) ? likely_table(store, sum, count) : NULL;
    if (QN_UNLIKELY(table == NULL || !qn_slots_ready(store))) {
        return submit_spawn(world, values, count);
    }
    uint32_t row = table->count;
    // With as many values as columns, and one for each, none is left over or given twice. The row
    // is not in use yet, so it does no harm if this turns out to be the wrong table.
    const qn_value *end = values + count;
    for (const qn_column *column = table->columns; column->id != UINT64_MAX; column++) {
        const qn_value *value = values;
        while (value->component.id != column->id) {
            if (QN_UNLIKELY(++value == end)) {
                return submit_spawn(world, values, count);
            }
        }
        if (QN_UNLIKELY(value->size != column->size)) {
            return submit_spawn(world, values, count);
        }
        const void *data = value->data != NULL ? value->data : column->info->about.type->defaults;
        qn_copy_bytes(qn_column_at(column, row), data, column->size);
    }
    return qn_spawn_enter_(world, table->number);
}

qn_entity qn_spawn_values(qn_world *world, const qn_value *values, size_t value_count) {
    static const qn_value none;
    return qn_spawn_inline_(world, value_count > 0 ? values : &none, value_count);
}

static void fill_column(const qn_column *column, uint32_t first, size_t count, const void *array,
                        uint32_t tick) {
    if (array != NULL && column->size > 0) {
        memcpy(qn_column_at(column, first), array, count * column->size);
    }
    for (uint32_t i = 0; array == NULL && column->size > 0 && i < count; i++) {
        qn_copy_bytes(qn_column_at(column, first + i), column->info->about.type->defaults,
                      column->size);
    }
    for (uint32_t i = 0; (column->info->flags & QN_FLAG_WATCHED) != 0 && i < count; i++) {
        qn_column_mark_added(column, first + i, tick);
    }
}

// Whether an array lies in the table that it is about to make grow.
static bool lies_in(const qn_table *table, const void *array) {
    for (uint32_t i = 0; i < table->column_count; i++) {
        const qn_column *column = &table->columns[i];
        if ((uintptr_t)array - (uintptr_t)column->data < (size_t)table->count * column->size) {
            return true;
        }
    }
    return false;
}

// Returns false if it gave up.
static bool spawn_columns(qn_world *world, size_t count, qn_entity *handles, const qn_value *arrays,
                          size_t array_count, qn_status *status) {
    qn_store *store = qn_store_of(world);
    qn_info *infos[MOST_SHORTCUT_VALUES] = {0};
    if (!allows_shortcuts(world, array_count)) {
        return false;
    }
    store->infos.marks += 2;
    for (size_t i = 0; i < array_count; i++) {
        infos[i] = qn_store_info_or_none(store, arrays[i].component);
        if ((infos[i]->flags & NO_SHORTCUT) != 0 || infos[i]->mark == store->infos.marks) {
            return false;
        }
        infos[i]->mark = store->infos.marks;
    }
    qn_table *table = qn_table_find(store, infos, (uint32_t)array_count);
    for (size_t i = 0; table != NULL && i < array_count; i++) {
        if (lies_in(table, arrays[i].data)) {
            return false;
        }
    }
    if (table == NULL || !qn_table_reserve(store, table, count) ||
        !qn_slots_reserve(store, count)) {
        *status = qn_fail_memory(world);
        return true;
    }
    uint32_t first = table->count;
    for (size_t i = 0; i < array_count; i++) {
        fill_column(qn_column_in(infos[i], table->number), first, count, arrays[i].data,
                    store->tick);
    }
    qn_table_append_new(store, table, (uint32_t)count);
    if (handles != NULL) {
        memcpy(handles, table->entities + first, count * sizeof *handles);
    }
    return true;
}

static void pick_row(qn_value *row, const qn_value *arrays, size_t array_count, size_t index) {
    for (size_t i = 0; i < array_count; i++) {
        row[i] = arrays[i];
        if (arrays[i].data != NULL) {
            row[i].data = (const char *)arrays[i].data + index * arrays[i].size;
        }
    }
}

static qn_status spawn_by_edit(qn_world *world, size_t count, qn_entity *handles, qn_value *row,
                               const qn_value *arrays, size_t array_count) {
    qn_edit *edit = qn_edit_begin(world);
    if (edit == NULL) {
        return qn_failure(world);
    }
    edit->borrows = true;
    for (size_t i = 0; i < count; i++) {
        pick_row(row, arrays, array_count, i);
        qn_entity entity = qn_edit_spawn(edit);
        if (entity == 0 || qn_edit_entity(edit, entity, row, array_count, NULL, 0) != QN_OK) {
            qn_edit_cancel(edit);
            return qn_failure(world);
        }
        if (handles != NULL) {
            handles[i] = entity;
        }
    }
    bool hands_over = qn_items_hand_over(edit->changes.items[0].change.items, array_count);
    bool applied = false;
    qn_status status = qn_edit_commit_telling(edit, &applied);
    // As in qn_command_run_now.
    return applied && hands_over ? QN_OK : status;
}

// A queued bulk spawn is one command, so that it too makes all of its entities or none.
typedef struct bulk_command {
    qn_command command; // its items are those of all the changes
    qn_change *changes;
    size_t count;
    bool handles_given; // the caller knows them, so they cannot be used again
} bulk_command;

static bool take_handles(qn_store *store, const bulk_command *c) {
    for (size_t i = 0; i < c->count; i++) {
        c->changes[i].entity = qn_slots_take(store);
        if (c->changes[i].entity == 0) {
            return false;
        }
    }
    return true;
}

static void give_up(qn_core *core, const bulk_command *c) {
    for (size_t i = c->count; i-- > 0;) {
        qn_entity entity = c->changes[i].entity;
        qn_change_drop_required(core, &c->changes[i]);
        if (entity != 0 && c->handles_given) {
            qn_abandon_handle(core, entity);
        } else if (entity != 0) {
            qn_slots_untake(&core->store, entity);
        }
    }
}

// Takes the handles now, since the caller wants to know them.
static qn_status give_handles(qn_world *world, bulk_command *c, qn_entity *handles) {
    for (size_t i = 0; i < c->count; i++) {
        c->changes[i].entity = qn_take_handle(world);
        if (c->changes[i].entity == 0) {
            give_up(world->core_, c);
            return qn_failure(world);
        }
        if (handles != NULL) {
            handles[i] = c->changes[i].entity;
        }
    }
    c->handles_given = true;
    return QN_OK;
}

static qn_status run_bulk(qn_core *core, qn_command *command) {
    const bulk_command *c = (bulk_command *)command;
    bool reserved = !command->dropped && (c->handles_given || take_handles(&core->store, c));
    for (size_t i = 0; reserved && i < c->count; i++) {
        reserved = qn_change_reserve(core, &core->calls.scratch, &c->changes[i]);
    }
    if (!reserved) {
        give_up(core, c);
        return command->dropped ? QN_OK : qn_fail_memory(&core->root);
    }
    for (size_t i = 0; i < c->count; i++) {
        qn_change_commit(core, &c->changes[i]);
    }
    for (size_t i = 0; i < c->count; i++) {
        qn_change_announce(core, &c->changes[i]);
    }
    return QN_OK;
}

static qn_status write_rows(qn_world *world, bulk_command *c, qn_value *row, const qn_value *arrays,
                            size_t array_count) {
    qn_arena *arena = qn_command_arena(world);
    if (array_count <= UINT32_MAX / c->count) {
        c->command.items =
            qn_arena_zeroed(qn_heap_of(world), arena, c->count * array_count, sizeof(qn_item));
        c->changes = qn_arena_zeroed(qn_heap_of(world), arena, c->count, sizeof(qn_change));
    }
    if (c->command.items == NULL || c->changes == NULL) {
        return qn_fail_memory(world);
    }
    for (size_t i = 0; i < c->count; i++) {
        pick_row(row, arrays, array_count, i);
        const qn_item *made = qn_items_make(world, arena, row, array_count);
        if (made == NULL) {
            return qn_failure(world);
        }
        qn_item *items =
            memcpy(c->command.items + i * array_count, made, array_count * sizeof *made);
        c->changes[i] =
            (qn_change){.spawns = true, .items = items, .item_count = (uint32_t)array_count};
        c->command.item_count += (uint32_t)array_count;
    }
    return QN_OK;
}

static qn_status spawn_by_queue(qn_world *world, size_t count, qn_entity *handles, qn_value *row,
                                const qn_value *arrays, size_t array_count) {
    bulk_command *c = qn_command_begin(world, sizeof *c, run_bulk);
    if (c == NULL) {
        return qn_failure(world);
    }

    c->count = count;
    qn_status status = write_rows(world, c, row, arrays, array_count);
    // A system that asks for no handles need not wait for its turn to take them.
    if (status == QN_OK && (handles != NULL || world->mode_ != QN_MODE_SYSTEM)) {
        status = give_handles(world, c, handles);
    }
    if (status != QN_OK) {
        qn_command_drop(world->core_, &c->command);
        return status;
    }
    c->command.always_run = true;
    return qn_command_submit(world, &c->command);
}

qn_status qn_spawn_arrays(qn_world *world, size_t count, qn_entity *handles, const qn_value *arrays,
                          size_t array_count) {
    if (count > INT32_MAX) {
        return qn_fail(world, QN_ERROR_LIMIT, "cannot spawn %zu entities at once; the limit is %d",
                       count, INT32_MAX);
    }
    qn_status status = QN_OK;
    for (size_t i = 0; i < array_count; i++) {
        if (qn_need_settable(world, arrays[i].component, arrays[i].size) == NULL) {
            return qn_failure(world);
        }
    }
    if (count == 0 || spawn_columns(world, count, handles, arrays, array_count, &status)) {
        return status;
    }
    // Beginning a command readies the arena that the row of values is kept in.
    bool direct = world->mode_ == QN_MODE_DIRECT;
    if (qn_command_begin(world, sizeof(qn_command), NULL) == NULL) {
        return qn_failure(world);
    }
    qn_value *row =
        qn_arena_zeroed(qn_heap_of(world), qn_command_arena(world), array_count, sizeof *row);
    if (row == NULL) {
        return qn_fail_memory(world);
    }
    return (direct ? spawn_by_edit : spawn_by_queue)(world, count, handles, row, arrays,
                                                     array_count);
}
