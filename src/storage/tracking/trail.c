#include "storage/tracking/trail.h"

enum {
    SMALLEST_RING = 64,
    LARGEST_RING = 1 << 30
};

static bool grow(const qn_heap *heap, qn_trail *trail, uint32_t wanted) {
    uint32_t capacity = SMALLEST_RING;
    while (capacity < wanted) {
        capacity *= 2;
    }
    uint32_t *slots = qn_heap_resize(heap, NULL, capacity, sizeof *slots);
    if (slots == NULL) {
        return false;
    }
    qn_heap_free(heap, trail->slots);
    trail->slots = slots;
    trail->capacity = capacity;
    qn_trail_break(trail);
    return true;
}

bool qn_trail_renew(const qn_heap *heap, qn_trail *trail, uint32_t wanted) {
    wanted = QN_MIN(wanted, (uint32_t)LARGEST_RING);
    if ((trail->capacity == 0 || trail->capacity < wanted) && !grow(heap, trail, wanted)) {
        return false;
    }
    if (!qn_trail_is_followed(trail)) {
        // A position is skipped, so that even a reader who stands at the end sees the break.
        trail->start = ++trail->end;
    }
    trail->room = trail->capacity;
    return true;
}
