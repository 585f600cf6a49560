#include "net/store.h"

#include <stdlib.h>

void *qn_net_zeroed(const qn_world *world, size_t size) {
    void *block = qn_memory_resize(world, NULL, NET_MAX(size, 1));
    return block == NULL ? NULL : memset(block, 0, size);
}

void qn_net_free(const qn_world *world, void *block) {
    if (block != NULL) {
        qn_memory_resize(world, block, 0);
    }
}

void qn_net_free_all(const qn_world *world, void *const *blocks, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qn_net_free(world, blocks[i]);
    }
}

bool qn_net_grow(const qn_world *world, void *items, uint32_t *capacity, size_t wanted,
                 size_t size) {
    if (wanted > UINT32_MAX / 2 || wanted > SIZE_MAX / 2 / size) {
        qn_fail(world, QN_ERROR_LIMIT, "replication cannot keep a list of %zu items", wanted);
        return false;
    }
    size_t count = NET_MAX(wanted, (size_t)*capacity * 2);
    char *block = NULL;
    memcpy(&block, items, sizeof block);
    block = qn_memory_resize(world, block, count * size);
    if (block == NULL) {
        return false;
    }
    memset(block + *capacity * size, 0, (count - *capacity) * size);
    memcpy(items, &block, sizeof block);
    *capacity = (uint32_t)count;
    return true;
}

void qn_net_shift(void *items, uint32_t *count, uint32_t dropped, size_t size) {
    *count -= dropped;
    if (dropped > 0) {
        memmove(items, (char *)items + dropped * size, *count * size);
    }
}

bool qn_net_append_bytes(const qn_world *world, net_bytes *bytes, const void *data, size_t length) {
    if (!net_room(world, bytes, length)) {
        return false;
    }
    if (length > 0) {
        memcpy(bytes->items + bytes->count, data, length);
    }
    bytes->count += (uint32_t)length;
    return true;
}

static int compare_numbers(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

void qn_net_sort_numbers(net_numbers *numbers) {
    if (numbers->count < 2) {
        return;
    }
    qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_numbers);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < numbers->count; i++) {
        if (numbers->items[i] != numbers->items[kept - 1]) {
            numbers->items[kept++] = numbers->items[i];
        }
    }
    numbers->count = kept;
}

typedef struct net_block {
    struct net_block *older;
    size_t size;
} net_block;

enum {
    BLOCK_SIZE = 4096
};

void *qn_net_arena_take(const qn_world *world, net_arena *arena, size_t size, size_t align) {
    if (arena->newest == NULL || size + align > arena->newest->size - arena->used) {
        size_t room = NET_MAX(size + align, BLOCK_SIZE);
        net_block *block = qn_memory_resize(world, NULL, sizeof *block + room);
        if (block == NULL) {
            return NULL;
        }
        *block = (net_block){arena->newest, room};
        *arena = (net_arena){block, 0};
    }
    char *start = (char *)(arena->newest + 1) + arena->used;
    size_t padding = align > 1 ? (0 - (uintptr_t)start) & (align - 1) : 0;
    arena->used += padding + size;
    return start + padding;
}

void qn_net_arena_clear(const qn_world *world, net_arena *arena, bool wholly) {
    while (arena->newest != NULL &&
           (wholly || arena->newest->older != NULL || arena->newest->size > BLOCK_SIZE)) {
        net_block *older = arena->newest->older;
        qn_net_free(world, arena->newest);
        arena->newest = older;
    }
    arena->used = 0;
}
