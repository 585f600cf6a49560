#include "net/codec/vectors.h"

#define MOST_KEPT_BYTES 8192 // in an arena, between uses

void qn_net_shift(void *items, uint32_t *count, uint32_t dropped, size_t size) {
    assert(dropped <= *count);
    *count -= dropped;
    if (dropped > 0) {
        memmove(items, (char *)items + dropped * size, *count * size);
    }
}

bool qn_net_append_bytes(const qn_world *world, net_bytes *bytes, const void *data, size_t length) {
    if (!qn_vector_reserve_more(world, bytes, length)) {
        return false;
    }
    if (length > 0) {
        memcpy(bytes->items + bytes->count, data, length);
    }
    bytes->count += (uint32_t)length;
    return true;
}

static int compare_numbers(const void *a, const void *b, void *context) {
    (void)context;
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

bool qn_net_sort_numbers(const qn_world *world, net_numbers *numbers) {
    if (numbers->count < 2) {
        return true;
    }
    // The sort's scratch space lies after the numbers.
    if (!qn_vector_reserve_more(world, numbers, numbers->count)) {
        return false;
    }
    qn_sorter sorter = {.size = sizeof *numbers->items,
                        .compare = compare_numbers,
                        .scratch = numbers->items + numbers->count};
    qn_sort(&sorter, numbers->items, numbers->count);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < numbers->count; i++) {
        if (numbers->items[i] != numbers->items[kept - 1]) {
            numbers->items[kept++] = numbers->items[i];
        }
    }
    numbers->count = kept;
    return true;
}

void qn_net_arena_reset(const qn_world *world, qn_arena *arena) {
    size_t held = 0;
    for (const qn_chunk *chunk = arena->first; chunk != NULL; chunk = chunk->next) {
        held += chunk->size;
    }
    // One large value from the other end must not pin its memory for the rest of the connection.
    if (held > MOST_KEPT_BYTES) {
        qn_arena_free(qn_world_heap(world), arena);
    } else {
        qn_arena_reset(arena);
    }
}
