#include "scene/common/sorted.h"

#include <stdlib.h>

static int compare_keys(const void *a, const void *b) {
    const uint64_t *x = ((const qn_sorted_entry *)a)->key;
    const uint64_t *y = ((const qn_sorted_entry *)b)->key;
    for (size_t i = 0; i < 3; i++) {
        if (x[i] != y[i]) {
            return x[i] < y[i] ? -1 : 1;
        }
    }
    return 0;
}

static int compare_entries(const void *a, const void *b, void *context) {
    (void)context;
    int order = compare_keys(a, b);
    if (order != 0) {
        return order;
    }
    uint32_t x = ((const qn_sorted_entry *)a)->index;
    uint32_t y = ((const qn_sorted_entry *)b)->index;
    return (x > y) - (x < y);
}

bool qn_sorted_add(qn_load *load, qn_sorted_list *list, uint64_t a, uint64_t b, uint64_t c,
                   uint32_t index) {
    // The spare half is the sort's scratch space, so that sorting cannot fail.
    if (!qn_load_reserve(load, list, 2 * ((size_t)list->count + 1))) {
        return false;
    }
    list->items[list->count++] = (qn_sorted_entry){{a, b, c}, index};
    return true;
}

static bool is_sorted(const qn_sorted_list *list) {
    for (uint32_t i = 1; i < list->count; i++) {
        if (compare_entries(&list->items[i - 1], &list->items[i], NULL) > 0) {
            return false;
        }
    }
    return true;
}

void qn_sorted_sort(const qn_sorted_list *list) {
    assert(list->count <= list->capacity / 2);
    // Most lists follow the file's order, and so are sorted from the start.
    if (is_sorted(list)) {
        return;
    }
    const qn_sorter sorter = {.size = sizeof *list->items,
                              .compare = compare_entries,
                              .scratch = list->items + list->count};
    qn_sort(&sorter, list->items, list->count);
}

uint32_t qn_sorted_find(const qn_sorted_list *list, uint64_t a, uint64_t b, uint64_t c) {
    if (list->count == 0) {
        return QN_NO_INDEX;
    }
    const qn_sorted_entry wanted = {{a, b, c}, 0};
    const qn_sorted_entry *found =
        bsearch(&wanted, list->items, list->count, sizeof wanted, compare_keys);
    return found != NULL ? found->index : QN_NO_INDEX;
}
