#include "base/arena.h"

enum {
    FIRST_CHUNK = 512,
    LARGEST_CHUNK = 1 << 20,
    MOST_PADDING = 64
};

void *qn_arena_take_slowly(const qn_heap *heap, qn_arena *arena, size_t size, size_t align) {
    if (size > PTRDIFF_MAX / 2) {
        return NULL;
    }
    size_t needed = size + MOST_PADDING;
    // Chunks beyond the current one are left from before a reset, and are used again if they fit.
    qn_chunk **place = arena->current == NULL ? &arena->first : &arena->current->next;
    while (*place != NULL && (*place)->size < needed) {
        place = &(*place)->next;
    }
    if (*place == NULL) {
        size_t usual = arena->current == NULL ? FIRST_CHUNK : arena->current->size * 2;
        size_t chosen = QN_MAX(needed, QN_MIN(usual, LARGEST_CHUNK));
        qn_chunk *chunk = qn_heap_resize(heap, NULL, 1, sizeof(qn_chunk) + chosen);
        if (chunk == NULL) {
            return NULL;
        }
        *chunk = (qn_chunk){.size = chosen};
        *place = chunk;
    }
    arena->current = *place;
    char *start = (char *)(arena->current + 1);
    char *piece = start + ((0 - (uintptr_t)start) & (align - 1));
    arena->next = piece + size;
    arena->end = start + arena->current->size;
    return piece;
}

void *qn_arena_zeroed(const qn_heap *heap, qn_arena *arena, size_t count, size_t size) {
    if (size != 0 && count > PTRDIFF_MAX / size) {
        return NULL;
    }
    void *items = qn_arena_take(heap, arena, count * size, sizeof(uint64_t));
    return items == NULL ? NULL : memset(items, 0, count * size);
}

char *qn_arena_string(const qn_heap *heap, qn_arena *arena, const char *text, size_t length) {
    char *copy = qn_arena_take(heap, arena, length + 1, 1);
    if (copy != NULL) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

void qn_arena_free(const qn_heap *heap, qn_arena *arena) {
    for (qn_chunk *chunk = arena->first; chunk != NULL;) {
        qn_chunk *next = chunk->next;
        qn_heap_free(heap, chunk);
        chunk = next;
    }
    *arena = (qn_arena){0};
}
