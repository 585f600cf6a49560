#include "allocator.h"

#include "base/compiler.h"

#include <stdlib.h>
#include <string.h>

typedef union block_header {
    size_t size;
    max_align_t alignment;
} block_header;

enum {
    FRESH_BYTE = 0xcd,
    SPOILT_BYTE = 0xdd,
};

// Volatile, or the compiler would drop the writes that come just before a free.
static void *(*const volatile fill)(void *, int, size_t) = memset;

static size_t size_of(const void *block) {
    return block == NULL ? 0 : ((const block_header *)block - 1)->size;
}

static void release(counting_allocator *allocator, void *block) {
    if (block == NULL) {
        return;
    }
    allocator->live_blocks--;
    allocator->live_bytes -= size_of(block);
    fill(block, SPOILT_BYTE, size_of(block));
    free((block_header *)block - 1);
}

static bool must_fail(const counting_allocator *allocator) {
    if (allocator->fail_at == 0) {
        return false;
    }
    return allocator->mode == FAIL_ONCE ? allocator->allocations == allocator->fail_at
                                        : allocator->allocations >= allocator->fail_at;
}

static void *resize(void *block, size_t size, void *context) {
    counting_allocator *allocator = context;
    if (size == 0) {
        release(allocator, block);
        return NULL;
    }
    // The stress build moves a block by asking for the size that it has.
    bool counts = !QN_STRESS || size != size_of(block);
    allocator->allocations += counts;
    bool refused = (counts && must_fail(allocator)) || size > PTRDIFF_MAX - sizeof(block_header) ||
                   (allocator->max_bytes != 0 &&
                    allocator->live_bytes - size_of(block) + size > allocator->max_bytes);
    block_header *header = refused ? NULL : malloc(sizeof(block_header) + size);
    if (header == NULL) {
        allocator->refusals++;
        return NULL;
    }
    header->size = size;
    fill(header + 1, FRESH_BYTE, size);
    if (block != NULL) {
        memcpy(header + 1, block, size_of(block) < size ? size_of(block) : size);
    }
    release(allocator, block);
    allocator->live_blocks++;
    allocator->live_bytes += size;
    return header + 1;
}

qn_allocator allocator_hooks(counting_allocator *allocator) {
    return (qn_allocator){resize, allocator};
}

void allocator_fail(counting_allocator *allocator, size_t nth, failure_mode mode) {
    allocator->fail_at = allocator->allocations + nth;
    allocator->mode = mode;
}

void allocator_recover(counting_allocator *allocator) {
    allocator->fail_at = 0;
}
