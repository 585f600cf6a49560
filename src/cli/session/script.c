#include "cli/session/script.h"
#include "cli/session/embedded.h"
#include "cli/session/requires.h"

#include <lauxlib.h>
#include <lualib.h>

#include <assert.h>
#include <string.h>

bool script_has_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && strcmp(dot, ".lua") == 0;
}

static int open_libraries(lua_State *L) {
    luaL_openlibs(L);
    return 0;
}

// Takes the session.
static int prepare_for_scripts(lua_State *L) {
    session *work = lua_touserdata(L, 1);
    embedded_open(L);
    if (work->reruns_scripts) {
        requires_open(L, work);
    }
    if (work->has_seed) {
        lua_getglobal(L, LUA_MATHLIBNAME);
        lua_getfield(L, -1, "randomseed");
        lua_pushinteger(L, (lua_Integer)work->seed);
        lua_call(L, 1, 0);
    }
    return 0;
}

static bool call_safely(session *work, lua_CFunction function) {
    lua_pushcfunction(work->scripts, function);
    lua_pushlightuserdata(work->scripts, work);
    return lua_pcall(work->scripts, 1, 0, 0) == LUA_OK;
}

static bool fail_to_start(const session *work) {
    qn_fail(work->world, QN_ERROR_MEMORY, "cannot start Lua: out of memory");
    return false;
}

static bool open_state(session *work) {
    lua_State *L = luaL_newstate();
    work->scripts = L;
    if (L == NULL || !call_safely(work, open_libraries) ||
        qn_lua_set_limits(L, &work->limits) != QN_OK) {
        return fail_to_start(work);
    }
    if (qn_lua_attach(L, work->world, "world") != QN_OK) {
        return false;
    }
    return call_safely(work, prepare_for_scripts) || fail_to_start(work);
}

// Lets the script require the files beside it, wherever the command is run.
static void search_beside(lua_State *L, const char *path) {
    const char *slash = strrchr(path, '/');
    if (slash == NULL) {
        return;
    }
    size_t length = (size_t)(slash - path);
    // Lua's path has no way to quote its own two special characters.
    if (strcspn(path, LUA_PATH_SEP LUA_PATH_MARK) < length) {
        return;
    }
    // An earlier script may have replaced it.
    if (lua_getglobal(L, "package") != LUA_TTABLE) {
        return;
    }
    lua_pushlstring(L, path, length);
    lua_pushliteral(L, "/?.lua;");
    lua_getfield(L, -3, "path");
    lua_concat(L, 3);
    lua_setfield(L, -2, "path");
}

typedef struct script_job {
    session *work;
    lua_CFunction function; // that does it
    const char *path;
    const script_listener *listener;
} script_job;

static int compile_file(lua_State *L) {
    const script_job *job = lua_touserdata(L, 1);
    if (luaL_loadfilex(L, job->path, "t") != LUA_OK) {
        return lua_error(L);
    }
    return 1;
}

// As the stock interpreter does, it gives them as `...` and in the global `arg`.
static void push_arguments(lua_State *L, const script_job *job) {
    int count = (int)job->work->script_argument_count;
    luaL_checkstack(L, count + 3, "too many arguments");
    lua_createtable(L, count, 1);
    int list = lua_gettop(L);
    lua_pushstring(L, job->path);
    lua_rawseti(L, list, 0);
    for (int i = 0; i < count; i++) {
        lua_pushstring(L, job->work->script_arguments[i]);
        lua_pushvalue(L, -1);
        lua_rawseti(L, list, i + 1);
    }
    lua_rotate(L, list, -1);
    lua_setglobal(L, "arg");
}

static int run_file(lua_State *L) {
    const script_job *job = lua_touserdata(L, 1);
    search_beside(L, job->path);
    int base = lua_gettop(L);
    if (job->work->reruns_scripts) {
        lua_getfield(L, LUA_REGISTRYINDEX, EMBEDDED_RERUN);
        lua_pushstring(L, job->path);
    }
    // This calls the script, or else has rerun.lua do that.
    compile_file(L);
    push_arguments(L, job);
    lua_call(L, lua_gettop(L) - base - 1, 0);
    return 0;
}

// The handler of intercept.lua, which has a listener hear each call and then makes it.
static int tell_listener(lua_State *L) {
    enum {
        NAME = 1,
        ORIGIN,
        METHOD,
        SELF,
        FIRST_ARGUMENT,
        OPTIONS
    };
    const script_listener *listener = lua_touserdata(L, lua_upvalueindex(1));
    int top = lua_gettop(L);
    script_call call = {.name = lua_tostring(L, NAME)};
    if (lua_type(L, FIRST_ARGUMENT) == LUA_TSTRING) {
        call.text = lua_tostring(L, FIRST_ARGUMENT);
    }
    call.has_host = lua_istable(L, OPTIONS) && lua_getfield(L, OPTIONS, "under") != LUA_TNIL;
    lua_settop(L, top);
    if (!listener->allows(&call, listener->context)) {
        return luaL_error(L, "the script was stopped");
    }
    lua_call(L, top - METHOD, 1);
    return 1;
}

static int run_file_of_upvalue(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    return run_file(L);
}

static int run_file_with_listener(lua_State *L) {
    const script_job *job = lua_touserdata(L, 1);
    lua_getfield(L, LUA_REGISTRYINDEX, EMBEDDED_INTERCEPT);
    lua_getfield(L, LUA_REGISTRYINDEX, EMBEDDED_WORLD);
    lua_pushlightuserdata(L, (void *)job->listener);
    lua_pushcclosure(L, tell_listener, 1);
    lua_pushvalue(L, 1);
    lua_pushcclosure(L, run_file_of_upvalue, 1);
    lua_call(L, 3, 0);
    return 0;
}

static bool need_state(session *work) {
    if (work->scripts == NULL && !open_state(work)) {
        session_close_scripts(work);
        return false;
    }
    return true;
}

static qn_status do_job(qn_world *world, void *context) {
    script_job *job = context;
    lua_State *L = job->work->scripts;
    assert(lua_gettop(L) == 0);
    lua_pushcfunction(L, job->function);
    lua_pushlightuserdata(L, job);
    if (qn_lua_pcall(L, 1, 0) == LUA_OK) {
        return QN_OK;
    }
    qn_fail(world, QN_ERROR_INVALID, "%s", lua_tostring(L, -1));
    lua_pop(L, 1);
    return QN_ERROR_INVALID;
}

bool script_check(session *work, const char *path) {
    script_job job = {work, compile_file, path, NULL};
    return need_state(work) && do_job(work->world, &job) == QN_OK;
}

bool script_run(session *work, const char *path, const script_listener *listener) {
    if (!need_state(work) || !session_seed(work)) {
        return false;
    }
    if (work->reruns_scripts) {
        requires_call(work, "begin", path);
    }
    script_job job = {work, listener != NULL ? run_file_with_listener : run_file, path, listener};
    qn_module_desc module = {.name = path, .define = do_job, .context = &job};
    bool done = qn_module_define(work->world, &module) == QN_OK;
    if (work->reruns_scripts) {
        requires_call(work, done ? "commit" : "roll_back", NULL);
    }
    return done;
}

void script_note_edit(session *work, const char *path) {
    requires_call(work, "note_edit", path);
}

bool script_is_outdated(session *work, const char *path) {
    return requires_call(work, "is_outdated", path);
}

bool script_has_stopped(const session *work) {
    return work->scripts != NULL && qn_lua_has_stopped(work->scripts, work->world);
}
