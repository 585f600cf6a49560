#include "checkpoint/rewind.h"

#include "checkpoint/rewind_plan.h"
#include "storage/off_tag.h"
#include "storage/tracking/trail.h"
#include "storage/tracking/watch.h"
#include "type/life.h"
#include "world/transaction/despawn.h"

#include <assert.h>

// Ends the values of a column's block that the restore replaces or drops.
static void end_values(const qn_heap *heap, const qn_block_change *change) {
    const qn_mirror_array *array = change->ref.array;
    if (!qn_mirror_array_owns(array)) {
        return;
    }
    QN_FOR_BITS(row, (change->moved | change->written) & change->used) {
        qn_life_end(heap, array->type, qn_block_in_store(change->ref) + row * array->size);
    }
}

// Takes the entities or links that leave a block out of the indexes that lead to it.
static void unindex_rows(qn_store *store, const qn_block_change *change) {
    const qn_rowset *rowset = change->ref.array->rowset;
    uint32_t first = change->ref.index * QN_BLOCK;
    if (rowset->kind == QN_ROWSET_RECORDS) {
        // A handle can come back to life, so its generation no longer tells one stay from another.
        QN_FOR_BITS(row, change->moved) {
            store->slots.incarnations.items[first + row]++;
        }
    } else if (rowset->kind == QN_ROWSET_SPARSE) {
        const qn_sparse_ *set = &rowset->info->sparse->set;
        QN_FOR_BITS(row, change->moved & change->used) {
            set->rows.items[qn_entity_slot(set->entities[first + row])] = 0;
        }
    } else if (rowset->kind == QN_ROWSET_LINKS && rowset->info->about.is.many) {
        qn_links *links = rowset->info->links;
        QN_FOR_BITS(row, change->moved & change->used) {
            qn_map_remove(&links->pairs, qn_link_pair(qn_link_at(links, first + (uint32_t)row)));
        }
    }
}

static void vacate(qn_store *store, const qn_block_change *change) {
    if (change->ref.array->column != NULL) {
        end_values(&store->heap, change);
    } else {
        unindex_rows(store, change);
    }
}

static void index_row(qn_store *store, const qn_info *info, uint32_t row) {
    if (info->sparse != NULL) {
        uint32_t slot = qn_entity_slot(info->sparse->set.entities[row]);
        info->sparse->set.rows.items[slot] = row + 1;
        store->slots.members.items[slot] |= info->member_bit;
        return;
    }
    const qn_link *link = qn_link_at(info->links, row);
    store->slots.members.items[qn_entity_slot(link->source)] |= info->member_bit;
    store->slots.members.items[qn_entity_slot(link->target)] |= info->member_bit;
    if (info->about.is.many) {
        qn_map_put(&info->links->pairs, qn_link_pair(link), row);
    }
}

// The ends stay as many as they have become, and the marks that were copied with them are stale.
static void fill_ends(const qn_block_change *change) {
    QN_FOR_BITS(row, change->used) {
        qn_ends *ends = (qn_ends *)qn_block_in_store(change->ref) + row;
        *ends = (qn_ends){0};
        if (qn_has_bit(qn_wanted_rows(change), row)) {
            *ends = ((const qn_ends *)change->block->data)[row];
            ends->mark = 0;
        }
    }
}

static void stamp_rows(const qn_block_change *change, uint32_t tick) {
    qn_track *const *tracks = change->ref.array->column->tracks;
    uint32_t first = change->ref.index * QN_BLOCK;
    if (change->stamps != NULL) {
        for (int kind = 0; kind < QN_COLUMN_TRACKS; kind++) {
            if (tracks[kind] == NULL) {
                continue;
            }
            QN_FOR_BITS(row, change->moved & qn_wanted_rows(change)) {
                qn_track_put(tracks[kind], first + (uint32_t)row, change->stamps[row][kind]);
            }
        }
    }
    if (change->written != 0) {
        qn_track_mark_rows(tracks[QN_TRACK_CHANGED], first, change->written, tick);
    }
}

static void fill(const qn_rewind_plan *plan, const qn_block_change *change) {
    const qn_mirror_array *array = change->ref.array;
    const qn_rowset *rowset = array->rowset;
    if (rowset->kind == QN_ROWSET_ENDS) {
        fill_ends(change);
        return;
    }
    if (change->block != NULL && !qn_mirror_array_owns(array)) {
        // Rows that have not changed get the same bytes again, which is quicker than picking rows.
        memcpy(qn_block_in_store(change->ref), change->block->data,
               (size_t)change->block->rows * array->size);
    } else if (change->values != NULL) {
        QN_FOR_BITS(row, qn_replaced_rows(change)) {
            size_t offset = (size_t)row * array->size;
            qn_life_move(array->type, qn_block_in_store(change->ref) + offset,
                         change->values + offset);
        }
    }
    if (array->column != NULL && rowset->kind != QN_ROWSET_LINKS) {
        stamp_rows(change, plan->tick);
    } else if (array->column == NULL && rowset->info != NULL) {
        QN_FOR_BITS(row, change->moved & qn_wanted_rows(change)) {
            index_row(plan->store, rowset->info, change->ref.index * QN_BLOCK + (uint32_t)row);
        }
    }
}

static void resize_rowset(qn_store *store, const qn_rowset *rowset, qn_rowset_state state) {
    assert(rowset->table == NULL || state.count <= rowset->table->capacity);
    if (rowset->kind == QN_ROWSET_TABLE && state.count > 0) {
        qn_table_list(store, rowset->table);
    } else if (rowset->kind == QN_ROWSET_TABLE) {
        store->tables.emptied += rowset->table->count > 0;
    } else if (rowset->kind == QN_ROWSET_LINKS) {
        rowset->info->links->free_link = state.free_link;
        rowset->info->links->count = state.link_count;
        rowset->info->links->version++;
        qn_trail_break(&rowset->info->links->trail);
    }
    if (rowset->kind != QN_ROWSET_ENDS) {
        *rowset->live_count = state.count;
    }
}

static void restore_counts(qn_store *store, const qn_mirror *mirror,
                           const qn_checkpoint *checkpoint) {
    store->index.moves += qn_checkpoint_rowset(checkpoint, 0).count < store->index.record_count;
    for (uint32_t i = 0; i < mirror->rowsets.count; i++) {
        resize_rowset(store, mirror->rowsets.items[i], qn_checkpoint_rowset(checkpoint, i));
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_entity entity = i < checkpoint->component_count ? checkpoint->resources[i] : 0;
        // A resource that keeps its entity may still have come back in another row.
        if (entity != 0 || store->infos.items[i]->resource != 0) {
            store->infos.items[i]->resource = entity;
            qn_places_update(store, store->infos.items[i]);
        }
    }
    store->slots.next = store->index.record_count;
    store->slots.first_free = checkpoint->free_slot;
    store->slots.alive = checkpoint->alive;
    store->version++;
    qn_trail_break(&store->tables.trail);
}

static void stamp_end(const qn_rewind_plan *plan, const qn_info *info, qn_track_kind kind,
                      qn_entity entity) {
    if (info->links->tracks[kind] != NULL && qn_store_record(plan->store, entity) != NULL) {
        qn_track_mark(info->links->tracks[kind], qn_entity_slot(entity), plan->tick);
    }
}

static void record_link(const qn_rewind_plan *plan, qn_log_kind kind, qn_rewind_event event) {
    if (kind == QN_LOG_LINK) {
        stamp_end(plan, event.info, QN_TRACK_ADDED, event.entity);
    }
    stamp_end(plan, event.info, QN_TRACK_CHANGED, event.entity);
    stamp_end(plan, event.info, QN_TRACK_SOURCES, event.target);
    qn_journal_note(plan->store, kind, event.info, event.entity, event.target);
}

// A mark on the target's ends keeps it from being told twice.
static void record_sources(const qn_rewind_plan *plan, qn_rewind_event event, uint64_t round) {
    qn_info *info = qn_store_info(plan->store, event.info->about.component);
    if (info->mark != round) {
        info->mark = round;
        qn_links_take_marks(info->links, 1);
    }
    qn_ends *ends = qn_ends_of(info->links, event.entity);
    if (ends->mark != info->links->marks) {
        ends->mark = info->links->marks;
        stamp_end(plan, info, QN_TRACK_SOURCES, event.entity);
        qn_journal_note(plan->store, QN_LOG_REORDER, info, event.entity, 0);
    }
}

// Writes an event into the stamps and the journal, where readers of changes find it like any other.
static void record_event(const qn_rewind_plan *plan, qn_rewind_event_kind kind,
                         qn_rewind_event event) {
    qn_store *store = plan->store;
    switch (kind) {
    case QN_REWIND_UNLINK:
        record_link(plan, QN_LOG_UNLINK, event);
        break;
    case QN_REWIND_LINK:
        record_link(plan, QN_LOG_LINK, event);
        break;
    case QN_REWIND_DESPAWN:
        qn_journal_note_life(store, QN_LOG_DESPAWN, event.entity);
        break;
    case QN_REWIND_SPAWN:
        qn_journal_note_life(store, QN_LOG_SPAWN, event.entity);
        break;
    case QN_REWIND_SOURCES:
        record_sources(plan, event, store->infos.marks);
        break;
    case QN_REWIND_TARGETS:
        stamp_end(plan, event.info, QN_TRACK_CHANGED, event.entity);
        break;
    default: {
        assert(kind == QN_REWIND_REMOVE);
        const qn_record_ *record = qn_store_record(store, event.entity);
        if (record == NULL || !qn_entity_has(event.info, event.entity, record)) {
            qn_journal_note(store, QN_LOG_REMOVE, event.info, event.entity, 0);
            if (record != NULL && event.info->off_tag_of != NULL) {
                qn_off_tag_stamp(store, event.info, event.entity, plan->tick);
            }
        }
    }
    }
}

// The tags that have come back are among those whose rows have.
static void stamp_switched_off(const qn_rewind_plan *plan, const qn_block_change *change) {
    const qn_info *tag = change->ref.array->rowset->info;
    if (tag == NULL || tag->off_tag_of == NULL || change->ref.array->column != NULL) {
        return;
    }
    QN_FOR_BITS(row, change->moved & qn_wanted_rows(change)) {
        qn_entity entity = tag->sparse->set.entities[change->ref.index * QN_BLOCK + row];
        qn_off_tag_stamp(plan->store, tag, entity, plan->tick);
    }
}

static void carry_out(qn_core *core, const qn_rewind_plan *plan) {
    qn_store *store = &core->store;
    // No block holds what is transient, so it is taken from the entities that go while they still
    // live.
    for (uint32_t i = 0; i < plan->events[QN_REWIND_DESPAWN].count; i++) {
        qn_despawn_transients(store, plan->events[QN_REWIND_DESPAWN].items[i].entity);
    }
    // All blocks are vacated before any is filled. An entity may move from one to another, and
    // leaving the old one must not undo its entry in the new.
    for (uint32_t i = 0; i < plan->change_count; i++) {
        vacate(store, &plan->changes[i]);
    }
    for (uint32_t i = 0; i < plan->change_count; i++) {
        fill(plan, &plan->changes[i]);
    }
    restore_counts(store, &core->timeline->mirror, plan->checkpoint);
    for (uint32_t i = 0; i < plan->change_count; i++) {
        stamp_switched_off(plan, &plan->changes[i]);
    }

    // Whether an event holds is judged by the restored state. The fresh mark is for record_sources.
    store->infos.marks += 2;
    for (int kind = 0; kind < QN_REWIND_KINDS; kind++) {
        for (uint32_t i = 0; i < plan->events[kind].count; i++) {
            record_event(plan, (qn_rewind_event_kind)kind, plan->events[kind].items[i]);
        }
    }
    qn_pending_replay(core, &plan->checkpoint->pending, plan->tick);
}

bool qn_rewind(qn_core *core, qn_checkpoint *checkpoint) {
    qn_store *store = &core->store;
    qn_mirror *mirror = &core->timeline->mirror;
    // Rows that only one of the checkpoint and the mirror has may have no older block to mark them.
    for (uint32_t i = 0; i < mirror->rowsets.count; i++) {
        qn_rowset *rowset = mirror->rowsets.items[i];
        qn_mirror_array_mark_between(rowset->arrays, qn_checkpoint_rowset(checkpoint, i).count,
                                     rowset->touched->rows);
    }
    // One tick is for what the restore changes, and one for each reader; see pending.h.
    qn_rewind_plan plan = {.store = store,
                           .checkpoint = checkpoint,
                           .tick = qn_ticks_take(store, checkpoint->pending.readers.count + 1)};
    bool planned = qn_mirror_list(mirror) && qn_rewind_plan_make(&plan, mirror);
    if (planned) {
        carry_out(core, &plan);
    }
    for (int kind = 0; kind < QN_REWIND_KINDS; kind++) {
        qn_heap_free(&store->heap, plan.events[kind].items);
    }
    qn_heap_free(&store->heap, plan.changes);
    qn_arena_free(&store->heap, &plan.arena);
    return planned;
}
