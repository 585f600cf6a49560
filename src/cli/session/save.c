#include "cli/session/save.h"
#include "cli/output/progress.h"
#include "cli/session/load.h"
#include "cli/session/spawners.h"
#include "cli/support/memory.h"

#include <quoin/save.h>
#include <quoin/snapshot.h>
#include <quoin/write_back.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    LARGE_WORLD = 1 << 12 // entities; fewer are saved too quickly to need a line of progress
};

static bool loses_nothing(const char *path) {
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

bool session_may_save_after(const char *path, char *const *inputs, size_t count) {
    for (size_t i = 0; path != NULL && i < count; i++) {
        if (session_is_same_file(inputs[i], path)) {
            return true;
        }
    }
    return loses_nothing(path);
}

// The scene that was loaded from the file, unless there are several. Null if there is none.
static qn_scene find_scene(session *work, const char *path) {
    const size_t count = qn_scenes(work->world, NULL, 0);
    qn_scene *scenes = resize_or_exit(NULL, count + 1, sizeof *scenes);
    const size_t listed = qn_scenes(work->world, scenes, count);
    qn_scene found = {0};
    size_t matches = 0;
    for (size_t i = 0; i < listed; i++) {
        qn_scene_info info;
        if (qn_scene_get_info(work->world, scenes[i], &info) && info.path != NULL &&
            session_is_same_file(info.path, path)) {
            found = scenes[i];
            matches++;
        }
    }
    free(scenes);
    return matches == 1 ? found : (qn_scene){0};
}

bool session_save(session *work) {
    const char *path = work->save_path;
    if (work->failed || path == NULL) {
        return !work->failed;
    }
    const qn_scene scene = find_scene(work, path);
    // Someone may have written in the file since the work began.
    if (scene.record == 0 && !loses_nothing(path)) {
        work->failed = true;
        return false;
    }
    if (!session_names_snapshot(path) && !spawners_record(work)) {
        return false;
    }
    if (scene.record == 0) {
        (void)text_flush(&work->losses, stderr);
    }
    progress task;
    progress_begin(&task, "saving", path, qn_world_get_stats(work->world).entities > LARGE_WORLD);
    qn_snapshot_save_desc desc = {work->compress, {progress_note, &task}};
    qn_status status = QN_OK;
    if (scene.record != 0) {
        status = qn_scene_write_back(work->world, scene, &(qn_write_back_desc){.adopt_all = true});
    } else if (session_names_snapshot(path)) {
        status = qn_snapshot_save(work->world, path, &desc);
    } else {
        status = qn_scene_save(work->world, path, NULL);
    }
    progress_end(&task);
    return status == QN_OK;
}
