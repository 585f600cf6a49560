// An allocator that counts, and fails on request. Every resize moves the block and spoils the old
// bytes, so that a pointer kept across one shows at once.
#ifndef QUOIN_TESTS_ALLOCATOR_H
#define QUOIN_TESTS_ALLOCATOR_H

#include <quoin/world.h>

typedef enum failure_mode {
    FAIL_ONCE,
    FAIL_FROM_THEN_ON,
} failure_mode;

// Zeroed, it never fails.
typedef struct counting_allocator {
    size_t allocations; // requests for memory, the refused ones included
    size_t refusals;
    size_t live_blocks; // what has leaked, once the world is gone
    size_t live_bytes;
    size_t max_bytes; // what would take `live_bytes` above it fails; zero: no cap
    size_t fail_at;   // the value of `allocations` that fails; zero: none
    failure_mode mode;
} counting_allocator;

qn_allocator allocator_hooks(counting_allocator *allocator);

// Fails the nth allocation from now, counted from one.
void allocator_fail(counting_allocator *allocator, size_t nth, failure_mode mode);
void allocator_recover(counting_allocator *allocator);

#endif
