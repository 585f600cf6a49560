// The inside of a reader: all that its stream has said so far.
#ifndef QUOIN_STATE_DIFF_READ_STREAM_H
#define QUOIN_STATE_DIFF_READ_STREAM_H

#include "state/diff/format.h"
#include "state/diff/images.h"
#include "state/diff/read/kept_links.h"
#include "state/replica/copies.h"
#include "state/wire/buffer.h"

// An entity of the stream. Its life is the id of its stay in the sender's selection. Number zero
// owns the resources.
typedef struct qn_diff_copy {
    qn_copy copy;
    uint64_t arrived; // by the reader's clock
} qn_diff_copy;

// The kind of origin that a resource's entity has.
enum {
    QN_ORIGIN_RESOURCE = QN_ORIGIN_COPY + 1
};

// What a start replaces.
typedef struct qn_received {
    const qn_schema *schema;
    QN_VECTOR(qn_images) images;    // by item; their owners are the copies
    QN_VECTOR(qn_kept_links) links; // by item
} qn_received;

struct qn_diff_reader {
    qn_world *world;
    qn_diff_reader_desc limits;
    qn_received received;
    qn_copies copies;  // of qn_diff_copy
    uint32_t sequence; // of the next diff
    uint32_t checksum; // of the last
    uint64_t setbacks; // of the world, that it has made good
    uint64_t clock;    // counts what happens to links
    size_t uses;       // diffs that are being applied, or wait for their turn
    bool destroyed;    // but for those
};

QN_INLINE qn_diff_copy *qn_diff_copy_at(const qn_diff_reader *reader, uint32_t number) {
    return (qn_diff_copy *)reader->copies.records + number;
}

QN_INLINE qn_images *qn_received_images(const qn_received *received, size_t item) {
    return &received->images.items[item];
}

QN_INLINE qn_kept_links *qn_received_links(const qn_received *received, size_t item) {
    return &received->links.items[item];
}

// Null if the receiver has despawned it.
QN_INLINE qn_entity qn_copy_living(const qn_diff_reader *reader, const qn_copy *copy) {
    return qn_copy_is_intact(reader->world, &reader->copies, copy) ? copy->local : 0;
}

// A link that a departure has left behind does not count.
QN_INLINE bool qn_kept_link_counts(const qn_diff_reader *reader, const qn_received_link *link) {
    const qn_diff_copy *source = qn_diff_copy_at(reader, link->source);
    if (source->copy.remote == 0 || source->arrived > link->made) {
        return false;
    }
    const qn_diff_copy *target = qn_diff_copy_at(reader, link->target);
    return target->copy.remote != 0 && target->arrived <= link->made;
}

#endif
