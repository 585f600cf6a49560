#include "cli/support/memory.h"

#include <stdio.h>
#include <stdlib.h>

void exit_out_of_memory(void) {
    (void)fputs("quoin: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *resize_or_exit(void *block, size_t count, size_t size) {
    void *resized = qn_heap_resize(STANDARD_HEAP, block, count, size);
    if (resized == NULL) {
        exit_out_of_memory();
    }
    return resized;
}
