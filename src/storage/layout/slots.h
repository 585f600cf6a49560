// What is kept by slot, beside the records that inlined calls read in qn_index_.
#ifndef QUOIN_STORAGE_LAYOUT_SLOTS_H
#define QUOIN_STORAGE_LAYOUT_SLOTS_H

#include "storage/stamps/touched.h"

// The top bit of a member word is left to whoever walks over entities.
#define QN_MEMBER_BITS 31
#define QN_MEMBER_MARK (1U << QN_MEMBER_BITS)

typedef struct qn_slots {
    uint32_t capacity;   // of the records
    uint32_t next;       // the first never handed out; the records may end before it
    uint32_t first_free; // the free list runs through the records' rows
    size_t alive;
    qn_touched_blocks touched; // of the records, but for what follows from the tables' rows

    // By slot, the member bits of the sparse sets and relations that the entity may be in. It
    // spares a despawn a look into each of them. Bits are shared, and are cleared only by the
    // despawn.
    QN_VECTOR(uint32_t) members;

    QN_VECTOR(uint32_t) abandoned;    // slots whose spawns failed before they had a record
    QN_VECTOR(uint32_t) incarnations; // by slot; empty until the first restore
} qn_slots;

#endif
