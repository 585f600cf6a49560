#include "cli/session/session.h"

#include <lua.h>

#include <stdlib.h>
#include <string.h>

void session_print_error(const qn_error *error, void *context) {
    session *work = context;
    work->failed = true;
    if (!work->problems_listed && !work->is_restarting) {
        text_print_message("quoin: ", error->message);
    }
}

void session_print_problem(const qn_scene_problem *problem, void *context) {
    session *work = context;
    work->problems_listed = true;
    text_print_message("", problem->text);
}

static bool create_world(session *work) {
    work->world = qn_world_create(
        &(qn_world_desc){.on_error = {session_print_error, work}, .threads = work->threads});
    return work->world != NULL;
}

bool session_open(session *work) {
    return session_open_threaded(work, 1);
}

bool session_open_threaded(session *work, uint32_t threads) {
    *work = (session){.losses = text_writer(), .threads = threads};
    return create_world(work);
}

bool session_restart(session *work) {
    session_close(work);
    work->failed = false;
    work->is_restarting = false;
    return create_world(work);
}

bool session_seed(session *work) {
    qn_component streams = qn_component_id("QuoinRandom", strlen("QuoinRandom"));
    bool has_own = qn_component_get_info(work->world, streams) != NULL &&
                   qn_resource_entity_id(work->world, streams) != 0;
    return !work->has_seed || has_own || qn_random_set_seed(work->world, work->seed) == QN_OK;
}

void session_close_scripts(session *work) {
    if (work->scripts != NULL) {
        lua_close(work->scripts);
        work->scripts = NULL;
    }
}

void session_close(session *work) {
    // Scripts go first, since their finalisers may still use the world.
    session_close_scripts(work);
    qn_world_destroy(work->world);
    work->world = NULL;
    qn_writer_free(&work->losses);
    free((void *)work->spawners.items);
    work->spawners = (script_names){0};
    while (work->required_files.count > 0) {
        free(work->required_files.items[--work->required_files.count]);
    }
    free((void *)work->required_files.items);
    work->required_files.items = NULL;
    work->required_files.capacity = 0;
}
