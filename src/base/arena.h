// Memory that is handed out piece by piece, never moves, and is taken back all at once.
#ifndef QUOIN_BASE_ARENA_H
#define QUOIN_BASE_ARENA_H

#include "base/heap.h"

#include <assert.h>

typedef struct qn_chunk {
    struct qn_chunk *next;
    size_t size; // of what follows
} qn_chunk;

typedef struct qn_arena {
    qn_chunk *first;
    qn_chunk *current;
    char *next;
    char *end;
} qn_arena;

void *qn_arena_take_slowly(const qn_heap *heap, qn_arena *arena, size_t size, size_t align);

// Uninitialised memory, or null. `align` is a power of two up to 64.
QN_INLINE void *qn_arena_take(const qn_heap *heap, qn_arena *arena, size_t size, size_t align) {
    assert(align > 0 && align <= 64 && (align & (align - 1)) == 0);
    size_t padding = (0 - (uintptr_t)arena->next) & (align - 1);
    size_t left = (uintptr_t)arena->end - (uintptr_t)arena->next;
    if (QN_UNLIKELY(size >= left || padding >= left - size)) {
        return qn_arena_take_slowly(heap, arena, size, align);
    }
    char *piece = arena->next + padding;
    arena->next = piece + size;
    return piece;
}

// Zeroed items, aligned for any of the core's own structs.
void *qn_arena_zeroed(const qn_heap *heap, qn_arena *arena, size_t count, size_t size);
char *qn_arena_string(const qn_heap *heap, qn_arena *arena, const char *text, size_t length);

// Takes everything back, and keeps the memory for the next use.
QN_INLINE void qn_arena_reset(qn_arena *arena) {
    arena->current = arena->first;
    if (arena->first != NULL) {
        arena->next = (char *)(arena->first + 1);
        arena->end = arena->next + arena->first->size;
    }
}

void qn_arena_free(const qn_heap *heap, qn_arena *arena);

#endif
