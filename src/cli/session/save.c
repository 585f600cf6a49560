#include "cli/session/save.h"
#include "cli/output/progress.h"
#include "cli/session/load.h"
#include "cli/session/spawners.h"

#include <quoin/save.h>
#include <quoin/snapshot.h>

#include <stdio.h>

enum {
    LARGE_WORLD = 1 << 12 // entities; fewer are saved too quickly to need a line of progress
};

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
    (void)text_flush(&work->losses, stderr);
    progress task;
    progress_begin(&task, "saving", path, qn_world_get_stats(work->world).entities > LARGE_WORLD);
    qn_snapshot_save_desc desc = {work->compress, {progress_note, &task}};
    qn_status status = session_names_snapshot(path) ? qn_snapshot_save(work->world, path, &desc)
                                                    : qn_scene_save(work->world, path, NULL);
    progress_end(&task);
    return status == QN_OK;
}
