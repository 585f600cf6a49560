#include "schedule/run/pool.h"

#include <assert.h>

// The lock guards everything; the two counts are also looked at without it, as a hint.
struct qn_thread_pool {
    qn_mutex lock;
    qn_condition changed;
    void (*work)(void *job);
    void *job;
    uint32_t unclaimed; // calls that may yet begin
    uint32_t running;
    bool stopping;
    uint32_t count;
    qn_thread threads[];
};

// Waits until a count is zero, or until it is not. Called with the lock held.
static void wait_until(qn_thread_pool *pool, const uint32_t *count, bool zero) {
    qn_mutex_unlock(&pool->lock);
    for (int looks = 0; looks < QN_LOOKS_BEFORE_SLEEP; looks++) {
        if ((qn_atomic_load(count) == 0) == zero) {
            break;
        }
    }
    qn_mutex_lock(&pool->lock);
    while ((*count == 0) != zero && !pool->stopping) {
        qn_condition_wait(&pool->changed, &pool->lock);
    }
}

static void run_worker(void *context) {
    qn_thread_pool *pool = context;
    qn_mutex_lock(&pool->lock);
    for (;;) {
        wait_until(pool, &pool->unclaimed, false);
        if (pool->stopping) {
            break;
        }
        qn_atomic_store(&pool->unclaimed, pool->unclaimed - 1);
        qn_atomic_store(&pool->running, pool->running + 1);
        qn_mutex_unlock(&pool->lock);
        pool->work(pool->job);
        qn_mutex_lock(&pool->lock);
        qn_atomic_store(&pool->running, pool->running - 1);
        if (pool->running == 0) {
            qn_condition_wake_all(&pool->changed);
        }
    }
    qn_mutex_unlock(&pool->lock);
}

static void *start(void (*work)(void *job), void *job, uint32_t count, void *context) {
    qn_thread_pool *pool = context;
    qn_mutex_lock(&pool->lock);
    assert(pool->unclaimed == 0 && pool->running == 0);
    pool->work = work;
    pool->job = job;
    qn_atomic_store(&pool->unclaimed, count);
    qn_condition_wake_all(&pool->changed);
    qn_mutex_unlock(&pool->lock);
    return pool;
}

static void finish(void *started, void *context) {
    (void)started;
    qn_thread_pool *pool = context;
    qn_mutex_lock(&pool->lock);
    // The stepping thread has done whatever was left, so calls that have not begun never need to.
    qn_atomic_store(&pool->unclaimed, 0);
    wait_until(pool, &pool->running, true);
    qn_mutex_unlock(&pool->lock);
}

qn_jobs qn_thread_pool_jobs(qn_thread_pool *pool) {
    return (qn_jobs){start, finish, pool};
}

qn_thread_pool *qn_thread_pool_create(const qn_heap *heap, uint32_t workers) {
    qn_thread_pool *pool = qn_heap_zeroed(heap, 1, sizeof *pool + workers * sizeof(qn_thread));
    if (pool == NULL || !qn_mutex_init(&pool->lock)) {
        qn_heap_free(heap, pool);
        return NULL;
    }
    if (!qn_condition_init(&pool->changed)) {
        qn_mutex_destroy(&pool->lock);
        qn_heap_free(heap, pool);
        return NULL;
    }
    for (; pool->count < workers; pool->count++) {
        if (!qn_thread_start(&pool->threads[pool->count], run_worker, pool)) {
            break;
        }
    }
    return pool;
}

void qn_thread_pool_destroy(const qn_heap *heap, qn_thread_pool *pool) {
    if (pool == NULL) {
        return;
    }
    qn_mutex_lock(&pool->lock);
    pool->stopping = true;
    qn_condition_wake_all(&pool->changed);
    qn_mutex_unlock(&pool->lock);
    for (uint32_t i = 0; i < pool->count; i++) {
        qn_thread_join(&pool->threads[i]);
    }
    qn_condition_destroy(&pool->changed);
    qn_mutex_destroy(&pool->lock);
    qn_heap_free(heap, pool);
}
