#include "state/snapshot/pool.h"

typedef struct qn_pool_piece {
    struct qn_pool_piece *next;
} qn_pool_piece;

void *qn_pool_take(qn_pool *pool, size_t count, size_t size) {
    const size_t overhead = sizeof(qn_pool_piece) + QN_MAX_TYPE_ALIGN;
    if (size > 0 && count > (PTRDIFF_MAX - overhead) / size) {
        qn_fail(pool->world, QN_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    qn_pool_piece *piece = qn_memory_resize(pool->world, NULL, overhead + count * size);
    if (piece == NULL) {
        return NULL;
    }
    piece->next = pool->pieces;
    pool->pieces = piece;
    char *start = (char *)(piece + 1);
    return start + ((0 - (uintptr_t)start) & (QN_MAX_TYPE_ALIGN - 1));
}

void *qn_pool_zeroed(qn_pool *pool, size_t count, size_t size) {
    void *memory = qn_pool_take(pool, count, size);
    return memory == NULL ? NULL : memset(memory, 0, count * size);
}

void qn_pool_free(qn_pool *pool) {
    while (pool->pieces != NULL) {
        qn_pool_piece *piece = pool->pieces;
        pool->pieces = piece->next;
        qn_memory_resize(pool->world, piece, 0);
    }
}
