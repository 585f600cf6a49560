// A hash map from 64-bit keys to indexes. The order of its entries must never be observable.
#ifndef QUOIN_BASE_MAP_H
#define QUOIN_BASE_MAP_H

#include "base/heap.h"

#include <quoin/detail/lookup.h>

// Its value is QN_NO_INDEX in a free place, and qn_map_put makes its tag zero.
typedef qn_map_entry_ qn_map_entry;

typedef struct qn_map {
    qn_map_entry *entries;
    uint32_t count;
    uint32_t size; // of the entries, of which at most half are in use
} qn_map;

QN_INLINE uint64_t qn_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

QN_INLINE uint32_t qn_map_hash(uint64_t key) {
    return qn_map_hash_(key);
}

// Where the search for a key begins, to be fetched ahead. The map must have entries.
QN_INLINE const qn_map_entry *qn_map_home(const qn_map *map, uint64_t key) {
    return &map->entries[qn_map_home_(map->size, key)];
}

// The key's entry, or the free one where it would go. The map must have entries.
QN_INLINE qn_map_entry *qn_map_place(const qn_map *map, uint64_t key) {
    return qn_map_place_(map->entries, map->size, key);
}

// QN_NO_INDEX if the key is absent.
QN_INLINE uint32_t qn_map_get(const qn_map *map, uint64_t key) {
    return map->entries == NULL ? QN_NO_INDEX : qn_map_place(map, key)->value;
}

// How many keys it has room for.
QN_INLINE uint32_t qn_map_capacity(const qn_map *map) {
    return map->size / 2;
}

// Makes room for `needed` keys in all, which qn_map_put relies on.
bool qn_map_reserve(const qn_heap *heap, qn_map *map, size_t needed);
void qn_map_put(qn_map *map, uint64_t key, uint32_t value);
void qn_map_remove(qn_map *map, uint64_t key);
void qn_map_clear(qn_map *map);
bool qn_map_shrink(const qn_heap *heap, qn_map *map);
void qn_map_free(const qn_heap *heap, qn_map *map);

#endif
