// Memory for the length of one call, which is released all at once.
#ifndef QUOIN_STATE_SNAPSHOT_POOL_H
#define QUOIN_STATE_SNAPSHOT_POOL_H

#include <quoin/quoin.h>

typedef struct qn_pool {
    const qn_world *world;
    struct qn_pool_piece *pieces;
} qn_pool;

// Both are aligned for any type. They return null on failure, which they report.
void *qn_pool_take(qn_pool *pool, size_t count, size_t size);
void *qn_pool_zeroed(qn_pool *pool, size_t count, size_t size);

void qn_pool_free(qn_pool *pool);

#endif
