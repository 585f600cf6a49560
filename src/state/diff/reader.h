// The inside of a reader. A diff is parsed into a plan, which changes nothing; the plan becomes an
// edit of the world; and once that is sure to succeed the reader takes the plan over.
#ifndef QUOIN_STATE_DIFF_READER_H
#define QUOIN_STATE_DIFF_READER_H

#include "state/diff/format.h"
#include "state/diff/images.h"
#include "state/diff/links.h"
#include "state/wire/buffer.h"

#include "sdk/origin.h"

// An entity of the stream. Copies are numbered from one; number zero owns the resources.
typedef struct qn_copy {
    qn_entity remote; // null if the number is free
    qn_entity local;
    uint32_t stay;
    uint64_t arrived; // by the reader's clock
} qn_copy;

// The kinds of a reader's origins. A copy's has its stay as its life.
enum {
    QN_ORIGIN_COPY,
    QN_ORIGIN_RESOURCE,
};

// What a start replaces.
typedef struct qn_received {
    const qn_schema *schema;
    qn_buffer images; // qn_images by part, whose owners are the copies
    qn_buffer links;  // qn_kept_links by part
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
    uint32_t receiver;      // in its copies' origins
    uint64_t setbacks;      // of the world, that it has made good
    uint64_t clock;         // counts what happens to links
    size_t uses;            // diffs that are being applied, or wait for their turn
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
    uint8_t *block;  // as a record's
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
    bool repairs; // the world has been set back, so it may differ from the stream in anything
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

QN_INLINE qn_kept_links *qn_received_links(const qn_received *received, size_t part) {
    return &QN_ITEMS_OF(&received->links, qn_kept_links)[part];
}

QN_INLINE bool qn_is_origin_for(const qn_origin *origin, const qn_copy *copy) {
    return origin != NULL && origin->kind == QN_ORIGIN_COPY && origin->remote == copy->remote &&
           origin->life == copy->stay;
}

// Null if the receiver has despawned it. A restore there may have given its handle to a stranger.
QN_INLINE qn_entity qn_copy_living(const qn_diff_reader *reader, const qn_copy *copy) {
    const qn_origin *origin = qn_origin_of(reader->world, reader->receiver, copy->local);
    return qn_is_origin_for(origin, copy) ? copy->local : 0;
}

// diff_links.c. Keeping the plan's links cannot fail once they have been reserved, and comes after
// taking over its copies.
bool qn_diff_reserve_links(qn_diff_plan *plan);
void qn_diff_keep_links(qn_diff_plan *plan);
bool qn_kept_link_counts(const qn_diff_reader *reader, const qn_kept_link *link);

// diff_repair.c. The copy that an entity of this origin was made for, if the stream still has it.
qn_copy *qn_copy_for(const qn_diff_reader *reader, const qn_origin *origin);

// Gives each copy that has lost its entity the one that has been brought back for it, if any.
void qn_diff_reclaim_copies(qn_diff_reader *reader);

// Fills the plan with the whole state of the stream, which has started.
bool qn_diff_plan_repair(qn_diff_plan *plan);

// Each of these leaves its failure in `plan->in`.
bool qn_diff_parse(qn_diff_plan *plan);

// The copy in a sender's slot once the diff is applied, or null.
const qn_copy *qn_diff_find(const qn_diff_plan *plan, uint32_t slot);

// Makes the changes to the world, calling `sure` with the plan before the first.
qn_status qn_diff_edit(qn_diff_plan *plan, void (*sure)(void *plan));

#endif
