// The command's own memory. It has nothing to save, so running out of that ends it with status 1.
#ifndef QUOIN_CLI_SUPPORT_MEMORY_H
#define QUOIN_CLI_SUPPORT_MEMORY_H

#include "sdk/memory.h"

_Noreturn void exit_out_of_memory(void);

// The calling thread's way to the C library's heap, so blocks and vectors' items are released with
// `free`. It refuses only a size that cannot be counted.
const qn_heap *command_heap(void);

// As realloc, for `count` items. The result is never null.
void *resize_or_exit(void *block, size_t count, size_t size);

// Adds an item to a QN_VECTOR.
#define push_or_exit(vector, item)                    \
    do {                                              \
        if (!qn_push(command_heap(), vector, item)) { \
            exit_out_of_memory();                     \
        }                                             \
    } while (0)

#endif
