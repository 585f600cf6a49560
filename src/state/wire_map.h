// A hash map from 64-bit keys to numbers other than zero. Zeroed, it is empty.
#ifndef QUOIN_STATE_WIRE_MAP_H
#define QUOIN_STATE_WIRE_MAP_H

#include "wire_bytes.h"

typedef struct qn_wire_map {
    struct qn_wire_pair *pairs;
    size_t count;
    size_t capacity;
} qn_wire_map;

// Zero if the key is absent.
uint32_t qn_wire_map_get(const qn_wire_map *map, uint64_t key);

// Makes room for `more` keys, which qn_wire_map_set relies on. Setting zero removes the key.
bool qn_wire_map_reserve(const qn_world *world, qn_wire_map *map, size_t more);
void qn_wire_map_set(qn_wire_map *map, uint64_t key, uint32_t value);

// Both of those.
bool qn_wire_map_put(const qn_world *world, qn_wire_map *map, uint64_t key, uint32_t value);

// Leaves it empty.
void qn_wire_map_free(const qn_world *world, qn_wire_map *map);

#endif
