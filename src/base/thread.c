#if !defined(_WIN32) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)
#endif

#include "base/thread.h"

#ifdef _WIN32

#include <windows.h>

bool qn_mutex_init(qn_mutex *mutex) {
    InitializeSRWLock((PSRWLOCK)mutex);
    return true;
}

void qn_mutex_destroy(qn_mutex *mutex) {
    (void)mutex;
}

void qn_mutex_lock(qn_mutex *mutex) {
    AcquireSRWLockExclusive((PSRWLOCK)mutex);
}

void qn_mutex_unlock(qn_mutex *mutex) {
    ReleaseSRWLockExclusive((PSRWLOCK)mutex);
}

bool qn_condition_init(qn_condition *condition) {
    InitializeConditionVariable((PCONDITION_VARIABLE)condition);
    return true;
}

void qn_condition_destroy(qn_condition *condition) {
    (void)condition;
}

void qn_condition_wait(qn_condition *condition, qn_mutex *mutex) {
    SleepConditionVariableSRW((PCONDITION_VARIABLE)condition, (PSRWLOCK)mutex, INFINITE, 0);
}

void qn_condition_wake_all(qn_condition *condition) {
    WakeAllConditionVariable((PCONDITION_VARIABLE)condition);
}

static DWORD WINAPI thread_main(void *argument) {
    qn_thread *thread = argument;
    thread->run(thread->context);
    return 0;
}

bool qn_thread_start(qn_thread *thread, void (*run)(void *context), void *context) {
    thread->run = run;
    thread->context = context;
    thread->handle = CreateThread(NULL, 0, thread_main, thread, 0, NULL);
    return thread->handle != NULL;
}

void qn_thread_join(qn_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

double qn_seconds(void) {
    LARGE_INTEGER now;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    return (double)now.QuadPart / (double)frequency.QuadPart;
}

#else

#include <time.h>

bool qn_mutex_init(qn_mutex *mutex) {
    return pthread_mutex_init(mutex, NULL) == 0;
}

void qn_mutex_destroy(qn_mutex *mutex) {
    pthread_mutex_destroy(mutex);
}

void qn_mutex_lock(qn_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

void qn_mutex_unlock(qn_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

bool qn_condition_init(qn_condition *condition) {
    return pthread_cond_init(condition, NULL) == 0;
}

void qn_condition_destroy(qn_condition *condition) {
    pthread_cond_destroy(condition);
}

void qn_condition_wait(qn_condition *condition, qn_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

void qn_condition_wake_all(qn_condition *condition) {
    pthread_cond_broadcast(condition);
}

static void *thread_main(void *argument) {
    qn_thread *thread = argument;
    thread->run(thread->context);
    return NULL;
}

bool qn_thread_start(qn_thread *thread, void (*run)(void *context), void *context) {
    thread->run = run;
    thread->context = context;
    return pthread_create(&thread->handle, NULL, thread_main, thread) == 0;
}

void qn_thread_join(qn_thread *thread) {
    pthread_join(thread->handle, NULL);
}

double qn_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
