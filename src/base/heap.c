#include "base/heap.h"

#include <assert.h>
#include <stdlib.h>

static void *standard_resize(void *block, size_t size, void *context) {
    (void)context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    return block == NULL ? malloc(size) : realloc(block, size);
}

qn_heap qn_heap_make(qn_allocator allocator) {
    if (allocator.resize == NULL) {
        allocator.resize = standard_resize;
    }
    return (qn_heap){.allocator = allocator};
}

static void *call_allocator(const qn_heap *heap, void *block, size_t size) {
    if (heap->lock != NULL) {
        qn_mutex_lock(heap->lock);
    }
    void *result = NULL;
    if (QN_LIKELY(heap->ceiling == 0) || size == 0 || heap->requested + size <= heap->ceiling) {
        result = heap->allocator.resize(block, size, heap->allocator.context);
        ((qn_heap *)heap)->requested += size;
    }
    if (heap->lock != NULL) {
        qn_mutex_unlock(heap->lock);
    }
    return result;
}

void *qn_heap_resize(const qn_heap *heap, void *block, size_t count, size_t size) {
    // Two numbers of less than half the bits cannot overflow, which spares most calls a division.
    bool are_small = (count | size) >> (sizeof(size_t) * 4 - 1) == 0;
    if (!are_small && size != 0 && count > PTRDIFF_MAX / size) {
        return NULL;
    }
    return call_allocator(heap, block, QN_MAX(count * size, 1));
}

void *qn_heap_zeroed(const qn_heap *heap, size_t count, size_t size) {
    void *block = qn_heap_resize(heap, NULL, count, size);
    return block == NULL ? NULL : memset(block, 0, count * size);
}

void qn_heap_free(const qn_heap *heap, const void *block) {
    if (block != NULL) {
        call_allocator(heap, (void *)block, 0);
    }
}

char *qn_heap_string(const qn_heap *heap, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = qn_heap_resize(heap, NULL, size, 1);
    return copy == NULL ? NULL : memcpy(copy, text, size);
}

uint32_t qn_grown_capacity(uint32_t capacity, size_t needed) {
    // The margin lets a row be rounded up to a whole group of blocks without overflow.
    const uint64_t most = UINT32_MAX - 8191;
    if (needed > most) {
        return 0;
    }
    // Without spare room, each reservation moves its array, and one that is too small overflows.
    if (QN_STRESS && needed <= 64) {
        return QN_MAX((uint32_t)needed, QN_MAX(capacity, 1));
    }
    uint64_t grown = QN_MAX((uint64_t)capacity * 2, 4);
    return (uint32_t)QN_MIN(QN_MAX(grown, needed), most);
}

bool qn_heap_grow(const qn_heap *heap, void *items, uint32_t *capacity, size_t needed, size_t size,
                  bool zeroed) {
    assert(needed > *capacity);
    uint32_t grown = qn_grown_capacity(*capacity, needed);
    char *block;
    memcpy(&block, items, sizeof block);
    block = grown == 0 ? NULL : qn_heap_resize(heap, block, grown, size);
    if (block == NULL) {
        return false;
    }
    if (zeroed) {
        memset(block + *capacity * size, 0, (grown - *capacity) * size);
    }
    memcpy(items, &block, sizeof block);
    *capacity = grown;
    return true;
}

bool qn_heap_shrink(const qn_heap *heap, void *items, uint32_t *capacity, uint32_t count,
                    size_t size) {
    char *block;
    memcpy(&block, items, sizeof block);
    if (count < *capacity) {
        block = qn_heap_resize(heap, block, count, size);
        if (block == NULL) {
            return false;
        }
        memcpy(items, &block, sizeof block);
        *capacity = count;
    }
    return true;
}
