#include "base/sort.h"

#include "base/compiler.h"

#include <assert.h>

void qn_merge(const qn_sorter *sorter, void *items, size_t middle, size_t count) {
    assert(middle <= count);
    if (middle == 0 || middle == count) {
        return;
    }
    size_t size = sorter->size;
    char *out = items;
    const char *right = out + middle * size;
    const char *right_end = out + count * size;
    if (sorter->compare(right - size, right, sorter->context) <= 0) {
        return;
    }
    // Only the left half is set aside: the output never overtakes the right one, and what remains
    // of that is in place already. A tie goes to the left, which keeps the sort stable.
    const char *left = memcpy(sorter->scratch, items, middle * size);
    const char *left_end = left + middle * size;
    while (left < left_end && right < right_end) {
        const char **next = sorter->compare(left, right, sorter->context) <= 0 ? &left : &right;
        qn_copy_bytes(out, *next, size);
        *next += size;
        out += size;
    }
    memcpy(out, left, (size_t)(left_end - left));
}

void qn_sort(const qn_sorter *sorter, void *items, size_t count) {
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t first = 0; first + width < count; first += 2 * width) {
            qn_merge(sorter, (char *)items + first * sorter->size, width,
                     QN_MIN(2 * width, count - first));
        }
    }
}
