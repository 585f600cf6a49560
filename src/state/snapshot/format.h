// What writing and reading a snapshot agree on. docs/internals/snapshot-format.md gives the format.
#ifndef QUOIN_STATE_SNAPSHOT_FORMAT_H
#define QUOIN_STATE_SNAPSHOT_FORMAT_H

#include "state/wire/buffer.h"

#include <quoin/snapshot.h>

enum {
    QN_SNAPSHOT_HEADER = 32,
    QN_SNAPSHOT_TRAILER = 8,
    QN_CHUNK_VALUES = 1 << 10,    // encoded or decoded in one call
    QN_PROGRESS_VALUES = 1 << 16, // between two reports
};

enum {
    QN_SAVED_SPARSE = 1 << 0,
    QN_SAVED_HIDES = 1 << 1,
    QN_SAVED_RELATION = 1 << 2,
    QN_SAVED_MANY = 1 << 3,
    QN_SAVED_OWNED = 1 << 4,
    QN_SAVED_ACYCLIC = 1 << 5,
    QN_SAVED_SYMMETRIC = 1 << 6,
};

enum {
    QN_FIELD_NOT_SAVED = 1 << 0,
    QN_FIELD_NOT_REPLICATED = 1 << 1,
    QN_FIELD_HAS_STEP = 1 << 2,
};

// For encoding or decoding so many values that follow each other.
QN_INLINE qn_type qn_array_of(const qn_type *element, size_t count) {
    return (qn_type){.kind = QN_KIND_ARRAY,
                     .size = count * element->size,
                     .count = count,
                     .element = element,
                     .traits = element->traits};
}

#endif
