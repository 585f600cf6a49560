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
    size_t size;
} qn_fetched_;

// Where a run stands.
typedef struct qn_cursor_ {
    const qn_fetched_ *fetched;
    uint32_t table_number; // of the batch; zero at none
    uint32_t row;          // the batch's first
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
    const struct qn_track *lead; // stamps in which every match is new, if there are such
    uint64_t blocks;             // blocks of 64 rows that may hold matches, yet to be looked at
    uint64_t rows;               // matching rows yet to be handed out
    uint64_t cuts;               // rows at which a batch must begin
    struct qn_world world;
    qn_query *queries; // of the system that was handed it
    uint32_t ahead_next;
    uint32_t ahead_end;
    union {
        uint32_t ahead[32]; // lone matching rows, to be handed out before `rows`
        const void *targets[QN_MAX_TARGET_FETCHES]; // after qn_query_match
    };
} qn_cursor_;

QN_INLINE void *qn_batch_(const qn_cursor_ *cursor, qn_component component, size_t size,
                          bool writes) {
    const qn_fetched_ *fetched = cursor->fetched;
    for (; fetched->key != qn_key_(component, size); fetched++) {
        if (!QN_LIKELY(fetched->key != 0)) {
            return NULL;
        }
    }
    return QN_LIKELY(!writes || *fetched->guard == 0)
               ? qn_arrays_at_(*fetched->arrays, cursor->table_number, cursor->row, size)
               : NULL;
}

QN_END_DECLARATIONS

#endif
