// Finding and grouping things by up to three numbers.
#ifndef QUOIN_SCENE_COMMON_SORTED_H
#define QUOIN_SCENE_COMMON_SORTED_H

#include "scene/common/load.h"

typedef struct qn_sorted_entry {
    uint64_t key[3];
    uint32_t index;
} qn_sorted_entry;

// Add entries, sort them, and then look them up. Free the list's `items`.
typedef QN_VECTOR(qn_sorted_entry) qn_sorted_list;

bool qn_sorted_add(qn_load *load, qn_sorted_list *list, uint64_t a, uint64_t b, uint64_t c,
                   uint32_t index);

// By key, and then by index.
void qn_sorted_sort(const qn_sorted_list *list);

// The index of an entry with that key, or QN_NO_INDEX.
uint32_t qn_sorted_find(const qn_sorted_list *list, uint64_t a, uint64_t b, uint64_t c);

#endif
