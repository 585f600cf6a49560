// What one diff is to change. A diff is parsed into a plan, which changes nothing; the plan becomes
// an edit of the world; and once that is sure to succeed the reader takes the plan over.
#ifndef QUOIN_STATE_DIFF_READ_PLAN_H
#define QUOIN_STATE_DIFF_READ_PLAN_H

#include "state/diff/read/stream.h"
#include "state/wire/input.h"

// A copy that the diff concerns.
typedef struct qn_touched {
    qn_copy copy;
    uint32_t number;
    uint32_t last_record; // counted from one
    bool arrives;
    bool leaves;
    bool kept; // it arrives in a restart, and the reader has it
} qn_touched;

typedef struct qn_record_plan {
    uint32_t item;
    uint32_t number;   // of the copy
    uint32_t previous; // of the same copy's records
    unsigned form;
    size_t image; // where it lies among the plan's, and its length
    size_t length;
    uint8_t *block; // a copy of it for the reader to keep, if it varies
} qn_record_plan;

typedef struct qn_link_plan {
    qn_link_code code;
    uint32_t item;
    uint32_t source; // among the touched; of an order, the list's entity
    uint32_t target; // of an order, how many members it has
    size_t at;       // among the images, or the members
    uint8_t *block;  // as a record's
} qn_link_plan;

typedef struct qn_diff_plan {
    qn_diff_reader *reader;
    qn_input in;
    qn_received *received; // the reader's, or `started`
    qn_received started;
    QN_VECTOR(qn_touched) touched; // the first owns the resources
    qn_id_map by_slot;             // to the touched that stay or arrive, and those that only leave
    QN_VECTOR(qn_record_plan) records; // in the order of their items
    QN_VECTOR(qn_link_plan) links;     // likewise
    qn_buffer images;
    QN_VECTOR(uint32_t) members; // among the touched
    size_t arrivals;             // without those kept
    size_t departures;
    bool repairs; // the world has been set back, so it may differ from the stream in anything
    uint32_t sequence;
    uint32_t checksum;
} qn_diff_plan;

QN_INLINE qn_touched *qn_touched_at(const qn_diff_plan *plan, size_t index) {
    return &plan->touched.items[index];
}

// The copy in a sender's slot once the diff is applied, or null.
QN_INLINE const qn_copy *qn_diff_find(const qn_diff_plan *plan, uint32_t slot) {
    uint32_t index = qn_id_map_number(&plan->by_slot, slot);
    if (index != 0) {
        const qn_touched *touched = qn_touched_at(plan, index);
        return touched->leaves ? NULL : &touched->copy;
    }
    uint32_t number = qn_copies_in_slot(&plan->reader->copies, slot);
    return number == 0 ? NULL : qn_copies_at(&plan->reader->copies, number);
}

#endif
