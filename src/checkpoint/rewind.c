// Carrying out a restore. No array ever shrinks, so there is room for all that a checkpoint holds.
#include "checkpoint/rewind.h"

#include "storage/tracking/watch.h"
#include "type/life.h"
#include "world/transaction/despawn.h"

// Takes the entities or links that leave a block out of the indexes that lead to it.
static void vacate(qn_store *store, const qn_job *job) {
    const qn_strip *strip = job->spot.strip;
    const qn_sheet *sheet = strip->sheet;
    if (strip->column != NULL) {
        QN_FOR_BITS(row, qn_strip_owns(strip) ? (job->moved | job->written) & job->used : 0) {
            qn_life_end(&store->heap, strip->type, qn_spot_live(job->spot) + row * strip->size);
        }
        return;
    }
    QN_FOR_BITS(bit, sheet->kind == QN_SHEET_RECORDS ? job->moved : job->moved & job->used) {
        uint32_t row = job->spot.index * QN_BLOCK + (uint32_t)bit;
        if (sheet->kind == QN_SHEET_RECORDS) {
            store->slots.incarnations.items[row]++;
        } else if (sheet->kind == QN_SHEET_SPARSE) {
            const qn_sparse_ *set = &sheet->info->sparse->set;
            set->rows.items[qn_entity_slot(set->entities[row])] = 0;
        } else if (sheet->kind == QN_SHEET_LINKS && sheet->info->about.is.many) {
            qn_links *links = sheet->info->links;
            qn_map_remove(&links->pairs, qn_link_pair(qn_link_at(links, row)));
        }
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
static void fill_ends(const qn_job *job) {
    QN_FOR_BITS(row, job->used) {
        qn_ends *ends = (qn_ends *)qn_spot_live(job->spot) + row;
        *ends = qn_has_bit(qn_job_wanted(job), row) ? ((const qn_ends *)job->block->data)[row]
                                                    : (qn_ends){0};
        ends->mark = 0;
    }
}

static void stamp_rows(const qn_job *job, uint32_t tick) {
    qn_track *const *tracks = job->spot.strip->column->tracks;
    uint32_t first = job->spot.index * QN_BLOCK;
    for (int kind = 0; job->stamps != NULL && kind < QN_COLUMN_TRACKS; kind++) {
        QN_FOR_BITS(row, tracks[kind] != NULL ? job->moved & qn_job_wanted(job) : 0) {
            qn_track_put(tracks[kind], first + (uint32_t)row, job->stamps[row][kind]);
        }
    }
    if (job->written != 0) {
        qn_track_mark_rows(tracks[QN_TRACK_CHANGED], first, job->written, tick);
    }
}

static void fill(const qn_rewind_plan *plan, const qn_job *job) {
    const qn_strip *strip = job->spot.strip;
    const qn_sheet *sheet = strip->sheet;
    if (sheet->kind == QN_SHEET_ENDS) {
        fill_ends(job);
        return;
    }
    if (job->block != NULL && !qn_strip_owns(strip)) {
        memcpy(qn_spot_live(job->spot), job->block->data, (size_t)job->block->rows * strip->size);
    }
    QN_FOR_BITS(row, job->values != NULL ? (job->moved | job->written) & qn_job_wanted(job) : 0) {
        size_t offset = (size_t)row * strip->size;
        qn_life_move(strip->type, qn_spot_live(job->spot) + offset, job->values + offset);
    }
    if (strip->column != NULL && sheet->kind != QN_SHEET_LINKS) {
        stamp_rows(job, plan->tick);
    } else if (strip->column == NULL && sheet->info != NULL) {
        QN_FOR_BITS(row, job->moved & qn_job_wanted(job)) {
            index_row(plan->store, sheet->info, job->spot.index * QN_BLOCK + (uint32_t)row);
        }
    }
}

static qn_sheet_state state_of(const qn_checkpoint *checkpoint, uint32_t sheet) {
    return sheet < checkpoint->sheet_count ? checkpoint->sheets[sheet] : (qn_sheet_state){0};
}

static void resize_sheet(qn_store *store, const qn_sheet *sheet, qn_sheet_state state) {
    if (sheet->kind == QN_SHEET_TABLE && state.count > 0) {
        qn_table_list(store, sheet->table);
    } else if (sheet->kind == QN_SHEET_TABLE) {
        store->tables.emptied += sheet->table->count > 0;
    } else if (sheet->kind == QN_SHEET_LINKS) {
        sheet->info->links->free_link = state.free_link;
        sheet->info->links->count = state.link_count;
        sheet->info->links->version++;
    }
    if (sheet->kind != QN_SHEET_ENDS) {
        *sheet->live_count = state.count;
    }
}

static void restore_counts(qn_store *store, const qn_mirror *mirror,
                           const qn_checkpoint *checkpoint) {
    store->index.moves += state_of(checkpoint, 0).count < store->index.record_count;
    for (uint32_t i = 0; i < mirror->sheets.count; i++) {
        resize_sheet(store, mirror->sheets.items[i], state_of(checkpoint, i));
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_entity entity = i < checkpoint->component_count ? checkpoint->resources[i] : 0;
        if (store->infos.items[i]->resource != entity) {
            store->infos.items[i]->resource = entity;
            qn_places_update(store, store->infos.items[i]);
        }
    }
    store->slots.next = store->index.record_count;
    store->slots.first_free = checkpoint->free_slot;
    store->slots.alive = checkpoint->alive;
    store->version++;
}

static void stamp_end(const qn_rewind_plan *plan, const qn_info *info, qn_track_kind kind,
                      qn_entity entity) {
    if (info->links->tracks[kind] != NULL && qn_store_record(plan->store, entity) != NULL) {
        qn_track_mark(info->links->tracks[kind], qn_entity_slot(entity), plan->tick);
    }
}

static void tell_link(const qn_rewind_plan *plan, qn_log_kind kind, qn_rewound event) {
    if (kind == QN_LOG_LINK) {
        stamp_end(plan, event.info, QN_TRACK_ADDED, event.entity);
    }
    stamp_end(plan, event.info, QN_TRACK_CHANGED, event.entity);
    stamp_end(plan, event.info, QN_TRACK_SOURCES, event.target);
    qn_journal_note(plan->store, kind, event.info, event.entity, event.target);
}

// A mark on the target's ends keeps it from being told twice.
static void tell_sources(const qn_rewind_plan *plan, qn_rewound event, uint64_t round) {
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

static void tell(const qn_rewind_plan *plan, qn_rewound_kind kind, qn_rewound event) {
    qn_store *store = plan->store;
    const qn_record_ *record = qn_store_record(store, event.entity);
    if (kind == QN_REWOUND_UNLINK || kind == QN_REWOUND_LINK) {
        tell_link(plan, kind == QN_REWOUND_LINK ? QN_LOG_LINK : QN_LOG_UNLINK, event);
    } else if (kind == QN_REWOUND_DESPAWN || kind == QN_REWOUND_SPAWN) {
        qn_journal_note_life(store, kind == QN_REWOUND_SPAWN ? QN_LOG_SPAWN : QN_LOG_DESPAWN,
                             event.entity);
    } else if (kind == QN_REWOUND_SOURCES) {
        tell_sources(plan, event, store->infos.marks);
    } else if (kind == QN_REWOUND_TARGETS) {
        stamp_end(plan, event.info, QN_TRACK_CHANGED, event.entity);
    } else if (record == NULL || !qn_entity_has(event.info, event.entity, record)) {
        qn_journal_note(store, QN_LOG_REMOVE, event.info, event.entity, 0);
    }
}

static void carry_out(qn_core *core, const qn_rewind_plan *plan) {
    qn_store *store = &core->store;
    for (uint32_t i = 0; i < plan->events[QN_REWOUND_DESPAWN].count; i++) {
        qn_despawn_transients(store, plan->events[QN_REWOUND_DESPAWN].items[i].entity);
    }
    for (uint32_t i = 0; i < plan->job_count; i++) {
        vacate(store, &plan->jobs[i]);
    }
    for (uint32_t i = 0; i < plan->job_count; i++) {
        fill(plan, &plan->jobs[i]);
    }
    restore_counts(store, &core->history->mirror, plan->checkpoint);
    store->infos.marks += 2;
    for (int kind = 0; kind < QN_REWOUND_KINDS; kind++) {
        for (uint32_t i = 0; i < plan->events[kind].count; i++) {
            tell(plan, (qn_rewound_kind)kind, plan->events[kind].items[i]);
        }
    }
    qn_pending_replay(core, &plan->checkpoint->pending, plan->tick);
}

bool qn_rewind(qn_core *core, qn_checkpoint *checkpoint) {
    qn_store *store = &core->store;
    qn_mirror *mirror = &core->history->mirror;
    for (uint32_t i = 0; i < mirror->sheets.count; i++) {
        qn_sheet *sheet = mirror->sheets.items[i];
        qn_strip_mark_between(sheet->strips, state_of(checkpoint, i).count, sheet->touched->rows);
    }
    qn_rewind_plan plan = {.store = store,
                           .checkpoint = checkpoint,
                           .tick = qn_ticks_take(store, checkpoint->pending.readers.count + 1)};
    bool planned = qn_mirror_list(mirror) && qn_rewind_plan_make(&plan, mirror);
    if (planned) {
        carry_out(core, &plan);
    }
    for (int kind = 0; kind < QN_REWOUND_KINDS; kind++) {
        qn_heap_free(&store->heap, plan.events[kind].items);
    }
    qn_heap_free(&store->heap, plan.jobs);
    qn_arena_free(&store->heap, &plan.arena);
    return planned;
}
