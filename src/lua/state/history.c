#include "lua/state/history.h"
#include "lua/call/arguments.h"
#include "lua/call/invoke.h"
#include "lua/call/results.h"
#include "lua/object/object.h"

static int record(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"merge", NULL};
    qn_lua_forbid_in_finaliser(call);
    qn_history_desc desc = {.name = qn_lua_text(call, 2, "a name for the edit")};
    qn_lua_need_function(call, 3);
    qn_lua_options(call, 4, keys);
    desc.merge = qn_lua_flag_option(call, 4, "merge");
    lua_settop(L, 3);
    qn_history_begin(call->world, &desc);
    qn_lua_check(call);
    // Nothing may be raised while the edit is open.
    if (qn_lua_invoke(L, call->runtime, 0, LUA_MULTRET) != LUA_OK) {
        qn_history_cancel(call->world);
        call->has_location = true;
        return lua_error(L);
    }
    qn_history_end(call->world);
    return lua_gettop(L) - 2;
}

// Leaves its arguments alone, and pushes nil if there is no such edit.
static bool push_name(lua_State *L, qn_lua_call *call, size_t index) {
    qn_history_entry entry;
    if (!qn_history_at(call->world, index, &entry)) {
        lua_pushnil(L);
        return false;
    }
    // A finaliser that this sets off cannot change the history, so the name lasts.
    lua_pushstring(L, entry.name);
    return true;
}

static int replay(lua_State *L, qn_lua_call *call, bool undoes) {
    static const char *const keys[] = {"partly", NULL};
    qn_lua_forbid_in_finaliser(call);
    qn_lua_options(call, 2, keys);
    bool partly = qn_lua_flag_option(call, 2, "partly");
    size_t done = qn_history_get_info(call->world).done;
    if (!push_name(L, call, undoes ? done - 1 : done)) {
        return 1;
    }
    if (!partly) {
        qn_status (*run)(qn_world * world) = undoes ? qn_history_undo : qn_history_redo;
        run(call->world);
        return 1;
    }
    size_t left_out = 0;
    if (undoes) {
        qn_history_undo_partly(call->world, &left_out);
    } else {
        qn_history_redo_partly(call->world, &left_out);
    }
    lua_pushinteger(L, (lua_Integer)left_out);
    return 2;
}

static int undo(lua_State *L, qn_lua_call *call) {
    return replay(L, call, true);
}

static int redo(lua_State *L, qn_lua_call *call) {
    return replay(L, call, false);
}

static int resolve(lua_State *L, qn_lua_call *call) {
    qn_lua_push_entity(L, qn_history_resolve(call->world, qn_lua_entity_or_null(call, 2)));
    return 1;
}

static int entries(lua_State *L, qn_lua_call *call) {
    lua_newtable(L);
    qn_history_entry entry;
    for (size_t i = 0; qn_history_at(call->world, i, &entry); i++) {
        lua_createtable(L, 0, 3);
        qn_lua_put_text(L, "name", entry.name);
        qn_lua_put_count(L, "bytes", entry.bytes);
        qn_lua_put_flag(L, "undone", entry.undone);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int info(lua_State *L, qn_lua_call *call) {
    qn_history_info now = qn_history_get_info(call->world);
    lua_createtable(L, 0, 7);
    qn_lua_put_count(L, "count", now.count);
    qn_lua_put_count(L, "done", now.done);
    qn_lua_put_count(L, "bytes", now.bytes);
    qn_lua_put_count(L, "max_bytes", now.limits.bytes);
    qn_lua_put_count(L, "max_edits", now.limits.edits);
    qn_lua_put_flag(L, "recording", now.recording);
    qn_lua_put_flag(L, "replaying", now.replaying);
    return 1;
}

static int clear(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_forbid_in_finaliser(call);
    qn_history_clear(call->world);
    return 0;
}

static const qn_lua_method history_methods[] = {
    {"record", record},   {"undo", undo}, {"redo", redo},   {"resolve", resolve},
    {"entries", entries}, {"info", info}, {"clear", clear}, {NULL, NULL},
};

static const qn_lua_class history_class = {
    .name = "quoin.History",
    .methods = history_methods,
    .closed = "the world is closed",
};

static int history(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"max_bytes", "max_edits", NULL};
    (void)L;
    qn_lua_options(call, 2, keys);
    qn_history_limits given = {qn_lua_count_option(call, 2, "max_bytes"),
                               qn_lua_count_option(call, 2, "max_edits")};
    if (given.bytes != 0 || given.edits != 0) {
        qn_lua_forbid_in_finaliser(call);
        qn_history_limits limits = qn_history_get_info(call->world).limits;
        limits.bytes = given.bytes != 0 ? given.bytes : limits.bytes;
        limits.edits = given.edits != 0 ? given.edits : limits.edits;
        qn_history_set_limits(call->world, limits);
    }
    qn_lua_new_object(call, &history_class, true)->handle = call->world;
    return 1;
}

const qn_lua_method qn_lua_history_methods[] = {{"history", history}, {NULL, NULL}};
