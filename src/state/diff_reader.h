// The inside of a reader. A diff is parsed into a plan, which changes nothing; the plan becomes an
// edit of the world; and once that is sure to succeed the reader takes the plan over.
#ifndef QUOIN_STATE_DIFF_READER_H
#define QUOIN_STATE_DIFF_READER_H

#include "diff_format.h"
#include "diff_images.h"
#include "wire_bytes.h"

// An entity of the stream. Copies are numbered from one; number zero owns the resources.
typedef struct qn_copy {
    qn_entity remote; // null if the number is free
    qn_entity local;
    uint32_t stay;
    uint32_t incarnation; // of `local`
} qn_copy;

// Null if the receiver has despawned it. A restore there may have given its handle to a stranger.
QN_INLINE qn_entity qn_copy_living(const qn_world *world, const qn_copy *copy) {
    return qn_alive(world, copy->local) && qn_incarnation(world, copy->local) == copy->incarnation
               ? copy->local
               : 0;
}

// What a start replaces.
typedef struct qn_received {
    const qn_schema *schema;
    qn_buffer images; // qn_images by part, whose owners are the copies
} qn_received;

struct qn_diff_reader {
    qn_world *world;
    qn_diff_reader_desc limits;
    qn_received received;
    qn_buffer copies;
    qn_buffer free_numbers; // uint32_t
    qn_id_map by_slot;      // of the sender's
    uint32_t sequence;      // of the next diff
    uint32_t checksum;      // of the last
    size_t queued;          // diffs that wait for their turn
    bool destroyed;         // but for those
};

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
    uint32_t part;
    uint32_t number;   // of the copy
    uint32_t previous; // of the same copy's records
    unsigned form;
    size_t image; // where it lies among the plan's, and its length
    size_t length;
    uint8_t *block; // a copy of it for the reader to keep, if it varies
} qn_record_plan;

typedef struct qn_link_plan {
    qn_link_code code;
    uint32_t part;
    uint32_t source; // among the touched; of an order, the list's entity
    uint32_t target; // of an order, how many members it has
    size_t at;       // among the images, or the members
} qn_link_plan;

typedef struct qn_diff_plan {
    qn_diff_reader *reader;
    qn_input in;
    qn_received *received; // the reader's, or `started`
    qn_received started;
    qn_buffer touched; // the first owns the resources
    qn_id_map by_slot; // to the touched that stay or arrive, and those that only leave
    qn_buffer records; // in the order of their parts
    qn_buffer links;   // likewise
    qn_buffer images;
    qn_buffer members; // uint32_t, among the touched
    size_t arrivals;   // without those kept
    size_t departures;
    uint32_t sequence;
    uint32_t checksum;
} qn_diff_plan;

QN_INLINE qn_copy *qn_copy_at(const qn_diff_reader *reader, uint32_t number) {
    return &QN_ITEMS_OF(&reader->copies, qn_copy)[number];
}

QN_INLINE qn_touched *qn_touched_at(const qn_diff_plan *plan, size_t index) {
    return &QN_ITEMS_OF(&plan->touched, qn_touched)[index];
}

QN_INLINE qn_images *qn_received_images(const qn_received *received, size_t part) {
    return &QN_ITEMS_OF(&received->images, qn_images)[part];
}

// Each of these leaves its failure in `plan->in`.
bool qn_diff_parse(qn_diff_plan *plan);

// The copy in a sender's slot once the diff is applied, or null.
const qn_copy *qn_diff_find(const qn_diff_plan *plan, uint32_t slot);

// Makes the changes to the world, calling `sure` with the plan before the first.
qn_status qn_diff_edit(qn_diff_plan *plan, void (*sure)(void *plan));

#endif
