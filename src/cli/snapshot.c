#define _POSIX_C_SOURCE 200809L

#include "snapshot.h"
#include "text.h"

#include <quoin/snapshot.h>

#include <string.h>
#include <strings.h>
#include <time.h>

typedef struct task {
    const char *verb;
    const char *path;
    double told; // when it began, or last told
} task;

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void print_line(const char *start, const char *middle, const char *end) {
    text out = {0};
    text_add(&out, start);
    text_add_printable(&out, middle);
    text_add(&out, end);
    (void)text_flush(&out, stderr);
    text_free(&out);
}

static void print_progress(double share, void *context) {
    task *doing = context;
    if (seconds() - doing->told >= 1) {
        char percent[sizeof ": 100%\n"];
        (void)snprintf(percent, sizeof percent, ": %.0f%%\n", 100 * share);
        print_line(doing->verb, doing->path, percent);
        doing->told = seconds();
    }
}

static void print_warning(const char *message, void *context) {
    (void)context;
    print_line("quoin: warning: ", message, "\n");
}

bool snapshot_is_named(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && strcasecmp(dot, ".qns") == 0;
}

bool snapshot_load(const session *work, const char *path) {
    task loading = {"quoin: loading ", path, seconds()};
    qn_snapshot_load_desc desc = {.path = path,
                                  .merge = qn_world_get_stats(work->world).entities > 0,
                                  .progress = {print_progress, &loading},
                                  .on_warning = print_warning};
    return qn_snapshot_load(work->world, &desc) == QN_OK;
}

bool snapshot_save(const session *work, const char *path) {
    task saving = {"quoin: saving ", path, seconds()};
    qn_snapshot_save_desc desc = {work->compress, {print_progress, &saving}};
    return qn_snapshot_save(work->world, path, &desc) == QN_OK;
}
