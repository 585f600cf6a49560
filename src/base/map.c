#include "base/map.h"

#include <assert.h>

enum {
    // Up to this many keys a map doubles, and from there it grows by a quarter. Unlike the end of
    // an array, a map's spare room is all written to, so doubling a large one would take up to
    // twice the memory that it needs. Growing more often costs little: a home rises with the hash
    // at any size, so the keys are moved in one sweep of both blocks.
    MOST_DOUBLED = 1 << 15
};

static size_t capacity_for(size_t needed) {
    if (needed > MOST_DOUBLED) {
        return needed;
    }
    size_t capacity = 4;
    while (capacity < needed) {
        capacity *= 2;
    }
    return capacity;
}

static bool resize(const qn_heap *heap, qn_map *map, size_t needed) {
    size_t size = 2 * capacity_for(needed);
    qn_map resized = {.entries = qn_heap_resize(heap, NULL, size, sizeof(qn_map_entry)),
                      .size = (uint32_t)size};
    if (resized.entries == NULL) {
        return false;
    }
    qn_map_clear(&resized);
    for (size_t i = 0; i < map->size; i++) {
        if (map->entries[i].value != QN_NO_INDEX) {
            *qn_map_place(&resized, map->entries[i].key) = map->entries[i];
            resized.count++;
        }
    }
    qn_heap_free(heap, map->entries);
    *map = resized;
    return true;
}

bool qn_map_reserve(const qn_heap *heap, qn_map *map, size_t needed) {
    size_t capacity = qn_map_capacity(map);
    if (needed <= capacity) {
        return true;
    }
    return needed <= UINT32_MAX / 4 && resize(heap, map, QN_MAX(needed, capacity + capacity / 4));
}

bool qn_map_shrink(const qn_heap *heap, qn_map *map) {
    return map->count >= map->size / 4 || resize(heap, map, map->count);
}

void qn_map_clear(qn_map *map) {
    if (map->entries != NULL) {
        memset(map->entries, 0xff, map->size * sizeof(qn_map_entry));
    }
    map->count = 0;
}

void qn_map_put(qn_map *map, uint64_t key, uint32_t value) {
    assert(map->entries != NULL && value != QN_NO_INDEX);
    qn_map_entry *entry = qn_map_place(map, key);
    map->count += entry->value == QN_NO_INDEX;
    *entry = (qn_map_entry){key, value, 0};
    // A search ends only at a free place.
    assert(map->count < map->size);
}

// The steps that a search takes from one place to another.
static uint32_t steps_between(const qn_map *map, uint32_t from, uint32_t to) {
    return to >= from ? to - from : map->size - from + to;
}

void qn_map_remove(qn_map *map, uint64_t key) {
    const qn_map_entry *entry = map->entries == NULL ? NULL : qn_map_place(map, key);
    if (entry == NULL || entry->value == QN_NO_INDEX) {
        return;
    }
    // Later entries of the same run move up into the hole, unless that puts them before their home.
    uint32_t hole = (uint32_t)(entry - map->entries);
    for (uint32_t at = qn_map_next_(map->size, hole); map->entries[at].value != QN_NO_INDEX;
         at = qn_map_next_(map->size, at)) {
        uint32_t home = qn_map_home_(map->size, map->entries[at].key);
        if (steps_between(map, home, at) >= steps_between(map, hole, at)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = QN_NO_INDEX;
    map->count--;
}

void qn_map_free(const qn_heap *heap, qn_map *map) {
    qn_heap_free(heap, map->entries);
    *map = (qn_map){0};
}
