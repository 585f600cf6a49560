#include "inspect/core/failures.h"

#include <stdio.h>
#include <string.h>

// `path` is null for the step.
static qn_kept_failure *find_failure(qn_failure_list *list, const char *path) {
    for (size_t i = 0; i < list->count; i++) {
        qn_kept_failure *failure = &list->items[i];
        if (failure->is_of_step != (path == NULL)) {
            continue;
        }
        if (path == NULL || strncmp(failure->path, path, sizeof failure->path - 1) == 0) {
            return failure;
        }
    }
    return NULL;
}

static void forget_failure(qn_failure_list *list, qn_kept_failure *failure) {
    if (failure != NULL) {
        list->count--;
        size_t later = list->count - (size_t)(failure - list->items);
        memmove(failure, failure + 1, later * sizeof *failure);
    }
}

static void keep_failure(qn_failure_list *list, const char *path, const char *message) {
    qn_kept_failure *failure = find_failure(list, path);
    if (failure == NULL) {
        if (list->count == QN_KEPT_FAILURES) {
            forget_failure(list, &list->items[0]);
        }
        failure = &list->items[list->count++];
        failure->is_of_step = path == NULL;
        failure->id = ++list->last_id;
        (void)snprintf(failure->path, sizeof failure->path, "%s", path != NULL ? path : "");
    }
    (void)snprintf(failure->message, sizeof failure->message, "%s", message);
}

void qn_failures_note_file(qn_failure_list *list, const char *path, const char *error) {
    if (error != NULL) {
        keep_failure(list, path, error);
        return;
    }
    forget_failure(list, find_failure(list, path));
    list->step_may_be_mended = true;
}

// A system may fail in one step out of many, so a good step alone does not show that it is mended.
void qn_failures_note_step(qn_failure_list *list, const char *error) {
    if (error != NULL) {
        keep_failure(list, NULL, error);
    } else if (list->step_may_be_mended) {
        forget_failure(list, find_failure(list, NULL));
    }
    list->step_may_be_mended = false;
}

void qn_failures_dismiss(qn_failure_list *list, uint64_t id) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].id == id) {
            forget_failure(list, &list->items[i]);
            return;
        }
    }
}
