#include "cli/live/watch.h"
#include "cli/session/script.h"
#include "cli/support/text.h"

#include <stdlib.h>
#include <string.h>

static void count_change(const qn_scene_change *change, void *context) {
    file_watch *watch = context;
    watch->counts[change->kind]++;
    qn_inspector_on_change(change, watch->inspector);
}

static void print_problem(const qn_scene_problem *problem, void *context) {
    file_watch *watch = context;
    session_print_problem(problem, watch->work);
    qn_inspector_on_problem(problem, watch->inspector);
}

static void report_reload(file_watch *watch, const char *path, bool done) {
    static const char *const words[] = {
        [QN_SCENE_MIGRATE] = "migrated",  [QN_SCENE_SPAWN] = "spawned",
        [QN_SCENE_DESPAWN] = "despawned", [QN_SCENE_ADD] = "added",
        [QN_SCENE_SET] = "written",       [QN_SCENE_REMOVE] = "removed",
        [QN_SCENE_LINK] = "linked",       [QN_SCENE_UNLINK] = "unlinked",
        [QN_SCENE_REORDER] = "reordered",
    };
    qn_inspector_note_file(watch->inspector, path,
                           done ? NULL : qn_last_error(watch->work->world)->message);
    qn_writer line = text_writer();
    qn_write_text(&line, done ? "quoin: reloaded " : "quoin: could not reload ");
    text_write_printable(&line, path);
    const char *separator = ":";
    for (size_t kind = 0; kind <= QN_SCENE_REORDER; kind++) {
        if (watch->counts[kind] > 0) {
            qn_write_format(&line, "%s %zu %s", separator, watch->counts[kind], words[kind]);
            separator = ",";
        }
    }
    qn_write_text(&line, "\n");
    (void)text_flush(&line, stderr);
    qn_writer_free(&line);
    memset(watch->counts, 0, sizeof watch->counts);
    watch->reloaded |= done;
}

static void on_reload(qn_scene scene, qn_status status, void *context) {
    file_watch *watch = context;
    qn_scene_info info = {.path = "a scene"};
    watch->work->problems_listed = false;
    if (qn_alive(watch->work->world, scene.record)) {
        qn_scene_get_info(watch->work->world, scene, &info);
    }
    report_reload(watch, info.path, status == QN_OK);
}

static void on_script(const char *path, void *context) {
    file_watch *watch = context;
    script_note_edit(watch->work, path);
    for (size_t i = 0; i < watch->path_count; i++) {
        const char *script = watch->paths[i];
        if (script_is_outdated(watch->work, script)) {
            report_reload(watch, script, script_run(watch->work, script, NULL));
        }
    }
}

// A script may require a file at any time, as in a system.
static void add_required_files(const file_watch *watch) {
    session *work = watch->work;
    for (size_t i = 0; i < work->required_files.count; i++) {
        qn_watcher_add(watch->watcher, work->required_files.items[i]);
        free(work->required_files.items[i]);
    }
    work->required_files.count = 0;
}

bool file_watch_open(file_watch *watch, session *work, char *const *paths, size_t count) {
    *watch = (file_watch){.work = work, .paths = paths, .path_count = count};
    watch->watcher = qn_watcher_create(work->world, &(qn_watcher_desc){.on_reload = on_reload,
                                                                       .on_file = on_script,
                                                                       .on_problem = print_problem,
                                                                       .on_change = count_change,
                                                                       .context = watch});
    if (watch->watcher == NULL) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (script_has_extension(paths[i]) && qn_watcher_add(watch->watcher, paths[i]) != QN_OK) {
            return false;
        }
    }
    add_required_files(watch);
    return true;
}

bool file_watch_poll(file_watch *watch, double now) {
    if (watch->watcher == NULL) {
        return false;
    }
    bool failed = watch->work->failed;
    watch->reloaded = false;
    qn_watcher_poll(watch->watcher, now);
    add_required_files(watch);
    watch->work->failed = failed;
    return watch->reloaded;
}

void file_watch_close(file_watch *watch) {
    qn_watcher_destroy(watch->watcher);
}
