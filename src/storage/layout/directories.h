// What the components' directories share; see storage/index/directory.h.
#ifndef QUOIN_STORAGE_LAYOUT_DIRECTORIES_H
#define QUOIN_STORAGE_LAYOUT_DIRECTORIES_H

#include "base/compiler.h"

typedef struct qn_directories {
    uint32_t size;     // how many tables every directory has room for
    uint32_t unearned; // how many were granted although their components' weight is too low
    char **no_arrays;  // `size` nulls, which send inlined calls to the library
} qn_directories;

#endif
