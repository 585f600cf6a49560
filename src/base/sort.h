// A stable sort that gives the same order on every platform and allocates nothing, unlike qsort.
#ifndef QUOIN_BASE_SORT_H
#define QUOIN_BASE_SORT_H

#include <stddef.h>

typedef struct qn_sorter {
    size_t size; // of an item
    int (*compare)(const void *a, const void *b, void *context);
    void *context;
    void *scratch; // room for as many items as are sorted
} qn_sorter;

// Takes linear time on items that are in order already.
void qn_sort(const qn_sorter *sorter, void *items, size_t count);

// Merges the sorted items before `middle` with the sorted ones from there on.
void qn_merge(const qn_sorter *sorter, void *items, size_t middle, size_t count);

#endif
