// An arena for the length of one call, whose failures are reported to the world.
#ifndef QUOIN_STATE_SNAPSHOT_POOL_H
#define QUOIN_STATE_SNAPSHOT_POOL_H

#include "sdk/world_memory.h"

typedef struct qn_pool {
    const qn_world *world;
    qn_arena arena;
} qn_pool;

// Both are aligned for any type, and null only on failure.
QN_INLINE void *qn_pool_take(qn_pool *pool, size_t count, size_t size) {
    if (size != 0 && count > PTRDIFF_MAX / size) {
        qn_world_out_of_memory(pool->world);
        return NULL;
    }
    return qn_memory_take(pool->world, &pool->arena, count * size, QN_MAX_TYPE_ALIGN);
}

QN_INLINE void *qn_pool_zeroed(qn_pool *pool, size_t count, size_t size) {
    void *items = qn_pool_take(pool, count, size);
    return items == NULL ? NULL : memset(items, 0, count * size);
}

QN_INLINE bool qn_pool_sort(qn_pool *pool, qn_sorter sorter, void *items, size_t count) {
    sorter.scratch = qn_pool_take(pool, count, sorter.size);
    if (sorter.scratch == NULL) {
        return false;
    }
    qn_sort(&sorter, items, count);
    return true;
}

QN_INLINE void qn_pool_free(qn_pool *pool) {
    qn_arena_free(qn_world_heap(pool->world), &pool->arena);
}

#endif
