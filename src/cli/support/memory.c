#include "cli/support/memory.h"

#include <stdio.h>
#include <stdlib.h>

void exit_out_of_memory(void) {
    (void)fputs("quoin: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static void *resize_block(void *block, size_t size, void *context) {
    (void)context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    void *resized = realloc(block, size);
    if (resized == NULL) {
        exit_out_of_memory();
    }
    return resized;
}

const qn_heap *command_heap(void) {
    // A heap counts what it hands out, so threads cannot share one.
    static _Thread_local qn_heap heap = {.allocator.resize = resize_block};
    return &heap;
}

void *resize_or_exit(void *block, size_t count, size_t size) {
    void *resized = qn_heap_resize(command_heap(), block, count, size);
    if (resized == NULL) {
        exit_out_of_memory();
    }
    return resized;
}
