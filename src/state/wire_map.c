#include "wire_map.h"

typedef struct qn_wire_pair {
    uint64_t key;
    uint32_t value;
} pair;

// The keys may be a sender's, so they are stirred well, and differently in each map.
static size_t home_of(const qn_wire_map *map, uint64_t key) {
    key = (key ^ (uintptr_t)map->pairs) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)((key ^ key >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32) & (map->capacity - 1);
}

static size_t place_of(const qn_wire_map *map, uint64_t key) {
    size_t place = home_of(map, key);
    while (map->pairs[place].value != 0 && map->pairs[place].key != key) {
        place = (place + 1) & (map->capacity - 1);
    }
    return place;
}

uint32_t qn_wire_map_get(const qn_wire_map *map, uint64_t key) {
    return map->count == 0 ? 0 : map->pairs[place_of(map, key)].value;
}

bool qn_wire_map_reserve(const qn_world *world, qn_wire_map *map, size_t more) {
    if (2 * (map->count + more) <= map->capacity) {
        return true;
    }
    qn_wire_map grown = {.capacity = 16};
    while (grown.capacity < 2 * (map->count + more)) {
        grown.capacity *= 2;
    }
    grown.pairs = qn_memory_resize(world, NULL, grown.capacity * sizeof(pair));
    if (grown.pairs == NULL) {
        return false;
    }
    memset(grown.pairs, 0, grown.capacity * sizeof(pair));
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->pairs[i].value != 0) {
            qn_wire_map_set(&grown, map->pairs[i].key, map->pairs[i].value);
        }
    }
    qn_wire_map_free(world, map);
    *map = grown;
    return true;
}

// Moves up the pairs that were pushed past the hole.
static void close_hole(qn_wire_map *map, size_t hole) {
    size_t mask = map->capacity - 1;
    for (size_t at = (hole + 1) & mask; map->pairs[at].value != 0; at = (at + 1) & mask) {
        if (((at - home_of(map, map->pairs[at].key)) & mask) >= ((at - hole) & mask)) {
            map->pairs[hole] = map->pairs[at];
            hole = at;
        }
    }
    map->pairs[hole].value = 0;
    map->count--;
}

void qn_wire_map_set(qn_wire_map *map, uint64_t key, uint32_t value) {
    if (value == 0 && qn_wire_map_get(map, key) == 0) {
        return;
    }
    size_t place = place_of(map, key);
    if (value == 0) {
        close_hole(map, place);
    } else {
        map->count += map->pairs[place].value == 0;
        map->pairs[place] = (pair){key, value};
    }
}

bool qn_wire_map_put(const qn_world *world, qn_wire_map *map, uint64_t key, uint32_t value) {
    if (!qn_wire_map_reserve(world, map, 1)) {
        return false;
    }
    qn_wire_map_set(map, key, value);
    return true;
}

void qn_wire_map_free(const qn_world *world, qn_wire_map *map) {
    qn_wire_release(world, map->pairs);
    *map = (qn_wire_map){0};
}
