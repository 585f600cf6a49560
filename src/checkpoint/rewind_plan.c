// Working out, from the blocks that differ, what a restore does to each entity.
#include "checkpoint/rewind.h"
#include "type/life.h"
#include "world/transaction/despawn.h"

static const qn_block *block_wanted(const qn_strip *strip, uint32_t index, uint64_t update) {
    const qn_shelf *shelf = &strip->shelves.items[index];
    return shelf->wanted != NULL                                ? shelf->wanted
           : shelf->kept != NULL && shelf->kept->born <= update ? shelf->kept
                                                                : NULL;
}

static bool is_same_owner(qn_sheet_kind kind, const char *live, const char *kept, size_t row) {
    if (kind == QN_SHEET_RECORDS) {
        const qn_record_ *a = (const qn_record_ *)live + row;
        const qn_record_ *b = (const qn_record_ *)kept + row;
        return a->generation == b->generation && (a->table == 0) == (b->table == 0);
    }
    if (kind == QN_SHEET_LINKS) {
        const qn_link *a = (const qn_link *)live + row;
        const qn_link *b = (const qn_link *)kept + row;
        return a->source == b->source && a->target == b->target;
    }
    return ((const qn_entity *)live)[row] == ((const qn_entity *)kept)[row];
}

static uint64_t find_moved(const qn_job *job) {
    qn_sheet *sheet = job->spot.strip->sheet;
    if (sheet->kind == QN_SHEET_ENDS || !qn_strip_is_dirty(sheet->strips, job->spot.index)) {
        return 0;
    }
    uint64_t moved = job->used ^ qn_job_wanted(job);
    QN_FOR_BITS(row, job->used & qn_job_wanted(job)) {
        const char *live = qn_spot_live((qn_spot){sheet->strips, job->spot.index});
        moved |= (uint64_t)!is_same_owner(sheet->kind, live, job->whose->data, (size_t)row) << row;
    }
    return moved;
}

static bool tell(qn_rewind_plan *plan, qn_rewound_kind kind, const qn_info *info, qn_entity entity,
                 qn_entity target) {
    return qn_push(&plan->store->heap, &plan->events[kind], ((qn_rewound){info, entity, target}));
}

static bool tell_removals(qn_rewind_plan *plan, qn_entity entity, uint32_t number) {
    const qn_table *table = plan->store->tables.items[number];
    bool told = true;
    for (uint32_t i = 0; told && (table->flags & QN_FLAG_LOGGED) != 0 && i < table->column_count;
         i++) {
        told = tell(plan, QN_REWOUND_REMOVE, table->columns[i].info, entity, 0);
    }
    return told;
}

static bool plan_records(qn_rewind_plan *plan, const qn_job *job) {
    const qn_record_ none = {0};
    bool told = true;
    QN_FOR_BITS(row, job->used | qn_job_wanted(job)) {
        uint32_t slot = job->spot.index * QN_BLOCK + (uint32_t)row;
        qn_record_ live = qn_has_bit(job->used, row) ? plan->store->index.records[slot] : none;
        qn_record_ kept = qn_has_bit(qn_job_wanted(job), row)
                              ? ((const qn_record_ *)job->block->data)[row]
                              : none;
        bool moved = qn_has_bit(job->moved, row);
        qn_entity entity = qn_entity_make(slot, live.generation);
        if (live.table != QN_TABLE_DEAD && (moved || live.table != kept.table)) {
            told = told && tell_removals(plan, entity, live.table) &&
                   (!moved || tell(plan, QN_REWOUND_DESPAWN, NULL, entity, 0));
        }
        if (kept.table != QN_TABLE_DEAD && moved) {
            told = told &&
                   tell(plan, QN_REWOUND_SPAWN, NULL, qn_entity_make(slot, kept.generation), 0);
        }
    }
    return told;
}

static bool plan_members(qn_rewind_plan *plan, const qn_job *job) {
    const qn_info *info = job->spot.strip->sheet->info;
    bool told = true;
    QN_FOR_BITS(row, info->loggers > 0 ? job->moved & job->used : 0) {
        told = told && tell(plan, QN_REWOUND_REMOVE, info,
                            ((const qn_entity *)qn_spot_live(job->spot))[row], 0);
    }
    return told;
}

static bool has_same_neighbours(const qn_link *a, const qn_link *b, qn_side side) {
    return a->next[side] == b->next[side] && a->previous[side] == b->previous[side];
}

static bool plan_links(qn_rewind_plan *plan, const qn_job *job) {
    const qn_info *info = job->spot.strip->sheet->info;
    const qn_link *live = (const qn_link *)qn_spot_live(job->spot);
    bool told = true;
    QN_FOR_BITS(row, job->moved & job->used) {
        told = told && tell(plan, QN_REWOUND_UNLINK, info, live[row].source, live[row].target);
    }
    QN_FOR_BITS(row, qn_job_wanted(job)) {
        const qn_link *kept = (const qn_link *)job->block->data + row;
        bool moved = qn_has_bit(job->moved, row);
        told = told && (!moved || tell(plan, QN_REWOUND_LINK, info, kept->source, kept->target));
        if (moved || !has_same_neighbours(kept, &live[row], QN_SOURCES)) {
            told = told && tell(plan, QN_REWOUND_SOURCES, info, kept->target, 0);
        }
        if (!moved && !has_same_neighbours(kept, &live[row], QN_TARGETS)) {
            told = told && tell(plan, QN_REWOUND_TARGETS, info, kept->source, 0);
        }
    }
    return told;
}

static bool plan_link_data(qn_rewind_plan *plan, qn_job *job) {
    const qn_info *info = job->spot.strip->sheet->info;
    bool told = true;
    QN_FOR_BITS(row, info->size > 0 ? job->used & ~job->moved : 0) {
        qn_entity source =
            qn_link_at(info->links, job->spot.index * QN_BLOCK + (uint32_t)row)->source;
        if (qn_track_get(info->links->tracks[QN_TRACK_CHANGED], qn_entity_slot(source)) >
            plan->checkpoint->tick) {
            job->written |= UINT64_C(1) << row;
            told = told && tell(plan, QN_REWOUND_TARGETS, info, source, 0);
        }
    }
    return told;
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

static bool plan_column(qn_rewind_plan *plan, qn_job *job) {
    const qn_column *column = job->spot.strip->column;
    uint64_t staying = job->used & ~job->moved;
    if (column->size > 0 && staying != 0) {
        job->written =
            qn_track_newer_rows(column->tracks[QN_TRACK_CHANGED], job->spot.index * QN_BLOCK,
                                staying, plan->checkpoint->tick);
    }
    uint64_t coming = job->moved & qn_job_wanted(job);
    if (coming == 0 || (column->info->flags & QN_FLAG_WATCHED) == 0) {
        return true;
    }
    job->stamps = qn_arena_take(&plan->store->heap, &plan->arena, QN_BLOCK * sizeof *job->stamps,
                                sizeof(uint32_t));
    QN_FOR_BITS(row, job->stamps != NULL ? coming : 0) {
        carry_stamps(plan, column->info, ((const qn_entity *)job->whose->data)[row],
                     job->stamps[row]);
    }
    return job->stamps != NULL;
}

// Frees the copies of the rows that `care` picks.
static void drop_values(const qn_heap *heap, qn_job *job, uint64_t care) {
    QN_FOR_BITS(row, job->values != NULL ? (job->moved | job->written) & care : 0) {
        qn_life_end(heap, job->spot.strip->type, job->values + row * job->spot.strip->size);
    }
    job->values = NULL;
}

static bool copy_values(qn_rewind_plan *plan, qn_job *job) {
    const qn_heap *heap = &plan->store->heap;
    const qn_type *type = job->spot.strip->type;
    uint64_t rows = (job->moved | job->written) & qn_job_wanted(job);
    if (!qn_strip_owns(job->spot.strip) || rows == 0) {
        return true;
    }
    job->values = qn_arena_take(heap, &plan->arena, job->block->rows * type->size, type->align);
    QN_FOR_BITS(row, job->values != NULL ? rows : 0) {
        size_t offset = (size_t)row * type->size;
        if (qn_life_copy(heap, type, job->values + offset, job->block->data + offset,
                         QN_BIRTH_KEEP) != QN_OK) {
            drop_values(heap, job, rows & ((UINT64_C(1) << row) - 1));
            return false;
        }
    }
    return job->values != NULL;
}

static bool plan_job(qn_rewind_plan *plan, qn_job *job, qn_spot spot) {
    const qn_sheet *sheet = spot.strip->sheet;
    uint64_t update = plan->checkpoint->update;
    *job = (qn_job){.spot = spot,
                    .block = block_wanted(spot.strip, spot.index, update),
                    .whose = block_wanted(sheet->strips, spot.index, update),
                    .used = qn_sheet_used(sheet, spot.index)};
    job->moved = find_moved(job);
    if (spot.strip->column != NULL) {
        return (sheet->kind == QN_SHEET_LINKS ? plan_link_data(plan, job)
                                              : plan_column(plan, job)) &&
               copy_values(plan, job);
    }
    return sheet->kind == QN_SHEET_RECORDS  ? plan_records(plan, job)
           : sheet->kind == QN_SHEET_SPARSE ? plan_members(plan, job)
           : sheet->kind == QN_SHEET_LINKS  ? plan_links(plan, job)
                                            : true;
}

static bool claim_entries(qn_rewind_plan *plan) {
    qn_store *store = plan->store;
    size_t entries = 0;
    for (int kind = 0; store->journal.readers.count > 0 && kind < QN_REWOUND_TARGETS; kind++) {
        entries += plan->events[kind].count;
    }
    for (uint32_t i = 0; entries > 0 && i < plan->events[QN_REWOUND_DESPAWN].count; i++) {
        entries += qn_despawn_entries(store, plan->events[QN_REWOUND_DESPAWN].items[i].entity);
    }
    qn_store_begin_claims(store);
    return qn_journal_claim(store, entries);
}

bool qn_rewind_plan_make(qn_rewind_plan *plan, const qn_mirror *mirror) {
    qn_store *store = plan->store;
    plan->jobs = qn_heap_resize(&store->heap, NULL, mirror->spots.count, sizeof(qn_job));
    if (plan->jobs == NULL) {
        return false;
    }
    bool made = true;
    for (; made && plan->job_count < mirror->spots.count; plan->job_count++) {
        made = plan_job(plan, &plan->jobs[plan->job_count], mirror->spots.items[plan->job_count]);
    }
    // The first spots are the records', if any of those differ.
    bool renews =
        mirror->spots.count > 0 && mirror->spots.items[0].strip->sheet->kind == QN_SHEET_RECORDS;
    made = made && claim_entries(plan) &&
           (!renews ||
            qn_reserve_zeroed(&store->heap, &store->slots.incarnations, store->slots.capacity));
    for (uint32_t i = 0; !made && i < plan->job_count; i++) {
        drop_values(&store->heap, &plan->jobs[i], qn_job_wanted(&plan->jobs[i]));
    }
    return made;
}
