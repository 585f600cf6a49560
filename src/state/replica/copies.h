// Which of this world's entities stands for each entity of another world: a sender's, or the one
// that a merged snapshot was saved from.
//
// The table translates in two ways. A remote handle leads to its copy while the stream runs. An
// origin, which is saved and restored with the entity, leads to it once the world has been set
// back.
#ifndef QUOIN_STATE_REPLICA_COPIES_H
#define QUOIN_STATE_REPLICA_COPIES_H

#include "sdk/memory.h"
#include "sdk/origin.h"
#include <assert.h>
#include <quoin/id_map.h>

typedef struct qn_copy {
    qn_entity remote; // null in a record that is not in use
    qn_entity local;  // null until it is spawned
    uint64_t life;    // tells apart the entities that the sender has had under one handle
} qn_copy;

// The kind of a copy's origin. A receiver may give other kinds to entities that are no copies.
enum {
    QN_ORIGIN_COPY
};

// Each record begins with a qn_copy, and the rest of it is the receiver's. Records are numbered
// from one. Number zero stands for none, and its record stays blank.
typedef struct qn_copies {
    void *records; // zeroed beyond `count`
    uint32_t count;
    uint32_t capacity;
    size_t record_size;
    QN_VECTOR(uint32_t) free_numbers; // has room for every record
    qn_id_map by_slot;                // from a remote slot to a number
    uint32_t receiver;                // in the origins
} qn_copies;

// Makes room for `more` records beyond `count`. It may move the records, and reports its failure.
QN_API bool qn_copies_reserve(const qn_world *world, qn_copies *copies, size_t more);
QN_API void qn_copies_free(const qn_world *world, qn_copies *copies);

QN_INLINE qn_copy *qn_copies_at(const qn_copies *copies, uint32_t number) {
    assert(number < copies->count);
    return (qn_copy *)(void *)((char *)copies->records + number * copies->record_size);
}

// The number of the copy in a remote slot, of whichever generation, or zero.
QN_INLINE uint32_t qn_copies_in_slot(const qn_copies *copies, uint32_t slot) {
    return (uint32_t)qn_id_map_get(&copies->by_slot, slot);
}

// The copy of a remote entity, or null.
QN_INLINE qn_copy *qn_copies_find(const qn_copies *copies, qn_entity remote) {
    uint32_t number = qn_copies_in_slot(copies, qn_entity_slot(remote));
    if (number == 0) {
        return NULL;
    }
    qn_copy *copy = qn_copies_at(copies, number);
    return copy->remote == remote ? copy : NULL;
}

// The entity that stands for a remote one, or null.
QN_INLINE qn_entity qn_copies_local(const qn_copies *copies, qn_entity remote) {
    const qn_copy *copy = qn_copies_find(copies, remote);
    return copy != NULL ? copy->local : 0;
}

// Fills a record, so that its remote handle finds it. `by_slot` must have room.
QN_INLINE void qn_copies_enter(qn_copies *copies, uint32_t number, qn_copy copy) {
    assert(number != 0 && copy.remote != 0);
    *qn_copies_at(copies, number) = copy;
    qn_id_map_set(&copies->by_slot, qn_entity_slot(copy.remote), number);
}

// Frees a copy's remote slot for a newcomer. Its record lasts until it is released.
QN_INLINE void qn_copies_withdraw(qn_copies *copies, const qn_copy *copy) {
    qn_id_map_set(&copies->by_slot, qn_entity_slot(copy->remote), 0);
}

// Blanks a copy, and makes its number the next free one.
QN_INLINE void qn_copies_release(qn_copies *copies, uint32_t number) {
    assert(number != 0 && copies->free_numbers.count < copies->free_numbers.capacity);
    *qn_copies_at(copies, number) = (qn_copy){0};
    copies->free_numbers.items[copies->free_numbers.count++] = number;
}

QN_INLINE qn_origin qn_copy_origin(const qn_copies *copies, const qn_copy *copy) {
    return (qn_origin){.entity = copy->local,
                       .receiver = copies->receiver,
                       .kind = QN_ORIGIN_COPY,
                       .remote = copy->remote,
                       .life = copy->life};
}

// Whether its entity is alive and says that it is this copy. A restore may have given the handle to
// a stranger.
QN_API bool qn_copy_is_intact(const qn_world *world, const qn_copies *copies, const qn_copy *copy);

// The copy that an entity of this origin was made for, or null if the sender has dropped it since.
QN_API qn_copy *qn_copies_find_origin(const qn_copies *copies, const qn_origin *origin);

#endif
