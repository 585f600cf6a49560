// Two shorthands for a qn_id_map that leads to numbers which count from one, or serves as a set.
#ifndef QUOIN_STATE_WIRE_ID_MAP_H
#define QUOIN_STATE_WIRE_ID_MAP_H

#include <quoin/id_map.h>

// Zero if the key is absent.
QN_INLINE uint32_t qn_id_map_number(const qn_id_map *map, uint64_t key) {
    return (uint32_t)qn_id_map_get(map, key);
}

// Reserves and sets.
QN_INLINE bool qn_id_map_put(const qn_world *world, qn_id_map *map, uint64_t key, uint32_t number) {
    return qn_id_map_reserve(world, map, 1) && qn_id_map_set(map, key, number);
}

#endif
