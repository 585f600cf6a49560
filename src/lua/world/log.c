#include "lua/world/log.h"
#include "lua/call/arguments.h"
#include "lua/call/results.h"
#include "lua/object/object.h"

static const qn_lua_class log_class;

static int next_entry(lua_State *L, qn_lua_call *call) {
    static const char *const kinds[] = {
        [QN_LOG_SPAWN] = "spawn", [QN_LOG_DESPAWN] = "despawn", [QN_LOG_REMOVE] = "remove",
        [QN_LOG_LINK] = "link",   [QN_LOG_UNLINK] = "unlink",   [QN_LOG_REORDER] = "reorder",
        [QN_LOG_LOST] = "lost",
    };
    qn_log_entry entry;
    if (!qn_log_next(call->handle, &entry)) {
        lua_pushnil(L);
        return 1;
    }
    const qn_component_info *info = qn_component_get_info(call->world, entry.component);
    lua_pushstring(L, kinds[entry.kind]);
    qn_lua_push_entity(L, entry.entity);
    lua_pushstring(L, info != NULL ? info->name : NULL);
    qn_lua_push_entity(L, entry.target);
    return 4;
}

static int each_entry(lua_State *L, qn_lua_call *call) {
    (void)call;
    lua_getfield(L, 1, "next");
    lua_pushvalue(L, 1);
    return 2;
}

static int create_log(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"components", "spawns", "despawns", NULL};
    qn_lua_options(call, 2, keys);
    qn_log_desc desc = {.spawns = qn_lua_flag_option(call, 2, "spawns"),
                        .despawns = qn_lua_flag_option(call, 2, "despawns")};
    bool given = qn_lua_option(L, 2, "components");
    desc.count = given ? qn_lua_list(call, -1, "a list of components") : 0;
    qn_component *components = qn_lua_scratch(call, desc.count, sizeof *components, NULL);
    for (size_t i = 0; i < desc.count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        components[i] = qn_lua_component(call, -1)->component;
        lua_pop(L, 1);
    }
    desc.components = components;
    qn_lua_object *log = qn_lua_new_object(call, &log_class, false);
    log->handle = qn_log_create(call->world, &desc);
    return 1;
}

static void destroy_log(void *log) {
    qn_log_destroy(log);
}

static const qn_lua_method methods[] = {{"next", next_entry}, {"each", each_entry}, {NULL, NULL}};

static const qn_lua_class log_class = {
    .name = "quoin.Log",
    .methods = methods,
    .closed = "the log is closed",
    .destroy = destroy_log,
};

const qn_lua_method qn_lua_log_methods[] = {{"log", create_log}, {NULL, NULL}};
