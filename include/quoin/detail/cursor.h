// The private part of an iterator. Nothing here is for direct use, and any change to it raises
// QN_ABI_VERSION.
#ifndef QUOIN_DETAIL_CURSOR_H
#define QUOIN_DETAIL_CURSOR_H

#include "../query.h"
#include "inline.h"

QN_BEGIN_DECLARATIONS

// A fetch from the tables, as inlined calls see it. A list of them ends with the key zero.
typedef struct qn_fetched_ {
    uint64_t key;
    const qn_arrays_ *arrays;
    const uint32_t *guard; // a write must go through the library unless this is zero
} qn_fetched_;

// A table as one batch. Its count is zero if it is empty, or if its rows must be tested.
typedef struct qn_ready_batch_ {
    const struct qn_table *table;
    const qn_entity *entities;
    uint32_t count;
    uint32_t table_number;
} qn_ready_batch_;

#define QN_BATCHES_AHEAD_ 8
#define QN_MASK_WORDS_ 16

// Where a run stands.
typedef struct qn_cursor_ {
    // The arrays of `fetched` go by ready batch while the batch is one, and otherwise by table.
    const qn_fetched_ *fetched;
    uint32_t place;  // the batch's, in those arrays
    uint32_t row;    // the batch's first
    uint32_t coming; // the place of a later batch, to be fetched ahead; or of the table of the dead
    uint32_t ready_end; // the spans from `next` up to this one have ready batches
    const qn_ready_batch_ *const *ready;
    const uint64_t *live_version; // what `version` and `serial` are copies of
    const uint32_t *live_serial;
    const qn_entity *entities; // of the table that `ahead` has rows of
    struct qn_matcher *matcher;
    const struct qn_table *table; // of the batch, and of the span of candidate rows around it
    uint64_t version;             // of the world's structure
    uint32_t serial;              // of the query's plan and parameters
    uint32_t state;
    uint32_t next;      // the next span or candidate,
    uint32_t end;       // and the one after the last
    uint32_t first_row; // where the first span begins and the last one ends, in a part of the rows
    uint32_t end_row;
    uint32_t since; // the tick up to which changes were consumed
    uint32_t span_row;
    uint32_t span_end;
    uint32_t target_base;
    uint32_t withdrawn;          // the batch's rows, once a refusal has made its count zero
    uint32_t group;              // the first row of `blocks`
    uint32_t block;              // the first row of `rows` and `cuts`
    bool sure;                   // every row of the span matches, if it is newer in `lead`
    bool lending;                // it counts among the open runs that hand out values for writing
    bool lends_nothing;          // or would, but for qn_iter_lend_nothing_
    bool masked;                 // its batches may have rows that do not match
    bool tests_in_bulk;          // and it finds them itself; see query/run/masked.h
    bool has_gaps;               // this batch has such rows, and `selected` tells them
    uint32_t rows_left;          // of a stretch of matches that is too long for one masked batch
    const struct qn_track *lead; // stamps in which every match is new, if there are such
    uint64_t blocks;             // blocks of 64 rows that may hold matches, yet to be looked at
    uint64_t rows;               // matching rows yet to be handed out
    uint64_t cuts;               // rows at which a batch must begin
    struct qn_world world;
    qn_query *queries;              // of the system that was handed it
    struct qn_workspace *workspace; // of a join, from its first batch on
    uint64_t ticket;                // for that; see query/join/workspace.h
    bool extends_plan;              // see query/match/order/lazy_plan.h
    bool counts_as_sorted;          // among the open runs there
    uint64_t listed_rank;           // on a shortlist: the first that the run has not come to
    uint32_t listed_work;           // and what it has spent on looking for writes
    uint32_t ahead_next;
    uint32_t ahead_end;
    union {
        uint32_t ahead[32]; // lone matching rows, to be handed out before `rows`
        const void *targets[QN_MAX_TARGET_FETCHES]; // after qn_query_match
        uint64_t selected[QN_MASK_WORDS_];          // a bit for each row of the batch
    };
} qn_cursor_;

// Whether the world's structure and the query are as they were when the run began.
QN_INLINE bool qn_cursor_is_current_(const qn_cursor_ *cursor) {
    return QN_LIKELY(cursor->version == *cursor->live_version) &&
           QN_LIKELY(cursor->serial == *cursor->live_serial);
}

// Moves to the next span, which must be below `ready_end`, unless the library has to see to it.
QN_INLINE const qn_ready_batch_ *qn_cursor_take_ready_(qn_cursor_ *cursor) {
    const qn_ready_batch_ *batches = *cursor->ready;
    uint32_t place = cursor->next;
    if (!QN_LIKELY(batches[place].count > 0)) {
        return NULL;
    }
    uint32_t coming = place + QN_BATCHES_AHEAD_;
    cursor->coming = coming < cursor->ready_end ? coming : place;
    cursor->next = place + 1;
    cursor->place = place;
    cursor->table = batches[place].table;
    return &batches[place];
}

// Small tables lie scattered, where the processor cannot guess them. Once a loop is some way into
// an array it can, so the beginning is enough.
QN_INLINE void qn_prefetch_values_(const char *values) {
#if defined(__GNUC__)
    if (values != NULL) {
        __builtin_prefetch(values);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array's end
        __builtin_prefetch((const void *)((uintptr_t)values + 64));
    }
#else
    (void)values;
#endif
}

// The batch's values, or null to leave it to the library. A loop that asks for a component will
// ask for it again in the batches to come, so this is where those are fetched ahead.
QN_INLINE void *qn_batch_(const qn_cursor_ *cursor, qn_component component, size_t size,
                          bool writes) {
    const qn_fetched_ *fetched = cursor->fetched;
    for (; fetched->key != qn_key_(component, size); fetched++) {
        if (!QN_LIKELY(fetched->key != 0)) {
            return NULL;
        }
    }
    if (!qn_cursor_is_current_(cursor)) {
        return NULL;
    }
    qn_arrays_ arrays = *fetched->arrays;
    qn_prefetch_values_(arrays[cursor->coming]);
    return QN_LIKELY(!writes || *fetched->guard == 0)
               ? qn_arrays_at_(arrays, cursor->place, cursor->row, size)
               : NULL;
}

QN_END_DECLARATIONS

#endif
