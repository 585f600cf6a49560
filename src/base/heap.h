// A world's memory, and arrays that grow in it. A failed call leaves what it was given as it was.
#ifndef QUOIN_BASE_HEAP_H
#define QUOIN_BASE_HEAP_H

#include "base/compiler.h"
#include "base/thread.h"

#include <quoin/world.h>

typedef struct qn_heap {
    qn_allocator allocator;
    qn_mutex *lock;     // set while several threads run
    uint64_t requested; // bytes, ever; it counts even through a pointer to const
    uint64_t ceiling;   // unless zero, a request that would take `requested` past it is refused
} qn_heap;

// Counts memory that was kept for reuse as requested anew. Not while several threads run.
QN_INLINE void qn_heap_count_reuse(const qn_heap *heap, size_t bytes) {
    ((qn_heap *)heap)->requested += bytes;
}

// A zeroed allocator stands for the C library's.
qn_heap qn_heap_make(qn_allocator allocator);

// Room for `count` items, which is never null on success, even for none.
void *qn_heap_resize(const qn_heap *heap, void *block, size_t count, size_t size);
void *qn_heap_zeroed(const qn_heap *heap, size_t count, size_t size);
void qn_heap_free(const qn_heap *heap, const void *block);
char *qn_heap_string(const qn_heap *heap, const char *text);

// The capacity to grow to so that `needed` items fit, or zero if they cannot be numbered.
uint32_t qn_grown_capacity(uint32_t capacity, size_t needed);

#define QN_VECTOR(type)    \
    struct {               \
        type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

// Makes room for `needed` items in all. The zeroed form is for arrays that are indexed directly.
// NOLINTBEGIN(bugprone-sizeof-expression)
#define qn_reserve(heap, vector, needed)                                                        \
    ((size_t)(needed) <= (vector)->capacity ||                                                  \
     qn_heap_grow(heap, &(vector)->items, &(vector)->capacity, needed, sizeof *(vector)->items, \
                  false))
#define qn_reserve_zeroed(heap, vector, needed)                                                 \
    ((size_t)(needed) <= (vector)->capacity ||                                                  \
     qn_heap_grow(heap, &(vector)->items, &(vector)->capacity, needed, sizeof *(vector)->items, \
                  true))

#define qn_push(heap, vector, item)                           \
    (qn_reserve(heap, vector, (size_t)(vector)->count + 1) && \
     ((vector)->items[(vector)->count++] = (item), true))

// Removes an item and keeps the order of the rest.
#define qn_erase(vector, index)                                       \
    memmove((vector)->items + (index), (vector)->items + (index) + 1, \
            (--(vector)->count - (index)) * sizeof *(vector)->items)
// NOLINTEND(bugprone-sizeof-expression)

// `items` is the address of the array's pointer.
bool qn_heap_grow(const qn_heap *heap, void *items, uint32_t *capacity, size_t needed, size_t size,
                  bool zeroed);
bool qn_heap_shrink(const qn_heap *heap, void *items, uint32_t *capacity, uint32_t count,
                    size_t size);

#endif
