#include "storage/tracking/loans.h"

#include "storage/index/places.h"
#include "storage/links.h"
#include "type/digest.h"

// The room for so many loans is kept for the next ones, so that a steady program allocates nothing.
enum {
    KEPT_LOANS = 1024
};

static bool is_watched(const qn_info *info) {
    return info->watchers[QN_TRACK_CHANGED] > 0 && info->size > 0;
}

static void set_flag(qn_store *store, qn_info *info, bool lent_widely) {
    if (info->lent_widely != lent_widely) {
        info->lent_widely = lent_widely;
        qn_places_update(store, info);
    }
}

static void drop_stale_list(qn_store *store) {
    if (store->loans.listed_version != store->version) {
        store->loans.listed_version = store->version;
        store->loans.listed_count = 0;
    }
}

void qn_loans_lend(qn_store *store, qn_info *info, qn_entity entity, uint32_t tick) {
    qn_loans *loans = &store->loans;
    loans->any_lent = true;
    loans->own_tick_used |= tick != store->tick;
    if (info->lent_widely) {
        return;
    }
    drop_stale_list(store);
    for (uint32_t i = 0; i < loans->listed_count; i++) {
        if (loans->listed[i].entity == entity && loans->listed[i].info == info) {
            return;
        }
    }
    if (loans->listed_count < QN_LISTED_LOANS) {
        loans->listed[loans->listed_count++] = (qn_lent_value){.info = info, .entity = entity};
    } else {
        loans->any_flagged = true;
        set_flag(store, info, true);
    }
}

// The entity must have the component. The data of all its links count as one value, as in stamps.
static uint64_t digest_of(const qn_store *store, const qn_info *info, qn_entity entity) {
    const qn_type *type = info->about.type;
    if (info->links == NULL) {
        return qn_digest_value(0, type, qn_value_of(store, info, entity));
    }
    uint64_t digest = 0;
    QN_FOR_LINKS(link, info->links, entity, QN_TARGETS) {
        digest = qn_digest_value(digest, type, qn_column_at(&info->links->data, link));
    }
    return digest;
}

static bool is_held(const qn_store *store, const qn_info *info, qn_entity entity) {
    const qn_record_ *record = qn_store_record(store, entity);
    return record != NULL && qn_entity_has(info, entity, record);
}

static uint64_t key_of(const qn_info *info, qn_entity entity) {
    return qn_pair(info->position, qn_entity_slot(entity));
}

// Each read of changes looks at every loan, and most are of a few plain numbers that nobody has
// written since. Comparing two words tells so at a fraction of the cost of a digest.
static bool is_short(const qn_info *info) {
    return info->links == NULL && (info->about.type->traits & QN_TRAIT_OWNS) == 0 &&
           info->size >= sizeof(uint32_t) && info->size <= 2 * sizeof(uint64_t);
}

QN_INLINE void read_ends(const qn_lent_value *loan, uint64_t ends[2]) {
    const char *bytes = loan->value;
    if (loan->short_size >= sizeof(uint64_t)) {
        memcpy(&ends[0], bytes, sizeof(uint64_t));
        memcpy(&ends[1], bytes + loan->short_size - sizeof(uint64_t), sizeof(uint64_t));
        return;
    }
    uint32_t first;
    uint32_t last;
    memcpy(&first, bytes, sizeof first);
    memcpy(&last, bytes + loan->short_size - sizeof last, sizeof last);
    ends[0] = first;
    ends[1] = last;
}

// Only for a value that is still where it was noted.
QN_INLINE bool is_surely_unwritten(const qn_lent_value *loan) {
    if (loan->short_size == 0) {
        return false;
    }
    uint64_t ends[2];
    read_ends(loan, ends);
    return ends[0] == loan->ends[0] && ends[1] == loan->ends[1];
}

// A value that is on loan already keeps its digest, as it may have been written since.
static void note(qn_store *store, const qn_info *info, qn_entity entity) {
    qn_loans *loans = &store->loans;
    uint64_t key = key_of(info, entity);
    if (loans->lost_track || !is_held(store, info, entity) ||
        qn_map_get(&loans->by_value, key) != QN_NO_INDEX) {
        return;
    }
    size_t needed = (size_t)loans->noted.count + 1;
    if (!qn_reserve(&store->heap, &loans->noted, needed) ||
        !qn_map_reserve(&store->heap, &loans->by_value, needed)) {
        loans->lost_track = true;
        return;
    }
    qn_map_put(&loans->by_value, key, loans->noted.count);
    store->infos.items[info->position]->noted_round = loans->round + 1;
    const void *value = info->links == NULL ? qn_value_of(store, info, entity) : NULL;
    qn_lent_value *loan = &loans->noted.items[loans->noted.count++];
    *loan = (qn_lent_value){
        .info = info, .entity = entity, .value = value, .digest = digest_of(store, info, entity)};
    if (value != NULL && is_short(info)) {
        loan->short_size = (uint32_t)info->size;
        read_ends(loan, loan->ends);
    }
}

// Without `entities`, the rows are slots.
static void note_rows(qn_store *store, const qn_info *info, const qn_track *track,
                      const qn_entity *entities, uint32_t count, uint32_t since) {
    QN_FOR_NEWER_ROWS(row, track, count, since) {
        if (entities != NULL) {
            note(store, info, entities[row]);
        } else if (row < store->index.record_count) {
            note(store, info, qn_entity_make(row, store->index.records[row].generation));
        }
    }
}

static void note_stamped(qn_store *store, const qn_info *info, uint32_t since) {
    const qn_links *links = info->links;
    const qn_sparse *sparse = info->sparse;
    if (links != NULL) {
        note_rows(store, info, links->tracks[QN_TRACK_CHANGED], NULL, links->ends.capacity, since);
    } else if (sparse != NULL) {
        note_rows(store, info, sparse->column.tracks[QN_TRACK_CHANGED], sparse->set.entities,
                  sparse->set.count, since);
    }
    for (const qn_column *column = info->first_column; column != NULL; column = column->next) {
        const qn_table *table = store->tables.items[column->table];
        note_rows(store, info, column->tracks[QN_TRACK_CHANGED], table->entities, table->count,
                  since);
    }
}

// Pointers to what nobody watches stay listed, for a watcher that comes while they last.
static void note_listed(qn_store *store) {
    qn_loans *loans = &store->loans;
    drop_stale_list(store);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < loans->listed_count; i++) {
        if (is_watched(loans->listed[i].info)) {
            note(store, loans->listed[i].info, loans->listed[i].entity);
        } else {
            loans->listed[kept++] = loans->listed[i];
        }
    }
    loans->listed_count = kept;
}

// Likewise a component stays flagged until it is watched. Its first watcher stamps every row.
static void note_unlisted(qn_store *store) {
    qn_loans *loans = &store->loans;
    bool in_run = qn_loans_run_is_open(store);
    // A loop may stamp with a tick of its own, which is the one before the store's.
    uint32_t ticks = in_run || loans->own_tick_used ? 2 : 1;
    uint32_t since = store->tick - QN_MIN(ticks, store->tick);
    loans->any_flagged = false;
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_info *info = store->infos.items[i];
        bool lent_to_run = in_run && info->lent_to_run >= loans->first_run;
        if (is_watched(info) && (lent_to_run || info->lent_widely)) {
            note_stamped(store, info, since);
            set_flag(store, info, false);
        }
        loans->any_flagged |= info->lent_widely;
    }
}

void qn_loans_note_slowly(qn_store *store) {
    qn_loans *loans = &store->loans;
    if (loans->noted_version != store->version) {
        qn_loans_settle(store);
        loans->noted_version = store->version;
    }
    note_listed(store);
    if (loans->any_flagged || qn_loans_run_is_open(store)) {
        note_unlisted(store);
    }
    loans->any_lent = loans->any_flagged || loans->listed_count > 0;
    loans->own_tick_used = false;
}

static void stamp(const qn_store *store, const qn_info *info, qn_entity entity, uint32_t tick) {
    if (info->links != NULL) {
        qn_track_mark(info->links->tracks[QN_TRACK_CHANGED], qn_entity_slot(entity), tick);
        return;
    }
    qn_cell cell = qn_cell_of(info, entity, qn_record_of(store, entity));
    if (cell.column != NULL) {
        qn_column_mark(cell.column, cell.row, tick);
    }
}

// The last write may have come before a change of structure, which has moved the values. The
// stress build moves values without one.
static bool are_in_place(const qn_store *store) {
    return store->loans.noted_version == store->version && !QN_STRESS;
}

static void stamp_if_written(const qn_store *store, qn_lent_value *loan, uint32_t tick) {
    bool in_place = loan->value != NULL && are_in_place(store);
    uint64_t digest = loan->digest;
    if (in_place) {
        digest = qn_digest_value(0, loan->info->about.type, loan->value);
    } else if (is_held(store, loan->info, loan->entity)) {
        digest = digest_of(store, loan->info, loan->entity);
    }
    if (digest != loan->digest && is_watched(loan->info)) {
        loan->digest = digest;
        if (in_place && loan->short_size > 0) {
            read_ends(loan, loan->ends);
        }
        stamp(store, loan->info, loan->entity, tick);
    }
}

static void stamp_all_of(const qn_store *store, qn_entity entity, uint32_t tick) {
    for (uint32_t i = 0; i < store->infos.count; i++) {
        const qn_info *info = store->infos.items[i];
        if (is_watched(info) && is_held(store, info, entity)) {
            stamp(store, info, entity, tick);
        }
    }
}

static void free_noted(qn_store *store) {
    qn_loans *loans = &store->loans;
    qn_heap_free(&store->heap, loans->noted.items);
    qn_map_free(&store->heap, &loans->by_value);
    loans->noted.items = NULL;
    loans->noted.capacity = 0;
    loans->by_value = (qn_map){0};
}

static void drop_noted(qn_store *store) {
    qn_loans *loans = &store->loans;
    if (loans->noted.capacity > KEPT_LOANS) {
        free_noted(store);
    } else if (loans->noted.count > 0) {
        qn_map_clear(&loans->by_value);
    }
    loans->noted.count = 0;
    loans->round++;
    loans->lost_track = false;
}

void qn_loans_stamp_written(qn_store *store, uint32_t tick) {
    qn_loans *loans = &store->loans;
    bool in_place = are_in_place(store);
    for (uint32_t i = 0; i < loans->noted.count; i++) {
        qn_lent_value *loan = &loans->noted.items[i];
        if (!in_place || !is_surely_unwritten(loan)) {
            stamp_if_written(store, loan, tick);
        }
    }
    // Taking a tick cannot fail. Without memory, readers see too much rather than too little.
    if (loans->lost_track) {
        for (uint32_t slot = 0; slot < store->index.record_count; slot++) {
            stamp_all_of(store, qn_entity_make(slot, store->index.records[slot].generation), tick);
        }
    }
    // A change of structure has ended the pointers, so this was the last look at their values.
    if (loans->noted_version != store->version) {
        drop_noted(store);
    }
}

void qn_loans_settle_one(qn_store *store, const qn_info *info, qn_entity entity) {
    qn_loans *loans = &store->loans;
    uint32_t index = qn_map_get(&loans->by_value, key_of(info, entity));
    if (index != QN_NO_INDEX) {
        stamp_if_written(store, &loans->noted.items[index], store->tick);
    } else if (loans->lost_track) {
        stamp_all_of(store, entity, store->tick);
    }
}

void qn_loans_stamp_hooked(qn_store *store) {
    for (uint32_t i = 0; i < store->loans.noted.count; i++) {
        const qn_lent_value *loan = &store->loans.noted.items[i];
        if ((loan->info->about.type->traits & QN_TRAIT_HOOKS) != 0 && is_watched(loan->info) &&
            is_held(store, loan->info, loan->entity)) {
            stamp(store, loan->info, loan->entity, store->tick);
        }
    }
}

void qn_loans_forget(qn_store *store) {
    qn_loans *loans = &store->loans;
    drop_noted(store);
    if (loans->any_flagged) {
        for (uint32_t i = 0; i < store->infos.count; i++) {
            set_flag(store, store->infos.items[i], false);
        }
    }
    loans->listed_count = 0;
    loans->any_flagged = false;
    loans->any_lent = false;
    loans->own_tick_used = false;
}

void qn_loans_free(qn_store *store) {
    qn_loans_forget(store);
    free_noted(store);
}
