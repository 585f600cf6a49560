// A world whose failures go to standard error, and opening files into it.
#ifndef QUOIN_CLI_SESSION_SESSION_H
#define QUOIN_CLI_SESSION_SESSION_H

#include <quoin/lua.h>
#include <quoin/quoin.h>
#include <quoin/scene.h>

// The world points at it, so it must not move while open.
typedef struct session {
    qn_world *world;
    bool failed;           // an error has been printed
    bool problems_listed;  // so the error that sums them up is not printed too
    const char *save_path; // if the world is to be saved; set it before the first load
    bool compress;         // if that is as a snapshot
    uint32_t threads;
    bool is_abandoned; // it is about to start again, so no error is printed
    struct lua_State *scripts;
    qn_lua_limits limits;  // on those; set them before the first is loaded
    bool reruns_scripts;   // so each is run in a way that lets it run again; set it before too
    const char **spawners; // the names of the scripts that have made entities
    size_t spawner_count;
} session;

// These print why they fail. A file is a scene, unless its name ends in .lua or .qns.
bool session_open(session *work);
bool session_open_threaded(session *work, uint32_t threads);
bool session_load(session *work, const char *path);

// As session_load, which merges a snapshot into a world that has entities.
bool session_replace_world(session *work, const char *snapshot_path);

// Gives it a new, empty world and no scripts. Its settings stay.
bool session_restart(session *work);

bool session_names_snapshot(const char *path);

// Whether a save to the path, which may be null, would destroy nothing that a person wrote. Prints
// why not. Ask before the work, which a refusal would waste.
bool session_may_replace(const char *path);

// Saves the world if it has a `save_path` and nothing has failed. Returns whether nothing has.
bool session_save(session *work);

// For qn_scene_desc.on_problem, with the session as its context.
void session_print_problem(const qn_scene_problem *problem, void *context);

void session_close(session *work);

#endif
