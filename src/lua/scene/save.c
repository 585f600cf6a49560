#include "lua/scene/save.h"
#include "lua/call/arguments.h"
#include "lua/call/invoke.h"
#include "lua/call/permissions.h"
#include "lua/lifetime/handles.h"
#include "lua/query/query.h"
#include "lua/state/state.h"

#include <quoin/save.h>

#include <assert.h>
#include <stdio.h>

// No script may run during a save, so its warnings wait here until it ends.
typedef struct save_warnings {
    size_t count;
    char messages[QN_MAX_SAVE_WARNINGS + 1][QN_MAX_ERROR_TEXT];
} save_warnings;

static void keep_warning(const char *message, void *context) {
    save_warnings *kept = context;
    assert(kept->count < QN_COUNT_OF(kept->messages));
    (void)snprintf(kept->messages[kept->count++], QN_MAX_ERROR_TEXT, "%s", message);
}

static void pass_warnings(qn_lua_call *call, int options, const save_warnings *kept) {
    qn_lua_check(call);
    if (kept == NULL) {
        return;
    }
    for (size_t i = 0; i < kept->count; i++) {
        if (qn_lua_option(call->L, options, "on_warning")) {
            lua_pushstring(call->L, kept->messages[i]);
            qn_lua_call_back(call, 1, 0);
            qn_lua_check(call);
        }
    }
}

static const qn_component *read_names(qn_lua_call *call, int options, const char *key,
                                      size_t *count) {
    lua_State *L = call->L;
    if (!qn_lua_option(L, options, key)) {
        return NULL;
    }
    int list = lua_gettop(L);
    *count = qn_lua_list(call, list, "a list of components' names");
    qn_component *components = qn_lua_scratch(call, *count + 1, sizeof *components, NULL);
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(L, list, (lua_Integer)i + 1);
        components[i] = qn_lua_component(call, lua_gettop(L))->component;
        lua_pop(L, 1);
    }
    return components;
}

qn_scene_save_filter qn_lua_save_filter(qn_lua_call *call, int options, const char *allow,
                                        const char *deny) {
    qn_scene_save_filter filter = {0};
    filter.allow = read_names(call, options, allow, &filter.allow_count);
    filter.deny = read_names(call, options, deny, &filter.deny_count);
    return filter;
}

static qn_scene_save_desc read_options(qn_lua_call *call, int options) {
    static const char *const keys[] = {
        "root", "query",      "components", "deny_components", "resources", "deny_resources",
        "json", "on_warning", NULL};
    lua_State *L = call->L;
    qn_lua_options(call, options, keys);
    qn_scene_save_desc desc = {.json = qn_lua_flag_option(call, options, "json")};
    desc.root = qn_lua_option(L, options, "root") ? qn_lua_entity(call, -1) : 0;
    desc.components = qn_lua_save_filter(call, options, "components", "deny_components");
    desc.resources = qn_lua_save_filter(call, options, "resources", "deny_resources");
    if (qn_lua_option(L, options, "on_warning")) {
        qn_lua_need_function(call, -1);
        desc.on_warning = keep_warning;
        desc.context = qn_lua_scratch(call, 1, sizeof(save_warnings), NULL);
    }
    if (qn_lua_option(L, options, "query")) {
        const qn_lua_object *query = qn_lua_test(L, -1, &qn_lua_query_class);
        if (query == NULL || query->handle == NULL || query->wrapper != call->wrapper) {
            qn_lua_raise_expected(call, -1, "an open query of this world");
        }
        desc.query = query->handle;
    }
    return desc;
}

static int save_file(lua_State *L, qn_lua_call *call) {
    (void)L;
    const char *path = qn_lua_text(call, 2, "a path");
    qn_lua_need_io(call);
    if (qn_lua_names_snapshot(path)) {
        qn_lua_save_snapshot(call, path, 3);
        return 0;
    }
    qn_scene_save_desc desc = read_options(call, 3);
    qn_scene_save(call->world, path, &desc);
    pass_warnings(call, 3, desc.context);
    return 0;
}

static void free_text(qn_world *world, void *memory) {
    if (*(char **)memory != NULL) {
        qn_memory_resize(world, *(char **)memory, 0);
    }
}

static int save_text(lua_State *L, qn_lua_call *call) {
    char **text = qn_lua_scratch(call, 1, sizeof *text, free_text);
    qn_scene_save_desc desc = read_options(call, 2);
    *text = qn_scene_save_text(call->world, &desc);
    pass_warnings(call, 2, desc.context);
    lua_pushstring(L, *text);
    return 1;
}

const qn_lua_method qn_lua_save_methods[] = {
    {"save", save_file},
    {"save_text", save_text},
    {NULL, NULL},
};
