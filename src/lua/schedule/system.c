#include "lua/schedule/system.h"
#include "lua/call/arguments.h"
#include "lua/call/callback.h"
#include "lua/call/results.h"
#include "lua/lifetime/loops.h"
#include "lua/object/object.h"
#include "lua/query/filter.h"
#include "lua/query/query.h"
#include "sdk/core.h"

#include <assert.h>
#include <string.h>

// A system's callback keeps a list: its function, and then its queries' objects.
enum {
    FIRST_QUERY = 2
};

typedef struct system_run {
    const qn_iter *it;
    qn_lua_object *queries[QN_MAX_SYSTEM_QUERIES];
    size_t count;
} system_run;

static int call_system(lua_State *L) {
    system_run *now = lua_touserdata(L, 2);
    lua_Integer length = (lua_Integer)lua_rawlen(L, 1);
    luaL_checkstack(L, (int)length + 1, NULL);
    lua_rawgeti(L, 1, 1);
    for (lua_Integer i = FIRST_QUERY; i <= length; i++) {
        lua_rawgeti(L, 1, i);
        qn_lua_object *query = qn_lua_unbox(L, -1);
        query->handle = qn_system_query(now->it, now->count);
        assert(now->count < QN_MAX_SYSTEM_QUERIES);
        now->queries[now->count++] = query;
    }
    lua_pushnumber(L, now->it->dt);
    lua_call(L, (int)length, 0);
    return 0;
}

// A system is not released before its step ends, so the objects are still there afterwards.
static void run_system(qn_iter *it, void *callback) {
    system_run now = {.it = it};
    qn_lua_callback_run(callback, it->world, call_system, &now);
    for (size_t i = 0; i < now.count; i++) {
        now.queries[i]->handle = NULL;
    }
}

static qn_lua_query_source read_query(qn_lua_call *call, int index) {
    static const char *const keys[] = {"fetch", "filter", NULL};
    index = lua_absindex(call->L, index);
    if (lua_istable(call->L, index)) {
        qn_lua_options(call, index, keys);
    }
    return qn_lua_read_query(call, index);
}

// The texts stay on the stack.
static size_t read_queries(qn_lua_call *call, int index, qn_system_desc *desc,
                           qn_system_lists *lists) {
    lua_State *L = call->L;
    size_t count = lua_isnil(L, index) ? 0 : qn_lua_list_length(L, index);
    if (count == SIZE_MAX) {
        qn_lua_query_source source = read_query(call, index);
        desc->query = source.text;
        lists->queries[0] = source.lists;
        return 1;
    }
    if (count > QN_MAX_SYSTEM_QUERIES) {
        qn_lua_raise(L, "a system may have at most %d queries", QN_MAX_SYSTEM_QUERIES);
    }
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        qn_lua_query_source source = read_query(call, -1);
        lists->queries[i] = source.lists;
        if (i == 0) {
            desc->query = source.text;
        } else {
            desc->more_queries[i - 1] = source.text;
        }
    }
    return count;
}

// Null if it is absent.
static const char *state_values_option(qn_lua_call *call, int options, const char *name) {
    if (!qn_lua_option(call->L, options, name)) {
        return NULL;
    }
    return qn_lua_push_words(call, -1, "a state's value, such as \"Mode.play\"");
}

void qn_lua_read_system_options(qn_lua_call *call, int options, qn_system_desc *desc,
                                qn_system_lists *lists) {
    lua_State *L = call->L;
    desc->schedule = qn_lua_text_option(call, options, "schedule");
    desc->set = qn_lua_text_option(call, options, "set");
    desc->every = qn_lua_number_option(call, options, "every");
    desc->during = state_values_option(call, options, "during");
    desc->on_enter = state_values_option(call, options, "on_enter");
    desc->on_exit = state_values_option(call, options, "on_exit");
    desc->late = qn_lua_flag_option(call, options, "late");
    desc->sort_by = qn_lua_text_option(call, options, "sort_by");
    desc->shuffled = qn_lua_flag_option(call, options, "shuffled");
    desc->descending = qn_lua_flag_option(call, options, "descending");
    if (qn_lua_option(L, options, "parents_first")) {
        desc->parents_first = qn_lua_component(call, -1)->component;
    }
    if (qn_lua_option(L, options, "when")) {
        qn_lua_query_source source = read_query(call, -1);
        desc->when = source.text;
        lists->when = source.lists;
    }
    if (qn_lua_option(L, options, "before")) {
        desc->before = qn_lua_push_words(call, -1, "a system's name");
    }
    if (qn_lua_option(L, options, "after")) {
        desc->after = qn_lua_push_words(call, -1, "a system's name");
    }
}

void qn_lua_protect_host_system(qn_lua_call *call, const char *name, const char *verb) {
    const qn_system_desc *found = qn_system_find(call->world, name);
    if (found != NULL && found->release != qn_lua_callback_release) {
        qn_lua_raise(call->L, "cannot %s the system '%.100s': it is the host's", verb, name);
    }
}

static int add_system(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {
        "set",  "every", "during",  "on_enter",   "on_exit",       "schedule", "before", "after",
        "when", "late",  "sort_by", "descending", "parents_first", "shuffled", NULL};
    luaL_checkstack(L, 2 * QN_MAX_SYSTEM_QUERIES + 3 * LUA_MINSTACK, NULL);
    qn_system_desc desc = {.run = run_system, .exclusive = true};
    desc.name = qn_lua_text(call, 2, "a system's name");
    qn_lua_protect_host_system(call, desc.name, "replace");
    qn_lua_need_function(call, 4);
    qn_lua_options(call, 5, keys);
    qn_system_lists lists = {0};
    size_t count = read_queries(call, 3, &desc, &lists);
    qn_lua_read_system_options(call, 5, &desc, &lists);

    lua_createtable(L, (int)count + 1, 0);
    lua_pushvalue(L, 4);
    lua_rawseti(L, -2, 1);
    for (size_t i = 0; i < count; i++) {
        qn_lua_new_object(call, &qn_lua_query_class, true);
        lua_rawseti(L, -2, (lua_Integer)i + FIRST_QUERY);
    }
    desc.context = qn_lua_callback_new(call, desc.name, qn_system_remove);
    desc.release = qn_lua_callback_release;
    if (qn_system_add_listed(call->world, &desc, &lists) != QN_OK) {
        qn_lua_callback_release(desc.context);
    }
    return 0;
}

static int remove_system(lua_State *L, qn_lua_call *call) {
    (void)L;
    const char *name = qn_lua_text(call, 2, "a system's name");
    qn_lua_protect_host_system(call, name, "remove");
    qn_system_remove(call->world, name);
    return 0;
}

static int enable_system(lua_State *L, qn_lua_call *call) {
    (void)L;
    const char *name = qn_lua_text(call, 2, "a system's name");
    qn_system_enable(call->world, name, qn_lua_boolean(call, 3));
    return 0;
}

static int bind_system(lua_State *L, qn_lua_call *call) {
    (void)L;
    const char *system = qn_lua_text(call, 2, "a system's name");
    const char *name = qn_lua_text(call, 3, "a parameter's name");
    qn_system_bind(call->world, system, name, qn_lua_scalar(call, 4));
    return 0;
}

void qn_lua_prepare_to_step(qn_lua_call *call) {
    qn_lua_forbid_in_finaliser(call);
    qn_lua_end_lost_loops(call->L, call->runtime, call->wrapper, 0);
    qn_lua_location place;
    if (qn_lua_close_loops(call->runtime, call->wrapper, 0, &place)) {
        qn_lua_raise(call->L, "cannot step: %s" QN_LUA_LEFT_OPEN "; it is closed now", place.text);
    }
}

static int run(qn_lua_call *call, const char *schedule, int dt_index) {
    double dt = qn_lua_number(call, dt_index, "the step's length in seconds");
    qn_lua_prepare_to_step(call);
    qn_schedule_run(call->world, schedule, dt);
    return 0;
}

static int step(lua_State *L, qn_lua_call *call) {
    (void)L;
    return run(call, NULL, 2);
}

static int run_schedule(lua_State *L, qn_lua_call *call) {
    (void)L;
    return run(call, qn_lua_text(call, 2, "a schedule's name"), 3);
}

static size_t write_schedule(qn_lua_call *call, const void *name, char *buffer, size_t capacity) {
    return qn_schedule_explain(call->world, name, buffer, capacity);
}

static int explain_schedule(lua_State *L, qn_lua_call *call) {
    const char *name = lua_isnoneornil(L, 2) ? NULL : qn_lua_text(call, 2, "a schedule's name");
    qn_lua_push_written(call, name, write_schedule);
    return 1;
}

// Pushing text may run a finaliser that removes the system, so its texts are copied out first.
static void copy_system_texts(qn_lua_call *call, qn_system_info *info) {
    const char **texts[] = {&info->name,   &info->set,      &info->module,
                            &info->during, &info->on_enter, &info->on_exit};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (*texts[i] != NULL) {
            size_t size = strlen(*texts[i]) + 1;
            *texts[i] = memcpy(qn_lua_scratch(call, size, 1, NULL), *texts[i], size);
        }
    }
}

static void push_system(lua_State *L, const qn_system_info *info) {
    lua_createtable(L, 0, 6);
    qn_lua_put_text(L, "name", info->name);
    qn_lua_put_text(L, "schedule", info->schedule);
    qn_lua_put_flag(L, "enabled", info->enabled);
    qn_lua_put_count(L, "runs", info->runs);
    qn_lua_put_number(L, "last_seconds", info->last_seconds);
    qn_lua_put_number(L, "total_seconds", info->total_seconds);
    qn_lua_put_text(L, "set", info->set);
    qn_lua_put_text(L, "module", info->module);
    qn_lua_put_text(L, "during", info->during);
    qn_lua_put_text(L, "on_enter", info->on_enter);
    qn_lua_put_text(L, "on_exit", info->on_exit);
    qn_lua_put_text(L, "skipped", qn_skip_text(info->skipped));
    if (info->every > 0) {
        qn_lua_put_number(L, "every", info->every);
    }
    if (info->fixed > 0) {
        qn_lua_put_number(L, "fixed", info->fixed);
        qn_lua_put_count(L, "dropped_passes", info->dropped_passes);
    }
}

void qn_lua_push_systems(qn_lua_call *call,
                         bool (*at)(const qn_world *world, size_t index, qn_system_info *info)) {
    lua_newtable(call->L);
    qn_system_info info;
    for (size_t i = 0; at(call->world, i, &info); i++) {
        copy_system_texts(call, &info);
        push_system(call->L, &info);
        lua_rawseti(call->L, -2, (lua_Integer)i + 1);
    }
}

static int systems(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_push_systems(call, qn_system_at);
    return 1;
}

static int time_systems(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_world_set_timing(call->world, qn_lua_boolean(call, 2));
    return 0;
}

const qn_lua_method qn_lua_system_methods[] = {
    {"system", add_system},
    {"remove_system", remove_system},
    {"enable_system", enable_system},
    {"bind_system", bind_system},
    {"step", step},
    {"run_schedule", run_schedule},
    {"explain_schedule", explain_schedule},
    {"systems", systems},
    {"time_systems", time_systems},
    {NULL, NULL},
};
