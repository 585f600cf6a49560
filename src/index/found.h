// Filling and ordering the list that a search gives.
#ifndef QUOIN_INDEX_FOUND_H
#define QUOIN_INDEX_FOUND_H

#include "base/heap.h"

#include <quoin/index.h>

// Makes room for `needed` entities in all.
QN_INLINE bool qn_found_reserve(const qn_heap *heap, qn_found *found, size_t needed) {
    return needed <= found->capacity_ ||
           qn_heap_grow(heap, (void *)&found->entities, &found->capacity_, needed,
                        sizeof(qn_entity), false);
}

QN_INLINE bool qn_found_add(const qn_heap *heap, qn_found *found, qn_entity entity) {
    if (!qn_found_reserve(heap, found, found->count + 1)) {
        return false;
    }
    found->entities[found->count++] = entity;
    return true;
}

// Puts them in order of slot, of which no two have the same. False if memory runs out.
bool qn_found_sort(const qn_heap *heap, qn_found *found);

struct qn_core;

// The same, but in a shard by key, since slots there follow from the borders.
bool qn_found_order(const struct qn_core *core, qn_found *found);

#endif
