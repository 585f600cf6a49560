#include "scene/common/sorted.h"

#include <stdlib.h>

static int compare_keys(const void *a, const void *b) {
    const uint64_t *x = ((const qn_sorted_entry *)a)->key;
    const uint64_t *y = ((const qn_sorted_entry *)b)->key;
    size_t i = x[0] != y[0] ? 0 : x[1] != y[1] ? 1 : 2;
    return (x[i] > y[i]) - (x[i] < y[i]);
}

static int compare_entries(const void *a, const void *b) {
    uint32_t x = ((const qn_sorted_entry *)a)->index;
    uint32_t y = ((const qn_sorted_entry *)b)->index;
    int order = compare_keys(a, b);
    return order != 0 ? order : (x > y) - (x < y);
}

bool qn_sorted_add(qn_load *load, qn_list *list, uint64_t a, uint64_t b, uint64_t c,
                   uint32_t index) {
    qn_sorted_entry *entry = QN_APPEND(load, list, qn_sorted_entry);
    if (entry != NULL) {
        *entry = (qn_sorted_entry){{a, b, c}, index};
    }
    return entry != NULL;
}

void qn_sorted_sort(const qn_list *list) {
    size_t sorted = 1;
    while (sorted < list->count &&
           compare_entries(qn_sorted_at(list, sorted - 1), qn_sorted_at(list, sorted)) < 0) {
        sorted++;
    }
    if (sorted < list->count) {
        qsort(list->items, list->count, sizeof(qn_sorted_entry), compare_entries);
    }
}

uint32_t qn_sorted_find(const qn_list *list, uint64_t a, uint64_t b, uint64_t c) {
    const qn_sorted_entry wanted = {{a, b, c}, 0};
    const qn_sorted_entry *found =
        list->count > 0 ? bsearch(&wanted, list->items, list->count, sizeof wanted, compare_keys)
                        : NULL;
    return found != NULL ? found->index : QN_NO_INDEX;
}
