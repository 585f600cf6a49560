#define _POSIX_C_SOURCE 200809L

#include "cli/session/session.h"
#include "cli/output/progress.h"
#include "cli/output/text.h"
#include "cli/session/script.h"
#include "cli/session/spawners.h"

#include <quoin/save.h>
#include <quoin/scene.h>
#include <quoin/snapshot.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

// Less is done with at once.
enum {
    LARGE_FILE = 1 << 16,
    LARGE_WORLD = 1 << 12,
};

// A message may quote the user's text.
static void print_lines(const char *prefix, const char *message) {
    text out = {0};
    text_add(&out, prefix);
    text_add_lines(&out, message);
    (void)text_flush(&out, stderr);
    text_free(&out);
}

static void print_error(const qn_error *error, void *context) {
    session *work = context;
    work->failed = true;
    if (!work->problems_listed && !work->is_abandoned) {
        print_lines("quoin: ", error->message);
    }
}

void session_print_problem(const qn_scene_problem *problem, void *context) {
    session *work = context;
    work->problems_listed = true;
    print_lines("", problem->text);
}

static bool create_world(session *work) {
    work->world = qn_world_create(
        &(qn_world_desc){.on_error = {print_error, work}, .threads = work->threads});
    return work->world != NULL;
}

bool session_open(session *work) {
    return session_open_threaded(work, 1);
}

bool session_open_threaded(session *work, uint32_t threads) {
    *work = (session){.threads = threads};
    return create_world(work);
}

bool session_restart(session *work) {
    session_close(work);
    work->failed = false;
    work->is_abandoned = false;
    return create_world(work);
}

static void keep_problem(const qn_scene_problem *problem, void *context) {
    text_add(context, "quoin: warning: ");
    text_add_printable(context, problem->text);
    text_add(context, "; it is saved as null\n");
}

// A save loses each "@name". They are the problems of a load that succeeds once it allows them.
static qn_status load_for_saving(session *work, const qn_scene_desc *desc) {
    text unbound = {0};
    qn_scene_desc strict = {.path = desc->path, .on_problem = keep_problem, .context = &unbound};
    qn_error_handler handler = qn_world_set_error_handler(work->world, (qn_error_handler){0});
    qn_status status = qn_scene_load(work->world, &strict, NULL);
    qn_world_set_error_handler(work->world, handler);
    if (status != QN_OK && unbound.length == 0) {
        print_error(qn_last_error(work->world), work);
    } else if (status != QN_OK && (status = qn_scene_load(work->world, desc, NULL)) == QN_OK) {
        (void)text_flush(&unbound, stderr);
    }
    text_free(&unbound);
    return status;
}

static qn_status load_scene(session *work, const char *path) {
    // Only the program that a scene was written for can bind its outside entities.
    qn_scene_desc desc = {
        .path = path, .allow_unbound = true, .on_problem = session_print_problem, .context = work};
    qn_status status = work->save_path != NULL ? load_for_saving(work, &desc)
                                               : qn_scene_load(work->world, &desc, NULL);
    work->problems_listed = false;
    return status;
}

bool session_names_snapshot(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && strcasecmp(dot, ".qns") == 0;
}

static void print_warning(const char *message, void *context) {
    (void)context;
    print_lines("quoin: warning: ", message);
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
    return script_is_named(path) ? script_run(work, path, NULL) : load_file(work, path, false);
}

bool session_replace_world(session *work, const char *snapshot_path) {
    return load_file(work, snapshot_path, true);
}

bool session_may_replace(const char *path) {
    if (path == NULL || session_names_snapshot(path)) {
        return true;
    }
    // In a world of its own, the file is read by its own types and not by those that replace them.
    session scratch;
    qn_status status =
        session_open(&scratch) ? qn_scene_check_replace(scratch.world, path) : QN_ERROR_MEMORY;
    session_close(&scratch);
    if (status == QN_ERROR_CONFLICT) {
        (void)fputs("quoin: nothing is saved; save to another file, or remove this one first\n",
                    stderr);
    }
    return status == QN_OK;
}

bool session_save(session *work) {
    const char *path = work->save_path;
    if (work->failed || path == NULL) {
        return !work->failed;
    }
    if (!session_names_snapshot(path) && !spawners_record(work)) {
        return false;
    }
    progress task;
    progress_begin(&task, "saving", path, qn_world_get_stats(work->world).entities > LARGE_WORLD);
    qn_snapshot_save_desc desc = {work->compress, {progress_note, &task}};
    qn_status status = session_names_snapshot(path) ? qn_snapshot_save(work->world, path, &desc)
                                                    : qn_scene_save(work->world, path, NULL);
    progress_end(&task);
    return status == QN_OK;
}

void session_close(session *work) {
    script_close(work);
    qn_world_destroy(work->world);
    work->world = NULL;
    free((void *)work->spawners);
    work->spawners = NULL;
    work->spawner_count = 0;
}
