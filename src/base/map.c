#include "base/map.h"

bool qn_map_reserve(const qn_heap *heap, qn_map *map, size_t needed) {
    size_t old_size = map->entries == NULL ? 0 : (size_t)map->mask + 1;
    if (needed <= old_size / 2) {
        return true;
    }
    if (needed > UINT32_MAX / 4) {
        return false;
    }
    size_t size = 8;
    while (size / 2 < needed) {
        size *= 2;
    }
    qn_map grown = {.entries = qn_heap_resize(heap, NULL, size, sizeof(qn_map_entry)),
                    .mask = (uint32_t)(size - 1)};
    if (grown.entries == NULL) {
        return false;
    }
    memset(grown.entries, 0xff, size * sizeof(qn_map_entry));
    for (size_t i = 0; i < old_size; i++) {
        if (map->entries[i].value != QN_NO_INDEX) {
            qn_map_put(&grown, map->entries[i].key, map->entries[i].value);
        }
    }
    qn_heap_free(heap, map->entries);
    *map = grown;
    return true;
}

void qn_map_put(qn_map *map, uint64_t key, uint32_t value) {
    qn_map_entry *entry = qn_map_place(map, key);
    map->count += entry->value == QN_NO_INDEX;
    *entry = (qn_map_entry){key, value};
}

void qn_map_remove(qn_map *map, uint64_t key) {
    if (qn_map_get(map, key) == QN_NO_INDEX) {
        return;
    }
    // Later entries of the same run move up into the hole, unless that puts them before their home.
    uint32_t hole = (uint32_t)(qn_map_place(map, key) - map->entries);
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
