#include "checkpoint/rewind_plan.h"

#include "checkpoint/block.h"
#include "type/life.h"
#include "world/transaction/despawn.h"

// The block as a checkpoint has it, or null if it had no such rows.
static const qn_block *block_wanted(const qn_mirror_array *array, uint32_t index, uint64_t update) {
    const qn_block_versions *versions = &array->versions.items[index];
    if (versions->wanted != NULL) {
        return versions->wanted;
    }
    if (versions->current != NULL && versions->current->born <= update) {
        return versions->current;
    }
    return NULL;
}

static bool is_same_owner(qn_rowset_kind kind, const char *live, const char *kept, size_t row) {
    if (kind == QN_ROWSET_RECORDS) {
        const qn_record_ *a = (const qn_record_ *)live + row;
        const qn_record_ *b = (const qn_record_ *)kept + row;
        return a->generation == b->generation && (a->table == 0) == (b->table == 0);
    }
    if (kind == QN_ROWSET_LINKS) {
        const qn_link *a = (const qn_link *)live + row;
        const qn_link *b = (const qn_link *)kept + row;
        return a->source == b->source && a->target == b->target;
    }
    return ((const qn_entity *)live)[row] == ((const qn_entity *)kept)[row];
}

static uint64_t find_moved(const qn_block_change *change) {
    qn_rowset *rowset = change->ref.array->rowset;
    if (rowset->kind == QN_ROWSET_ENDS ||
        !qn_mirror_array_is_dirty(rowset->arrays, change->ref.index)) {
        return 0;
    }
    // A row that only one side uses has moved for sure. Where both do, their owners decide.
    uint64_t moved = change->used ^ qn_wanted_rows(change);
    QN_FOR_BITS(row, change->used & qn_wanted_rows(change)) {
        const char *live = qn_block_in_store((qn_block_ref){rowset->arrays, change->ref.index});
        moved |= (uint64_t)!is_same_owner(rowset->kind, live, change->owners->data, (size_t)row)
                 << row;
    }
    return moved;
}

static bool add_event(qn_rewind_plan *plan, qn_rewind_event_kind kind, const qn_info *info,
                      qn_entity entity, qn_entity target) {
    return qn_push(&plan->store->heap, &plan->events[kind],
                   ((qn_rewind_event){info, entity, target}));
}

// Which of the table's components the entity really loses shows only once the store is rewound.
static bool plan_removals(qn_rewind_plan *plan, qn_entity entity, uint32_t number) {
    const qn_table *table = plan->store->tables.items[number];
    if ((table->flags & QN_FLAG_LOGGED) == 0) {
        return true;
    }
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (!add_event(plan, QN_REWIND_REMOVE, table->columns[i].info, entity, 0)) {
            return false;
        }
    }
    return true;
}

// A slot that has `moved` loses its entity, if it has one, and gets the checkpoint's, if that does.
static bool plan_record(qn_rewind_plan *plan, uint32_t slot, qn_record_ live, qn_record_ kept,
                        bool moved) {
    if (live.table != QN_TABLE_DEAD && (moved || live.table != kept.table)) {
        qn_entity entity = qn_entity_make(slot, live.generation);
        if (!plan_removals(plan, entity, live.table)) {
            return false;
        }
        if (moved && !add_event(plan, QN_REWIND_DESPAWN, NULL, entity, 0)) {
            return false;
        }
    }
    if (moved && kept.table != QN_TABLE_DEAD) {
        return add_event(plan, QN_REWIND_SPAWN, NULL, qn_entity_make(slot, kept.generation), 0);
    }
    return true;
}

static bool plan_records(qn_rewind_plan *plan, const qn_block_change *change) {
    uint64_t wanted = qn_wanted_rows(change);
    QN_FOR_BITS(row, change->used | wanted) {
        uint32_t slot = change->ref.index * QN_BLOCK + (uint32_t)row;
        qn_record_ live = {0};
        qn_record_ kept = {0};
        if (qn_has_bit(change->used, row)) {
            live = plan->store->index.records[slot];
        }
        if (qn_has_bit(wanted, row)) {
            kept = ((const qn_record_ *)change->block->data)[row];
        }
        if (!plan_record(plan, slot, live, kept, qn_has_bit(change->moved, row))) {
            return false;
        }
    }
    return true;
}

static bool plan_sparse(qn_rewind_plan *plan, const qn_block_change *change) {
    const qn_info *info = change->ref.array->rowset->info;
    if (info->loggers == 0 && info->off_tag_of == NULL) {
        return true;
    }
    QN_FOR_BITS(row, change->moved & change->used) {
        qn_entity entity = ((const qn_entity *)qn_block_in_store(change->ref))[row];
        if (!add_event(plan, QN_REWIND_REMOVE, info, entity, 0)) {
            return false;
        }
    }
    return true;
}

static bool has_same_neighbours(const qn_link *a, const qn_link *b, qn_side side) {
    return a->next[side] == b->next[side] && a->previous[side] == b->previous[side];
}

// `live` is null for a link that comes back. One that stays may still have another place in either
// of its lists.
static bool plan_wanted_link(qn_rewind_plan *plan, const qn_info *info, const qn_link *kept,
                             const qn_link *live) {
    if (live == NULL) {
        return add_event(plan, QN_REWIND_LINK, info, kept->source, kept->target) &&
               add_event(plan, QN_REWIND_SOURCES, info, kept->target, 0);
    }
    if (!has_same_neighbours(kept, live, QN_SOURCES) &&
        !add_event(plan, QN_REWIND_SOURCES, info, kept->target, 0)) {
        return false;
    }
    return has_same_neighbours(kept, live, QN_TARGETS) ||
           add_event(plan, QN_REWIND_TARGETS, info, kept->source, 0);
}

static bool plan_links(qn_rewind_plan *plan, const qn_block_change *change) {
    const qn_info *info = change->ref.array->rowset->info;
    const qn_link *live = (const qn_link *)qn_block_in_store(change->ref);
    QN_FOR_BITS(row, change->moved & change->used) {
        if (!add_event(plan, QN_REWIND_UNLINK, info, live[row].source, live[row].target)) {
            return false;
        }
    }
    QN_FOR_BITS(row, qn_wanted_rows(change)) {
        const qn_link *kept = (const qn_link *)change->block->data + row;
        if (!plan_wanted_link(plan, info, kept,
                              qn_has_bit(change->moved, row) ? NULL : &live[row])) {
            return false;
        }
    }
    return true;
}

// The stamps of links' data go by source, so all of a stamped source's links count as written.
static bool plan_link_data(qn_rewind_plan *plan, qn_block_change *change) {
    const qn_info *info = change->ref.array->rowset->info;
    if (info->size == 0) {
        return true;
    }
    const qn_track *track = info->links->tracks[QN_TRACK_CHANGED];
    QN_FOR_BITS(row, change->used & ~change->moved) {
        uint32_t link = change->ref.index * QN_BLOCK + (uint32_t)row;
        qn_entity source = qn_link_at(info->links, link)->source;
        if (qn_track_get(track, qn_entity_slot(source)) <= plan->checkpoint->tick) {
            continue;
        }
        change->written |= UINT64_C(1) << row;
        if (!add_event(plan, QN_REWIND_TARGETS, info, source, 0)) {
            return false;
        }
    }
    return true;
}

// A survivor that has the component keeps its stamps, unless its value has changed since.
static void carry_stamps(const qn_rewind_plan *plan, const qn_info *info, qn_entity entity,
                         uint32_t *stamps) {
    const qn_record_ *record = qn_store_record(plan->store, entity);
    qn_cell cell = record == NULL ? (qn_cell){0} : qn_cell_of(info, entity, record);
    for (int kind = 0; kind < QN_COLUMN_TRACKS; kind++) {
        const qn_track *track = cell.column == NULL ? NULL : cell.column->tracks[kind];
        stamps[kind] = track == NULL ? plan->tick : qn_track_get(track, cell.row);
    }
    if (stamps[QN_TRACK_CHANGED] > plan->checkpoint->tick) {
        stamps[QN_TRACK_CHANGED] = plan->tick;
    }
}

static bool plan_column(qn_rewind_plan *plan, qn_block_change *change) {
    const qn_column *column = change->ref.array->column;
    uint64_t staying = change->used & ~change->moved;
    if (column->size > 0 && staying != 0) {
        change->written =
            qn_track_newer_rows(column->tracks[QN_TRACK_CHANGED], change->ref.index * QN_BLOCK,
                                staying, plan->checkpoint->tick);
    }
    uint64_t coming = change->moved & qn_wanted_rows(change);
    if (coming == 0 || (column->info->flags & QN_FLAG_WATCHED) == 0) {
        return true;
    }
    change->stamps = qn_arena_take(&plan->store->heap, &plan->arena,
                                   QN_BLOCK * sizeof *change->stamps, sizeof(uint32_t));
    if (change->stamps == NULL) {
        return false;
    }
    // They are read now, since the rows that they lie in may be overwritten before this one is.
    QN_FOR_BITS(row, coming) {
        carry_stamps(plan, column->info, ((const qn_entity *)change->owners->data)[row],
                     change->stamps[row]);
    }
    return true;
}

// Frees the copies of the rows that `care` picks.
static void drop_values(const qn_heap *heap, qn_block_change *change, uint64_t care) {
    if (change->values == NULL) {
        return;
    }
    QN_FOR_BITS(row, qn_replaced_rows(change) & care) {
        qn_life_end(heap, change->ref.array->type, change->values + row * change->ref.array->size);
    }
    change->values = NULL;
}

// The checkpoint keeps its own values, and copying can fail, so the store's are made beforehand.
static bool copy_values(qn_rewind_plan *plan, qn_block_change *change) {
    const qn_heap *heap = &plan->store->heap;
    const qn_type *type = change->ref.array->type;
    uint64_t rows = qn_replaced_rows(change);
    if (!qn_mirror_array_owns(change->ref.array) || rows == 0) {
        return true;
    }
    change->values =
        qn_arena_take(heap, &plan->arena, change->block->rows * type->size, type->align);
    if (change->values == NULL) {
        return false;
    }
    QN_FOR_BITS(row, rows) {
        size_t offset = (size_t)row * type->size;
        if (qn_life_copy(heap, type, change->values + offset, change->block->data + offset,
                         QN_BIRTH_KEEP) != QN_OK) {
            drop_values(heap, change, rows & ((UINT64_C(1) << row) - 1));
            return false;
        }
    }
    return true;
}

static bool plan_change(qn_rewind_plan *plan, qn_block_change *change, qn_block_ref ref) {
    const qn_rowset *rowset = ref.array->rowset;
    uint64_t update = plan->checkpoint->update;
    *change = (qn_block_change){.ref = ref,
                                .block = block_wanted(ref.array, ref.index, update),
                                .owners = block_wanted(rowset->arrays, ref.index, update),
                                .used = qn_rowset_used(rowset, ref.index)};
    change->moved = find_moved(change);
    if (ref.array->column != NULL) {
        bool planned = rowset->kind == QN_ROWSET_LINKS ? plan_link_data(plan, change)
                                                       : plan_column(plan, change);
        return planned && copy_values(plan, change);
    }
    switch (rowset->kind) {
    case QN_ROWSET_RECORDS:
        return plan_records(plan, change);
    case QN_ROWSET_SPARSE:
        return plan_sparse(plan, change);
    case QN_ROWSET_LINKS:
        return plan_links(plan, change);
    default:
        // What happens to a table's entities shows in their records, and to the ends in the links.
        return true;
    }
}

// At least as many journal entries as the restore makes.
static size_t count_entries(const qn_rewind_plan *plan) {
    if (plan->store->journal.readers.count == 0) {
        return 0;
    }
    size_t entries = 0;
    for (int kind = 0; kind < QN_REWIND_TARGETS; kind++) {
        entries += plan->events[kind].count;
    }
    // A despawn also removes what is transient, which no block shows.
    for (uint32_t i = 0; i < plan->events[QN_REWIND_DESPAWN].count; i++) {
        entries += qn_despawn_entries(plan->store, plan->events[QN_REWIND_DESPAWN].items[i].entity);
    }
    return entries;
}

static bool fill_plan(qn_rewind_plan *plan, const qn_mirror *mirror) {
    qn_store *store = plan->store;
    for (uint32_t i = 0; i < mirror->dirty_blocks.count; i++) {
        plan->change_count++;
        if (!plan_change(plan, &plan->changes[i], mirror->dirty_blocks.items[i])) {
            return false;
        }
    }
    qn_store_begin_claims(store);
    if (!qn_journal_claim(store, count_entries(plan))) {
        return false;
    }
    // If any of the records' blocks differ, they come first.
    bool changes_records =
        plan->change_count > 0 && plan->changes[0].ref.array->rowset->kind == QN_ROWSET_RECORDS;
    return !changes_records ||
           qn_reserve_zeroed(&store->heap, &store->slots.incarnations, store->slots.capacity);
}

bool qn_rewind_plan_make(qn_rewind_plan *plan, const qn_mirror *mirror) {
    qn_store *store = plan->store;
    plan->changes =
        qn_heap_resize(&store->heap, NULL, mirror->dirty_blocks.count, sizeof(qn_block_change));
    if (plan->changes == NULL) {
        return false;
    }
    if (fill_plan(plan, mirror)) {
        return true;
    }
    for (uint32_t i = 0; i < plan->change_count; i++) {
        drop_values(&store->heap, &plan->changes[i], UINT64_MAX);
    }
    return false;
}
