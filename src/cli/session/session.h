// A world whose failures go to standard error.
#ifndef QUOIN_CLI_SESSION_SESSION_H
#define QUOIN_CLI_SESSION_SESSION_H

#include "cli/support/text.h"

#include <quoin/lua.h>
#include <quoin/quoin.h>
#include <quoin/scene.h>

typedef QN_VECTOR(const char *) script_names;

// The world points at it, so it must not move while open.
typedef struct session {
    qn_world *world;
    bool failed;           // an error has been printed
    bool problems_listed;  // so the error that sums them up is not printed too
    const char *save_path; // if the world is to be saved; set it before the first load
    bool compress;         // if that is as a snapshot
    bool may_save;         // though it has no path yet; set it before the first load too
    qn_writer losses;      // warnings of what a save would lose, which wait for one
    uint32_t threads;
    bool is_restarting; // it is about to start again, so no error is printed
    struct lua_State *scripts;
    qn_lua_limits limits;  // on those; set them before the first is loaded
    bool reruns_scripts;   // so each is run in a way that lets it run again; set it before too
    script_names spawners; // those that have made entities
    QN_VECTOR(char *) required_files; // by scripts that can run again, and not watched yet

    // Set these before the first load too.
    char *const *script_arguments;
    size_t script_argument_count;
    bool has_seed;
    uint64_t seed;
} session;

// These print why they fail.
bool session_open(session *work);
bool session_open_threaded(session *work, uint32_t threads);

// Gives it a new, empty world and no scripts. Its settings stay.
bool session_restart(session *work);

// For the world's error handler and for qn_scene_desc.on_problem, with the session as the context.
void session_print_error(const qn_error *error, void *context);
void session_print_problem(const qn_scene_problem *problem, void *context);

// Gives the world the session's seed, unless a file has brought one. It prints why it fails.
bool session_seed(session *work);

// Closes the Lua state, if there is one.
void session_close_scripts(session *work);
void session_close(session *work);

#endif
