// The containers of sdk/memory.h for a module whose failures go to a world's error handler. A call
// here that gives false or null has reported that, and has changed nothing.
#ifndef QUOIN_SDK_WORLD_MEMORY_H
#define QUOIN_SDK_WORLD_MEMORY_H

#include "sdk/memory.h"

#include <quoin/quoin.h>

// Reports, and returns false.
QN_INLINE bool qn_no_memory(const qn_world *world) {
    qn_world_out_of_memory(world);
    return false;
}

// The status of the failure that was just reported.
QN_INLINE qn_status qn_last_failure(const qn_world *world) {
    qn_status status = qn_last_error(world)->status;
    return status == QN_OK ? QN_ERROR_STATE : status;
}

QN_INLINE void *qn_memory_zeroed(const qn_world *world, size_t size) {
    void *block = qn_heap_zeroed(qn_world_heap(world), 1, size);
    if (block == NULL) {
        qn_world_out_of_memory(world);
    }
    return block;
}

// It takes null.
QN_INLINE void qn_memory_free(const qn_world *world, const void *block) {
    if (block != NULL) {
        qn_heap_free(qn_world_heap(world), block);
    }
}

// Uninitialised memory from an arena. An alignment of zero, which a tag has, counts as one.
QN_INLINE void *qn_memory_take(const qn_world *world, qn_arena *arena, size_t size, size_t align) {
    void *block = qn_arena_take(qn_world_heap(world), arena, size, QN_MAX(align, 1));
    if (block == NULL) {
        qn_world_out_of_memory(world);
    }
    return block;
}

// New room is zeroed, so a vector may be indexed directly up to its capacity.
#define qn_vector_reserve(world, vector, needed) \
    (QN_LIKELY(qn_reserve_zeroed(qn_world_heap(world), vector, needed)) || qn_no_memory(world))
#define qn_vector_reserve_more(world, vector, more) \
    qn_vector_reserve(world, vector, (size_t)(vector)->count + (more))

// Adds an item for which room was reserved.
#define qn_vector_append(vector, ...) ((vector)->items[(vector)->count++] = (__VA_ARGS__))
#define qn_vector_push(world, vector, ...) \
    (qn_vector_reserve_more(world, vector, 1) && (qn_vector_append(vector, __VA_ARGS__), true))

// Leaves it empty, and fit for use.
#define qn_vector_free(world, vector)                         \
    do {                                                      \
        qn_memory_free(world, (const void *)(vector)->items); \
        (vector)->items = NULL;                               \
        (vector)->count = 0;                                  \
        (vector)->capacity = 0;                               \
    } while (0)

#endif
