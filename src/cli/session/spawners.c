#include "cli/session/spawners.h"

#include <stdlib.h>
#include <string.h>

typedef struct QuoinRun {
    qn_list scripts;
} QuoinRun;
QN_REFLECT(QuoinRun, (qn_string, scripts, QN_LIST));

// A script is known by its file's name, which outlasts an edit and a change of folder.
static const char *name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

void spawners_add(session *work, const char *path) {
    push_or_exit(&work->spawners, name_of(path));
}

static bool is_recorded(const qn_world *world, const char *name) {
    const QuoinRun *run = qn_get_resource(world, QuoinRun);
    if (run == NULL) {
        return false;
    }
    for (size_t i = 0; i < run->scripts.count; i++) {
        if (strcmp(((const qn_string *)run->scripts.items)[i], name) == 0) {
            return true;
        }
    }
    return false;
}

bool spawners_check(session *work) {
    if (qn_component_get_info(work->world, QN_ID(QuoinRun)) == NULL) {
        return true;
    }
    // A file's own description of the type is refused here, unless it is the same.
    if (QN_REGISTER(work->world, QuoinRun) != QN_OK) {
        return false;
    }
    for (size_t i = 0; i < work->spawners.count; i++) {
        if (is_recorded(work->world, work->spawners.items[i])) {
            qn_fail(work->world, QN_ERROR_CONFLICT,
                    "%.60s would add its entities a second time to a scene saved from its run. To "
                    "resume a run, save it as .qns; to add them, delete the scene's resource "
                    "QuoinRun",
                    work->spawners.items[i]);
            return false;
        }
    }
    return true;
}

bool spawners_record(session *work) {
    qn_world *world = work->world;
    if (work->spawners.count == 0) {
        return true;
    }
    if (QN_REGISTER(world, QuoinRun) != QN_OK) {
        return false;
    }
    const QuoinRun *old = qn_get_resource(world, QuoinRun);
    uint32_t count = old != NULL ? old->scripts.count : 0;
    qn_string *names = resize_or_exit(NULL, count + work->spawners.count, sizeof *names);
    for (uint32_t i = 0; i < count; i++) {
        names[i] = ((const qn_string *)old->scripts.items)[i];
    }
    for (size_t i = 0; i < work->spawners.count; i++) {
        if (!is_recorded(world, work->spawners.items[i])) {
            names[count++] = work->spawners.items[i];
        }
    }
    const QuoinRun run = {{(void *)names, count, 0}};
    qn_status status = qn_set_resource_id(world, QN_ID(QuoinRun), sizeof run, &run);
    free((void *)names);
    return status == QN_OK;
}
