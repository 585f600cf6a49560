#define _XOPEN_SOURCE 700

#include "cli/session/load.h"
#include "cli/output/progress.h"
#include "cli/session/script.h"
#include "cli/support/text.h"

#include <quoin/snapshot.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    LARGE_FILE = 1 << 16 // bytes; a smaller one loads too quickly to need a line of progress
};

static void keep_problem(const qn_scene_problem *problem, void *context) {
    qn_write_text(context, "quoin: warning: ");
    text_write_printable(context, problem->text);
    qn_write_text(context, "; it is saved as null\n");
}

// A save to another file loses each "@name". They are the problems of a load that succeeds once it
// allows them.
static qn_status load_for_saving(session *work, const qn_scene_desc *desc) {
    qn_writer unbound = text_writer();
    qn_scene_desc strict = {.path = desc->path, .on_problem = keep_problem, .context = &unbound};
    qn_error_handler handler = qn_world_set_error_handler(work->world, (qn_error_handler){0});
    qn_status status = qn_scene_load(work->world, &strict, NULL);
    qn_world_set_error_handler(work->world, handler);
    if (status != QN_OK && unbound.length == 0) {
        session_print_error(qn_last_error(work->world), work);
    } else if (status != QN_OK) {
        status = qn_scene_load(work->world, desc, NULL);
        if (status == QN_OK && work->save_path != NULL &&
            !session_is_same_file(work->save_path, desc->path)) {
            (void)text_flush(&unbound, stderr);
        } else if (status == QN_OK) {
            qn_write_text(&work->losses, unbound.buffer);
        }
    }
    qn_writer_free(&unbound);
    return status;
}

static qn_status load_scene(session *work, const char *path) {
    // Only the program that a scene was written for can bind its outside entities.
    qn_scene_desc desc = {
        .path = path, .allow_unbound = true, .on_problem = session_print_problem, .context = work};
    const bool saves = work->save_path != NULL || work->may_save;
    qn_status status =
        saves ? load_for_saving(work, &desc) : qn_scene_load(work->world, &desc, NULL);
    work->problems_listed = false;
    return status;
}

bool session_is_same_file(const char *first, const char *second) {
    // Two hard links do not count, since a save separates them.
    char *a = realpath(first, NULL);
    char *b = realpath(second, NULL);
    const bool same = a != NULL && b != NULL && strcmp(a, b) == 0;
    free(a);
    free(b);
    return same;
}

bool session_names_snapshot(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && strcasecmp(dot, ".qns") == 0;
}

static void print_warning(const char *message, void *context) {
    (void)context;
    text_print_message("quoin: warning: ", message);
}

static bool load_file(session *work, const char *path, bool replace) {
    struct stat file;
    progress task;
    progress_begin(&task, "loading", path,
                   stat(path, &file) == 0 && (file.st_size > LARGE_FILE || S_ISFIFO(file.st_mode)));
    qn_snapshot_load_desc desc = {.path = path,
                                  .replace = replace,
                                  .merge = !replace && qn_world_get_stats(work->world).entities > 0,
                                  .progress = {progress_note, &task},
                                  .on_warning = print_warning};
    qn_status status = session_names_snapshot(path) ? qn_snapshot_load(work->world, &desc)
                                                    : load_scene(work, path);
    progress_end(&task);
    return status == QN_OK;
}

bool session_load(session *work, const char *path) {
    return script_has_extension(path) ? script_run(work, path, NULL) : load_file(work, path, false);
}

bool session_replace_world(session *work, const char *snapshot_path) {
    return load_file(work, snapshot_path, true);
}
