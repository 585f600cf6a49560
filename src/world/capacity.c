// Reserving memory ahead of time, and giving it back.
#include "storage/table/drop.h"
#include "storage/tracking/loans.h"
#include "world/command/hook_calls.h"
#include "world/core/checkpoint_hooks.h"

// Marks the component, and lists it if it is in the tables and was not marked before.
static void take_in(qn_store *store, qn_info *info, qn_info **columns, uint32_t *column_count) {
    if (info->mark != store->infos.marks && info->member_bit == 0) {
        columns[(*column_count)++] = info;
    }
    info->mark = store->infos.marks;
}

// One that was not asked for and has never been used is left without memory.
static bool reserve_outside_tables(qn_store *store, const qn_info *info, uint32_t slots,
                                   size_t wanted) {
    if (info->sparse != NULL) {
        bool unused = wanted == 0 && info->sparse->set.capacity == 0;
        return unused || qn_sparse_reserve(store, info->sparse, slots, wanted);
    }
    assert(info->links != NULL);
    if (wanted == 0 && info->links->pool.capacity == 0) {
        return true;
    }
    if (!qn_links_cover(store, info, slots - 1)) {
        return false;
    }
    // Links are numbered from one.
    return wanted < info->links->pool.capacity || qn_links_grow_pool(store, info, wanted + 1);
}

// Every table may fill up, and any of its entities may have what lies outside the tables.
static bool reserve_slots(qn_store *store, size_t count) {
    uint64_t rows = 0;
    for (uint32_t i = 0; i < store->tables.count; i++) {
        rows += store->tables.items[i]->capacity;
    }
    uint32_t slots = (uint32_t)QN_MIN(QN_MAX(rows, store->slots.next), UINT32_MAX);
    if (!qn_slots_reserve(store, slots - store->slots.next)) {
        return false;
    }
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_info *info = store->infos.outsiders.items[i];
        size_t wanted = info->mark == store->infos.marks ? count : 0;
        if (!reserve_outside_tables(store, info, slots, wanted)) {
            return false;
        }
    }
    return true;
}

qn_status qn_world_reserve_ids(qn_world *world, size_t count, const qn_component *components,
                               size_t component_count) {
    qn_store *store = qn_store_of(world);
    if (qn_need_rest(world, "reserve room") != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (count > INT32_MAX) {
        return qn_fail(world, QN_ERROR_LIMIT, "cannot reserve %zu entities; the limit is %d", count,
                       INT32_MAX);
    }
    if (components == NULL && component_count > 0) {
        return qn_fail(world, QN_ERROR_INVALID, "the list of components to reserve is null");
    }
    qn_arena_reset(&world->core_->calls.scratch);
    qn_info **columns = qn_arena_zeroed(&store->heap, &world->core_->calls.scratch,
                                        store->infos.count, sizeof(void *));
    if (columns == NULL) {
        return qn_fail_memory(world);
    }
    uint32_t column_count = 0;
    store->infos.marks += 2;
    for (size_t i = 0; i < component_count; i++) {
        qn_info *info = qn_need_registered(world, components[i]);
        if (info == NULL) {
            return qn_failure(world);
        }
        take_in(store, info, columns, &column_count);
        for (size_t j = 0; j < info->about.required_count; j++) {
            take_in(store, qn_store_info(store, info->about.required[j]), columns, &column_count);
        }
    }
    if (count == 0) {
        return QN_OK;
    }
    qn_table *table = qn_table_find(store, columns, column_count);
    bool reserved = table != NULL &&
                    qn_table_reserve(store, table, count - QN_MIN(count, table->count)) &&
                    reserve_slots(store, count);
    return reserved ? QN_OK : qn_fail_memory(world);
}

static bool drop_empty_tables(qn_core *core) {
    qn_store *store = &core->store;
    uint32_t *numbers = qn_heap_resize(&store->heap, NULL, store->tables.count, sizeof *numbers);
    if (numbers == NULL) {
        return false;
    }
    qn_checkpoints_release_tables(core);
    qn_tables_drop_empty(store, numbers);
    qn_checkpoints_renumber_tables(core, numbers);
    qn_heap_free(&store->heap, numbers);
    return qn_tables_shrink_indexes(store);
}

qn_status qn_world_shrink(qn_world *world) {
    qn_core *core = world->core_;
    qn_store *store = &core->store;
    if (qn_need_rest(world, "shrink the world") != QN_OK) {
        return QN_ERROR_STATE;
    }
    qn_arena_free(&store->heap, &core->calls.scratch);
    qn_arena_free(&store->heap, &core->calls.queue.arena);
    core->calls.scratch = core->calls.queue.arena = (qn_arena){0};
    qn_loans_settle(store);
    qn_loans_free(store);
    store->version++;
    qn_call_begin(core);
    bool shrunk = true;
    for (uint32_t i = 0; i < store->tables.count; i++) {
        shrunk &= qn_table_shrink(store, store->tables.items[i]);
    }
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        qn_sparse *sparse = store->infos.outsiders.items[i]->sparse;
        shrunk &= sparse == NULL || qn_sparse_shrink(store, sparse);
    }
    shrunk &= drop_empty_tables(core);
    return qn_hook_call_end(core, shrunk ? QN_OK : qn_fail_memory(world));
}
