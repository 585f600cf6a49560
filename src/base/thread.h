// Threads, locks, atomics and the clock, over POSIX or Windows.
#ifndef QUOIN_BASE_THREAD_H
#define QUOIN_BASE_THREAD_H

#include <quoin/base.h>

#ifdef _WIN32
// Slim locks, condition variables and handles are each the size of a pointer.
typedef void *qn_mutex;
typedef void *qn_condition;
typedef void *qn_thread_handle;
#else
#include <pthread.h>
typedef pthread_mutex_t qn_mutex;
typedef pthread_cond_t qn_condition;
typedef pthread_t qn_thread_handle;
#endif

typedef struct qn_thread {
    qn_thread_handle handle;
    void (*run)(void *context);
    void *context;
} qn_thread;

bool qn_mutex_init(qn_mutex *mutex);
void qn_mutex_destroy(qn_mutex *mutex);
void qn_mutex_lock(qn_mutex *mutex);
void qn_mutex_unlock(qn_mutex *mutex);

bool qn_condition_init(qn_condition *condition);
void qn_condition_destroy(qn_condition *condition);
void qn_condition_wait(qn_condition *condition, qn_mutex *mutex);
void qn_condition_wake_all(qn_condition *condition);

// `thread` must stay where it is until it has been joined.
bool qn_thread_start(qn_thread *thread, void (*run)(void *context), void *context);
void qn_thread_join(qn_thread *thread);

// From a clock that never goes back.
double qn_seconds(void);

// Whole reads and writes of a word that threads share. They order nothing.
#ifndef _MSC_VER
QN_INLINE uint32_t qn_atomic_load(const uint32_t *word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
QN_INLINE void qn_atomic_store(uint32_t *word, uint32_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

// Returns the value before.
// NOLINTNEXTLINE(readability-non-const-parameter)
QN_INLINE uint32_t qn_atomic_increment(uint32_t *word) {
    return __atomic_fetch_add(word, 1, __ATOMIC_RELAXED);
}

// These two do order: whoever acquires a value sees all that was written before it was released.
QN_INLINE uint32_t qn_atomic_acquire(const uint32_t *word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
QN_INLINE void qn_atomic_release(uint32_t *word, uint32_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}
#else
#include <intrin.h>

QN_INLINE uint32_t qn_atomic_load(const uint32_t *word) {
    return *(const volatile uint32_t *)word;
}

QN_INLINE void qn_atomic_store(uint32_t *word, uint32_t value) {
    *(volatile uint32_t *)word = value;
}

QN_INLINE uint32_t qn_atomic_increment(uint32_t *word) {
    return (uint32_t)_InterlockedExchangeAdd((volatile long *)word, 1);
}

QN_INLINE uint32_t qn_atomic_acquire(const uint32_t *word) {
    return (uint32_t)_InterlockedOr((volatile long *)word, 0);
}

QN_INLINE void qn_atomic_release(uint32_t *word, uint32_t value) {
    _InterlockedExchange((volatile long *)word, (long)value);
}
#endif

#endif
