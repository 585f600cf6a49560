// A line on standard error for each second that a load or a save takes.
#ifndef QUOIN_CLI_OUTPUT_PROGRESS_H
#define QUOIN_CLI_OUTPUT_PROGRESS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

// It must not move until it has ended.
typedef struct progress {
    const char *verb;
    const char *path;
    atomic_int percent; // negative while it is unknown
    bool ticking;
    int wake[2]; // a pipe; closing it stops the thread
    pthread_t thread;
} progress;

// Work that is not `large` is never told of, nor is any if no thread can be had.
void progress_begin(progress *task, const char *verb, const char *path, bool large);
void progress_end(progress *task);

// For qn_progress, with the task as its context.
void progress_note(double share, void *context);

#endif
