// Writing and reading a trail, which storage/layout/trail.h describes.
#ifndef QUOIN_STORAGE_TRACKING_TRAIL_H
#define QUOIN_STORAGE_TRACKING_TRAIL_H

#include "base/heap.h"
#include "storage/layout/trail.h"

QN_INLINE bool qn_trail_is_followed(const qn_trail *trail) {
    return trail->room != 0;
}

QN_INLINE void qn_trail_add(qn_trail *trail, qn_entity entity) {
    if (qn_trail_is_followed(trail)) {
        trail->room--;
        trail->slots[trail->end++ & (trail->capacity - 1)] = qn_entity_slot(entity);
    }
}

// For a change that it does not list. Every reader then starts anew.
QN_INLINE void qn_trail_break(qn_trail *trail) {
    trail->room = 0;
}

// Has it written for another round, in a ring of at least `wanted` slots. Only on the stepping
// thread. False if memory runs out.
bool qn_trail_renew(const qn_heap *heap, qn_trail *trail, uint32_t wanted);

// Whether it lists all that has happened since `position` was its end.
QN_INLINE bool qn_trail_reaches(const qn_trail *trail, uint64_t position) {
    return qn_trail_is_followed(trail) && position >= trail->start &&
           trail->end - position <= trail->capacity;
}

QN_INLINE uint32_t qn_trail_at(const qn_trail *trail, uint64_t position) {
    return trail->slots[position & (trail->capacity - 1)];
}

#endif
