// Reading a snapshot's body into an image, checking all of it before the world gets any.
//
// A function here that returns false or null has left its reason in qn_last_error.
#ifndef QUOIN_STATE_SNAPSHOT_READ_READER_H
#define QUOIN_STATE_SNAPSHOT_READ_READER_H

#include "sdk/restore.h"
#include "state/replica/copies.h"
#include "state/snapshot/format.h"
#include "state/snapshot/pool.h"

typedef enum qn_placement {
    QN_UNUSED_SO_FAR,
    QN_IN_TABLES,
    QN_OUTSIDE_TABLES,
} qn_placement;

// A component of the snapshot.
typedef struct qn_entry {
    uint64_t id;
    qn_component_options is;
    const qn_type *saved;       // that its values were written by
    const qn_type *whole;       // with the fields that were not saved
    const qn_type *description; // that with its options and defaults
    void *defaults;             // a value of `whole`
    uint64_t required[QN_MAX_REQUIRED];
    const qn_component_info *info; // the world's
    bool resolving;
    qn_placement placement;
    bool direct; // its values need no converting
    void *spare; // room for a value of `saved`
} qn_entry;

// The values of a column that have been made, and may need freeing.
typedef struct qn_staged {
    struct qn_staged *next;
    const qn_type *type;
    char *values;
    uint32_t count;
} qn_staged;

enum {
    QN_SLOT_ALIVE = 1 << 0,
    QN_SLOT_FREE = 1 << 1,
    QN_SLOT_TAGGED = 1 << 2, // has IsResource
    QN_SLOT_RESOURCE = 1 << 3,
};

typedef struct qn_snapshot_reader {
    qn_world *world;
    const qn_snapshot_load_desc *desc;
    qn_edit *edit;
    qn_pool pool;
    qn_bytes left;
    size_t length;
    qn_entry *entries; // by id
    uint32_t entry_count;
    qn_image image;
    qn_copies copies; // of the saved entities, in a merge
    uint8_t *slots;   // QN_SLOT_ bits
    uint32_t *marks;  // by slot: the newest round that met it
    uint32_t round;
    qn_staged *staged;
    size_t staged_bytes;
    size_t unreported;
} qn_snapshot_reader;

// Reports, and returns false.
bool qn_read_damaged(const qn_snapshot_reader *r, const char *why);

const uint8_t *qn_read_bytes(qn_snapshot_reader *r, size_t count, size_t size);
bool qn_read_number(qn_snapshot_reader *r, size_t size, uint64_t *number);
// A count of things that take at least `least` bytes each.
bool qn_read_count(qn_snapshot_reader *r, size_t least, uint32_t *count);

QN_INLINE qn_entity qn_saved_handle(const qn_snapshot_reader *r, uint32_t slot) {
    return (qn_entity)r->image.generations[slot] << 32 | slot;
}

// The handle of a live slot, or null.
QN_INLINE qn_entity qn_read_entity(qn_snapshot_reader *r) {
    const uint8_t *bytes = qn_bytes_take(&r->left, sizeof(uint32_t));
    if (bytes == NULL) {
        qn_read_damaged(r, "its body ends too soon");
        return 0;
    }
    uint32_t slot = qn_load_u32(bytes);
    if (slot >= r->image.slot_count || (r->slots[slot] & QN_SLOT_ALIVE) == 0) {
        qn_read_damaged(r, "it names an entity that it does not hold");
        return 0;
    }
    return qn_saved_handle(r, slot);
}

#endif
