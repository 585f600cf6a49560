// The new handles of the entities that a history has brought back.
//
// The old handle cannot come back with its entity. Play's next spawn takes its slot, and holding
// the slot back would change the handles that play gets, and so the world's hash. Servers and diffs
// also count on a slot's generations only ever rising.
#ifndef QUOIN_HISTORY_SUCCESSORS_H
#define QUOIN_HISTORY_SUCCESSORS_H

#include "base/map.h"

typedef struct qn_handle_pair {
    qn_entity old;
    qn_entity successor;
    uint64_t clock; // the history's, once the entity has come back
} qn_handle_pair;

typedef struct qn_handle_map {
    QN_VECTOR(qn_handle_pair) pairs;
    qn_map by_old;
} qn_handle_map;

bool qn_handle_map_reserve(const qn_heap *heap, qn_handle_map *map, size_t more);
void qn_handle_map_put(qn_handle_map *map, qn_handle_pair pair);
void qn_handle_map_free(const qn_heap *heap, qn_handle_map *map);

// Null for a handle that it lacks.
qn_entity qn_handle_map_get(const qn_handle_map *map, qn_entity old);

// When the newer map is full, it takes the place of the older.
typedef struct qn_successors {
    qn_handle_map newer;
    qn_handle_map older;
} qn_successors;

// The second cannot fail once the first has made room for it.
bool qn_successors_reserve(const qn_heap *heap, qn_successors *successors, size_t more);
void qn_successors_add(const qn_heap *heap, qn_successors *successors, const qn_handle_map *added);

// Forgets those that came back after that clock.
void qn_successors_rewind(qn_successors *successors, uint64_t clock);

qn_entity qn_successors_follow(const qn_successors *successors, qn_entity entity);
void qn_successors_free(const qn_heap *heap, qn_successors *successors);

#endif
