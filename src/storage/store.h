// Everything that a world stores, without the rules for changing it.
//
// Throughout this folder a function that returns bool reserves memory, and one that returns nothing
// relies on that and cannot fail. A caller reserves all that it needs and only then changes things.
#ifndef QUOIN_STORAGE_STORE_H
#define QUOIN_STORAGE_STORE_H

#include "base/map.h"
#include "storage/info.h"
#include "storage/tracking/touched.h"

#include <quoin/log.h>

typedef struct qn_table qn_table;
typedef struct qn_store qn_store;

// The top bit of a member word is left to whoever walks over entities.
#define QN_MEMBER_BITS 31
#define QN_MEMBER_MARK (1U << QN_MEMBER_BITS)

typedef struct qn_journal_reader {
    uint64_t position; // counts all entries that there ever were
    // Called when it is far behind. It must move to the end, or return false for lack of memory.
    bool (*catch_up)(struct qn_journal_reader *reader);
} qn_journal_reader;

typedef struct qn_journal {
    QN_VECTOR(qn_log_entry) entries;
    uint64_t first; // how many entries have been dropped from the front
    QN_VECTOR(qn_journal_reader *) readers;
    qn_claim claim;
    uint32_t spawn_loggers;
    uint32_t despawn_loggers;
    uint64_t step_start;   // the position at which the running step began
    uint64_t busiest_step; // the most entries that a finished step has made
} qn_journal;

typedef struct qn_lent_value {
    const qn_info *info;
    qn_entity entity;
    // Once it has been noted:
    const void *value; // null for links
    uint64_t digest;
    uint64_t ends[2];    // of a short value, its first and last bytes, which cover it
    uint32_t short_size; // zero unless it is one
} qn_lent_value;

#define QN_LISTED_LOANS 32

// See loans.h. Each version is the store's, and what goes with it is void under any other.
typedef struct qn_loans {
    bool any_lent;      // something is listed or flagged
    bool any_flagged;   // some component is `lent_widely`
    bool own_tick_used; // a value was lent under a loop's own tick
    bool lost_track;    // there was no memory to note a loan, so any value may be on one
    uint32_t open_runs;
    uint64_t runs_version;
    QN_VECTOR(qn_lent_value) noted;
    qn_map by_value; // from a component's position and a slot, into `noted`
    uint64_t noted_version;
    uint64_t listed_version;
    uint32_t listed_count;
    qn_lent_value listed[QN_LISTED_LOANS];
} qn_loans;

struct qn_store {
    qn_info **by_id; // open-addressed; a free place holds a component whose id is zero
    uint32_t by_id_mask;
    uint32_t record_capacity;
    uint32_t next_slot; // the first never handed out; the records may end before it
    uint32_t free_slot; // the free list runs through the records' rows
    uint32_t tick;      // what a change made now is stamped with; newer than every reader's
    uint64_t version;   // rises whenever rows or links come, go or move in memory
    uint64_t call;      // numbers the call that is reserving
    size_t alive;
    uint64_t row_moves;
    qn_touched touched; // of the records, but for what follows from the tables' rows

    QN_VECTOR(qn_table *) tables;
    qn_map by_hash; // to the first of a chain of tables

    // The tables that have rows, and some that had. The first `listed_sorted` are in order.
    QN_VECTOR(qn_table *) listed;
    QN_VECTOR(qn_table *) sort_scratch;
    uint32_t listed_sorted;
    uint32_t emptied; // times since the list was last swept
    uint64_t listing; // rises when the sorted list changes

    QN_VECTOR(qn_info *) infos;     // in the order registered
    QN_VECTOR(qn_info *) outsiders; // the sparse components and the relations
    qn_info *forgotten;
    uint32_t serials;
    uint64_t revision; // of the components and their types
    uint64_t marks;

    // By slot, the member bits of the outsiders that the entity may be in. It spares a despawn a
    // look into each of them. Bits are shared, and are cleared only by the despawn.
    QN_VECTOR(uint32_t) members;

    QN_VECTOR(uint32_t) abandoned; // slots whose spawns failed before they had a record

    QN_VECTOR(uint32_t) incarnations; // by slot; empty until the first restore
    // See world/change/origin.h. A restore takes none of these back.
    uint64_t replacements;
    uint64_t setbacks;
    uint64_t receipts;
    uint32_t receivers;

    QN_VECTOR(uint32_t *) ticks; // every tick that is kept outside the stamps
    uint32_t era;                // how often ticks have been renumbered
    uint64_t watching;           // rises when a component begins or ceases to be watched

    uint64_t stress_debt; // see stress.c

    qn_journal journal;
    qn_heap heap;
    bool (*table_added)(qn_store *store, const qn_table *table); // false fails its creation
    void (*tables_renumbered)(qn_store *store);

    qn_notes_ notes;
    qn_index_ index;
    qn_info *placed[QN_PLACES_]; // by place: its component, or null

    // See directory.h.
    uint32_t directory_size;   // how many tables every directory has room for
    uint32_t free_directories; // how many were granted without being earned
    char **no_arrays;          // as many nulls, which send inlined calls to the library

    qn_loans loans;
};

// An index in which nothing is ever found.
extern const qn_index_ qn_empty_index;

// After a failure, qn_store_free is still to be called. By then every value must have been ended.
bool qn_store_init(qn_store *store, qn_heap heap);
void qn_store_free(qn_store *store);

// Starts a round of reservations, voiding the claims of the one before.
QN_INLINE void qn_store_begin_claims(qn_store *store) {
    store->call++;
}

// Adds to what the current round has claimed, and returns the sum.
QN_INLINE size_t qn_claim_add(const qn_store *store, qn_claim *claim, size_t count) {
    claim->count = (claim->call == store->call ? claim->count : 0) + count;
    claim->call = store->call;
    return claim->count;
}

// The place in `by_id` that holds the id, or the free one where it would go.
QN_INLINE qn_info **qn_store_place_of(const qn_store *store, uint64_t id) {
    uint32_t place = (uint32_t)(id ^ id >> 32) & store->by_id_mask;
    while (QN_UNLIKELY(store->by_id[place]->id != id) && store->by_id[place]->id != 0) {
        place = (place + 1) & store->by_id_mask;
    }
    return &store->by_id[place];
}

// For a component that is not registered, one whose id is zero and which has every flag.
QN_INLINE qn_info *qn_store_info_or_none(const qn_store *store, qn_component component) {
    qn_info *info = store->by_id[(uint32_t)(component.id ^ component.id >> 32) & store->by_id_mask];
    return QN_LIKELY(info->id == component.id) ? info : *qn_store_place_of(store, component.id);
}

// Null if the component is not registered.
QN_INLINE qn_info *qn_store_info(const qn_store *store, qn_component component) {
    qn_info *info = qn_store_info_or_none(store, component);
    return info->id == 0 ? NULL : info;
}

// Adds a component, which takes over its built type on success.
qn_info *qn_store_add_info(qn_store *store, const qn_type *type, qn_component_options is);

// Takes back the newest component, which no entity may ever have had.
void qn_store_forget_info(qn_store *store);

// Frees the components that were taken back, once their tables are gone.
void qn_store_free_forgotten(qn_store *store);

// Brings the flags of a component, and of its tables, in line with its type and its counts.
void qn_store_refresh_info(qn_store *store, qn_info *info);

// Calls `visit` for each column of a component, until it returns false.
struct qn_column;
struct qn_rows_in_use;
bool qn_store_each_column(const qn_info *info, const qn_store *store,
                          bool (*visit)(struct qn_column *column, const struct qn_rows_in_use *used,
                                        void *context),
                          void *context);

QN_INLINE uint32_t qn_store_members(const qn_store *store, uint32_t slot) {
    return slot < store->members.capacity ? store->members.items[slot] : 0;
}

#endif
