// The failures that have yet to be dealt with, one for each source. They take no memory of the
// world's, as running out of that is among them.
#ifndef QUOIN_INSPECT_CORE_FAILURES_H
#define QUOIN_INSPECT_CORE_FAILURES_H

#include <quoin/quoin.h>

enum {
    QN_KEPT_FAILURES = 32
};

typedef struct qn_kept_failure {
    bool is_of_step;
    char path[QN_MAX_ERROR_TEXT]; // of the file; empty for a step
    char message[QN_MAX_ERROR_TEXT];
    uint64_t id; // new each time that its source fails after having been sound
} qn_kept_failure;

typedef struct qn_failure_list {
    qn_kept_failure items[QN_KEPT_FAILURES]; // oldest first
    size_t count;
    uint64_t last_id;
    bool step_may_be_mended; // a file was reloaded since the last step that failed
} qn_failure_list;

// `error` is null on success.
void qn_failures_note_file(qn_failure_list *list, const char *path, const char *error);
void qn_failures_note_step(qn_failure_list *list, const char *error);

// Does nothing if there is no such failure.
void qn_failures_dismiss(qn_failure_list *list, uint64_t id);

#endif
