#include "schedule/pool.h"

// The lock guards everything; the two counts are also looked at without it, as a hint.
struct qn_pool {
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

// Called with the lock held.
static void wait_until(qn_pool *pool, const uint32_t *count, bool zero) {
    qn_mutex_unlock(&pool->lock);
    for (int looks = 0; looks < QN_LOOKS_BEFORE_SLEEP && (qn_atomic_load(count) == 0) != zero;) {
        looks++;
    }
    qn_mutex_lock(&pool->lock);
    while ((*count == 0) != zero && !pool->stopping) {
        qn_condition_wait(&pool->changed, &pool->lock);
    }
}

static void run_worker(void *context) {
    qn_pool *pool = context;
    qn_mutex_lock(&pool->lock);
    for (wait_until(pool, &pool->unclaimed, false); !pool->stopping;
         wait_until(pool, &pool->unclaimed, false)) {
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
    qn_pool *pool = context;
    qn_mutex_lock(&pool->lock);
    pool->work = work;
    pool->job = job;
    qn_atomic_store(&pool->unclaimed, count);
    qn_condition_wake_all(&pool->changed);
    qn_mutex_unlock(&pool->lock);
    return pool;
}

static void finish(void *started, void *context) {
    (void)started;
    qn_pool *pool = context;
    qn_mutex_lock(&pool->lock);
    qn_atomic_store(&pool->unclaimed, 0);
    wait_until(pool, &pool->running, true);
    qn_mutex_unlock(&pool->lock);
}

qn_jobs qn_pool_jobs(qn_pool *pool) {
    return (qn_jobs){start, finish, pool};
}

qn_pool *qn_pool_create(const qn_heap *heap, uint32_t workers) {
    qn_pool *pool = qn_heap_zeroed(heap, 1, sizeof *pool + workers * sizeof(qn_thread));
    if (pool != NULL && qn_mutex_init(&pool->lock)) {
        if (qn_condition_init(&pool->changed)) {
            while (pool->count < workers &&
                   qn_thread_start(&pool->threads[pool->count], run_worker, pool)) {
                pool->count++;
            }
            return pool;
        }
        qn_mutex_destroy(&pool->lock);
    }
    qn_heap_free(heap, pool);
    return NULL;
}

void qn_pool_destroy(const qn_heap *heap, qn_pool *pool) {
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
