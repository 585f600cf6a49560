#include "base/map.h"

#include <assert.h>

static size_t size_of(const qn_map *map) {
    return map->entries == NULL ? 0 : (size_t)map->mask + 1;
}

static bool resize(const qn_heap *heap, qn_map *map, size_t needed) {
    size_t old_size = size_of(map);
    size_t size = 8;
    while (size / 2 < needed) {
        size *= 2;
    }
    qn_map grown = {.entries = qn_heap_resize(heap, NULL, size, sizeof(qn_map_entry)),
                    .mask = (uint32_t)(size - 1)};
    if (grown.entries == NULL) {
        return false;
    }
    qn_map_clear(&grown);
    for (size_t i = 0; i < old_size; i++) {
        if (map->entries[i].value != QN_NO_INDEX) {
            *qn_map_place(&grown, map->entries[i].key) = map->entries[i];
            grown.count++;
        }
    }
    qn_heap_free(heap, map->entries);
    *map = grown;
    return true;
}

bool qn_map_reserve(const qn_heap *heap, qn_map *map, size_t needed) {
    if (needed <= size_of(map) / 2) {
        return true;
    }
    return needed <= UINT32_MAX / 4 && resize(heap, map, needed);
}

bool qn_map_shrink(const qn_heap *heap, qn_map *map) {
    return map->count >= size_of(map) / 4 || resize(heap, map, map->count);
}

void qn_map_clear(qn_map *map) {
    if (map->entries != NULL) {
        memset(map->entries, 0xff, size_of(map) * sizeof(qn_map_entry));
    }
    map->count = 0;
}

void qn_map_put(qn_map *map, uint64_t key, uint32_t value) {
    assert(map->entries != NULL && value != QN_NO_INDEX);
    qn_map_entry *entry = qn_map_place(map, key);
    map->count += entry->value == QN_NO_INDEX;
    *entry = (qn_map_entry){key, value, 0};
    // A search ends only at a free place.
    assert(map->count <= map->mask);
}

void qn_map_remove(qn_map *map, uint64_t key) {
    const qn_map_entry *entry = map->entries == NULL ? NULL : qn_map_place(map, key);
    if (entry == NULL || entry->value == QN_NO_INDEX) {
        return;
    }
    // Later entries of the same run move up into the hole, unless that puts them before their home.
    uint32_t hole = (uint32_t)(entry - map->entries);
    for (uint32_t at = (hole + 1) & map->mask; map->entries[at].value != QN_NO_INDEX;
         at = (at + 1) & map->mask) {
        uint32_t home = qn_map_hash(map->entries[at].key);
        if (((at - home) & map->mask) >= ((at - hole) & map->mask)) {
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
