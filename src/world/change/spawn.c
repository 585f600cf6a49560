// Spawning one entity or many. As in set.c, plain values take shortcuts.
#include "world/command/command.h"
#include "world/shard/post.h"
#include "world/transaction/transaction.h"

#define NO_SHORTCUT                                                                               \
    (QN_FLAG_OWNS | QN_FLAG_REQUIRES | QN_FLAG_RELATION | QN_FLAG_RESOURCE_TAG | QN_FLAG_SPARSE | \
     QN_FLAG_OBSERVED(QN_ON_ADD) | QN_FLAG_OBSERVED(QN_ON_SET))

enum {
    MOST_SHORTCUT_VALUES = 64,
    MOST_SPAWNS_IN_SCRATCH = 256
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
    qn_status status = qn_transaction_run_change(core, &change);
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
    if (command->items == NULL) {
        return 0;
    }
    if (QN_UNLIKELY(world->core_->shard != NULL)) {
        qn_command_drop(world->core_, command);
        return qn_shard_post_spawn(world, values, count);
    }
    return qn_command_submit_spawn(world, command);
}

qn_entity qn_spawn_enter_(qn_world *world, qn_table *table, size_t count) {
    qn_store *store = qn_store_of(world);
    if (QN_UNLIKELY(table->column_count != count || (table->flags & NO_SHORTCUT) != 0 ||
                    store->journal.spawn_loggers > 0 || !qn_slots_ready(store))) {
        return 0;
    }
    qn_entity entity = enter(store, table, qn_slots_take_now(store));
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
    store->index.spawns[qn_spawn_hint_of_(sum)] =
        (qn_spawn_hint_){table, &table->count, table->capacity, table->number};
    return qn_spawn_enter_(world, table, count);
}

qn_entity qn_spawn_values(qn_world *world, const qn_value *values, size_t value_count) {
    static const qn_value none;
    return qn_spawn_inline_(world, value_count > 0 ? values : &none, value_count);
}

static void fill_column(const qn_column *column, uint32_t first, size_t count, const void *array,
                        uint32_t tick) {
    if (array != NULL && column->size > 0) {
        memcpy(qn_column_at(column, first), array, count * column->size);
    } else if (column->size > 0) {
        for (uint32_t i = 0; i < count; i++) {
            qn_copy_bytes(qn_column_at(column, first + i), column->info->about.type->defaults,
                          column->size);
        }
    }
    if ((column->info->flags & QN_FLAG_WATCHED) != 0) {
        for (uint32_t i = 0; i < count; i++) {
            qn_column_mark_added(column, first + i, tick);
        }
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
    if (table == NULL) {
        *status = qn_fail_memory(world);
        return true;
    }
    for (size_t i = 0; i < array_count; i++) {
        if (lies_in(table, arrays[i].data)) {
            return false;
        }
    }
    if (!qn_table_reserve(store, table, count) || !qn_slots_reserve(store, count)) {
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

// A bulk spawn is one transaction, so that it makes all of its entities or none.
typedef struct bulk_command {
    qn_command command; // its items are those of all the changes
    qn_change *changes;
    size_t count;
} bulk_command;

// Copies the values into `arena`. After a failure, which it reports, the items must be dropped.
static qn_status list_spawns(const qn_world *world, qn_arena *arena, bulk_command *c,
                             const qn_value *arrays, size_t array_count) {
    const qn_heap *heap = qn_heap_of(world);
    if (array_count > UINT32_MAX / c->count) {
        return qn_fail_memory(world);
    }
    qn_item *items = qn_arena_zeroed(heap, arena, c->count * array_count, sizeof *items);
    c->changes = qn_arena_zeroed(heap, arena, c->count, sizeof *c->changes);
    if (items == NULL || c->changes == NULL) {
        return qn_fail_memory(world);
    }
    // The arrays' first values stand for all in the checks.
    const qn_item *first = qn_items_make(world, arena, arrays, array_count);
    if (first == NULL) {
        return qn_failure(world);
    }
    c->command.items = memcpy(items, first, array_count * sizeof *items);
    c->command.item_count = (uint32_t)(c->count * array_count);
    for (size_t row = 0; row < c->count; row++, items += array_count) {
        c->changes[row].spawns = true;
        c->changes[row].items = items;
        c->changes[row].item_count = (uint32_t)array_count;
        // The first row's values have been copied above.
        if (row == 0) {
            continue;
        }
        for (size_t i = 0; i < array_count; i++) {
            const char *array = arrays[i].data;
            items[i].info = first[i].info;
            if (array != NULL &&
                !qn_item_give(world, arena, &items[i], array + row * arrays[i].size)) {
                return qn_failure(world);
            }
        }
    }
    return QN_OK;
}

// Observers may read `handles`, so those are written as soon as the spawn cannot fail.
static qn_status spawn_listed(qn_core *core, qn_arena *arena, const bulk_command *c,
                              qn_entity *handles) {
    qn_transaction transaction = {.arena = arena, .changes = c->changes, .change_count = c->count};
    qn_status status = qn_transaction_reserve(core, &transaction);
    if (status != QN_OK) {
        return status;
    }
    if (handles != NULL) {
        for (size_t i = 0; i < c->count; i++) {
            handles[i] = c->changes[i].entity;
        }
    }
    qn_transaction_finish(core, &transaction);
    return QN_OK;
}

static qn_status spawn_now(qn_world *world, size_t count, qn_entity *handles,
                           const qn_value *arrays, size_t array_count) {
    qn_core *core = world->core_;
    // Scratch memory is kept, and the world should not keep a copy of every large batch.
    qn_arena temporary = {0};
    qn_arena *arena = count <= MOST_SPAWNS_IN_SCRATCH ? &core->calls.scratch : &temporary;
    qn_arena_reset(arena);
    qn_call_begin(core);
    bulk_command c = {.count = count};
    qn_status status = list_spawns(world, arena, &c, arrays, array_count);
    if (status == QN_OK) {
        status = spawn_listed(core, arena, &c, handles);
    }
    if (status != QN_OK) {
        qn_items_drop(&core->store.heap, c.command.items, c.command.item_count, false);
    }
    bool handed_over = status == QN_OK && qn_items_hand_over(c.command.items, array_count);
    qn_arena_free(&core->store.heap, &temporary);
    status = qn_call_end(core, status);
    // As in qn_command_run_now, the failure of a reaction must not say that the values are left.
    return handed_over ? QN_OK : status;
}

// Ends the handles that were given out for spawns that will not happen.
static void abandon_handles(qn_core *core, const bulk_command *c) {
    for (size_t i = c->count; i-- > 0;) {
        if (c->changes[i].entity != 0) {
            qn_abandon_handle(core, c->changes[i].entity);
        }
    }
}

// Takes the handles now, since the caller wants to know them.
static qn_status give_handles(qn_world *world, const bulk_command *c, qn_entity *handles) {
    for (size_t i = 0; i < c->count; i++) {
        c->changes[i].entity = qn_take_handle(world);
        if (c->changes[i].entity == 0) {
            abandon_handles(world->core_, c);
            return qn_failure(world);
        }
        if (handles != NULL) {
            handles[i] = c->changes[i].entity;
        }
    }
    return QN_OK;
}

static qn_status run_bulk(qn_core *core, qn_command *command) {
    const bulk_command *c = (bulk_command *)command;
    if (command->dropped) {
        abandon_handles(core, c);
        return QN_OK;
    }
    qn_status status = spawn_listed(core, &core->calls.scratch, c, NULL);
    if (status != QN_OK) {
        abandon_handles(core, c);
    }
    return status;
}

static qn_status spawn_later(qn_world *world, size_t count, qn_entity *handles,
                             const qn_value *arrays, size_t array_count) {
    bulk_command *c = qn_command_begin(world, sizeof *c, run_bulk);
    if (c == NULL) {
        return qn_failure(world);
    }
    c->count = count;
    qn_status status = list_spawns(world, qn_command_arena(world), c, arrays, array_count);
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

// Each is posted by itself. A failure ends all shards, so none goes on with only some of them.
static qn_status spawn_in_shard(qn_world *world, size_t count, qn_entity *handles,
                                const qn_value *arrays, size_t array_count) {
    qn_value *row = qn_heap_zeroed(qn_heap_of(world), array_count, sizeof *row);
    qn_status status = row != NULL ? QN_OK : qn_fail_memory(world);
    for (size_t i = 0; i < count && status == QN_OK; i++) {
        for (size_t j = 0; j < array_count; j++) {
            row[j] = arrays[j];
            if (row[j].data != NULL) {
                row[j].data = (const char *)row[j].data + i * row[j].size;
            }
        }
        qn_entity name = submit_spawn(world, row, array_count);
        status = name != 0 ? QN_OK : qn_failure(world);
        if (handles != NULL) {
            handles[i] = name;
        }
    }
    qn_heap_free(qn_heap_of(world), row);
    return status;
}

qn_status qn_spawn_arrays(qn_world *world, size_t count, qn_entity *handles, const qn_value *arrays,
                          size_t array_count) {
    if (count > INT32_MAX) {
        return qn_fail(world, QN_ERROR_LIMIT, "cannot spawn %zu entities at once; the limit is %d",
                       count, INT32_MAX);
    }
    for (size_t i = 0; i < array_count; i++) {
        if (qn_need_settable(world, arrays[i].component, arrays[i].size) == NULL) {
            return qn_failure(world);
        }
    }
    if (QN_UNLIKELY(world->core_->shard != NULL)) {
        return spawn_in_shard(world, count, handles, arrays, array_count);
    }
    qn_status status = QN_OK;
    if (count == 0 || spawn_columns(world, count, handles, arrays, array_count, &status)) {
        return status;
    }
    if (world->mode_ == QN_MODE_DIRECT) {
        return spawn_now(world, count, handles, arrays, array_count);
    }
    return spawn_later(world, count, handles, arrays, array_count);
}
