// The built-in worker threads, behind the same two calls that a host's job system has.
#ifndef QUOIN_SCHEDULE_RUN_POOL_H
#define QUOIN_SCHEDULE_RUN_POOL_H

#include "base/heap.h"

// The waves of a step follow each other closely, so a thread looks for a while before it sleeps.
enum {
    QN_LOOKS_BEFORE_SLEEP = 20000
};

typedef struct qn_thread_pool qn_thread_pool;

// Null if memory runs out. It makes do with fewer workers if the system will not start them all.
qn_thread_pool *qn_thread_pool_create(const qn_heap *heap, uint32_t workers);
void qn_thread_pool_destroy(const qn_heap *heap, qn_thread_pool *pool);
qn_jobs qn_thread_pool_jobs(qn_thread_pool *pool);

#endif
