// Unlike the map of sdk/memory.h, this one holds 64-bit values, and keys that a stranger may
// choose.
#include "state/wire/buffer.h"

typedef struct qn_id_pair {
    uint64_t key;
    uint64_t value;
} pair;

// The keys may be a sender's, so they are stirred well, and differently in each map.
static size_t home_of(const qn_id_map *map, uint64_t key) {
    key = (key ^ (uintptr_t)map->pairs) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)((key ^ key >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32) & (map->capacity - 1);
}

static size_t place_of(const qn_id_map *map, uint64_t key) {
    assert(map->count < map->capacity); // or the search might not end
    size_t place = home_of(map, key);
    while (map->pairs[place].value != 0 && map->pairs[place].key != key) {
        place = (place + 1) & (map->capacity - 1);
    }
    return place;
}

uint64_t qn_id_map_get(const qn_id_map *map, uint64_t key) {
    return map->count == 0 ? 0 : map->pairs[place_of(map, key)].value;
}

bool qn_id_map_reserve(const qn_world *world, qn_id_map *map, size_t more) {
    if (more > SIZE_MAX / 8 / sizeof(pair) || map->count > SIZE_MAX / 8 / sizeof(pair)) {
        qn_fail(world, QN_ERROR_MEMORY, "out of memory for a map of %zu more ids", more);
        return false;
    }
    if (2 * (map->count + more) <= map->capacity) {
        return true;
    }
    qn_id_map grown = {.capacity = 16};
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
            qn_id_map_set(&grown, map->pairs[i].key, map->pairs[i].value);
        }
    }
    qn_id_map_free(world, map);
    *map = grown;
    return true;
}

// Moves up the pairs that were pushed past the hole.
static void close_hole(qn_id_map *map, size_t hole) {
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

bool qn_id_map_set(qn_id_map *map, uint64_t key, uint64_t value) {
    if (map->capacity == 0) {
        return value == 0;
    }
    size_t place = place_of(map, key);
    bool is_new = map->pairs[place].value == 0;
    if (value == 0) {
        if (!is_new) {
            close_hole(map, place);
        }
        return true;
    }
    // A search ends at a free place, so one stays free.
    if (is_new && map->count + 1 == map->capacity) {
        return false;
    }
    map->count += is_new;
    map->pairs[place] = (pair){key, value};
    return true;
}

void qn_id_map_free(const qn_world *world, qn_id_map *map) {
    qn_wire_release(world, map->pairs);
    *map = (qn_id_map){0};
}
