#include "lua/scene/arguments.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"

// False binds a name to null.
static void read_bindings(qn_lua_call *call, qn_scene_desc *desc) {
    lua_State *L = call->L;
    if (!lua_istable(L, -1)) {
        qn_lua_raise_expected(call, -1, "a table of entities by name");
    }
    size_t most = qn_lua_key_count(L, -1);
    qn_scene_binding *bindings = qn_lua_scratch(call, most, sizeof *bindings, NULL);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        bindings[desc->binding_count++] = (qn_scene_binding){
            qn_lua_text(call, -2, "a binding's name"), qn_lua_entity_or_null(call, -1)};
    }
    desc->bindings = bindings;
}

static qn_scene_desc read_desc(qn_lua_call *call, qn_lua_scene_source source, bool reloads,
                               bool may_be_live) {
    qn_scene_desc desc = {0};
    int options = 3;
    const char *path_key = NULL; // the option that gives the path, if no argument does
    if (source == QN_LUA_FROM_FILE) {
        desc.path = qn_lua_text(call, 2, "a path");
    } else if (source == QN_LUA_FROM_TEXT) {
        if (lua_type(call->L, 2) != LUA_TSTRING) {
            qn_lua_raise_expected(call, 2, "a scene as text");
        }
        desc.text = lua_tolstring(call->L, 2, &desc.length);
        path_key = "name";
    } else {
        options = 2;
        path_key = "path";
    }
    const char *keys[7] = {"bind", "allow_unbound", "root", reloads ? "reset" : "under"};
    size_t key_count = 4;
    if (may_be_live) {
        keys[key_count++] = "live";
    }
    keys[key_count] = path_key;
    qn_lua_options(call, options, keys);
    if (path_key != NULL) {
        desc.path = qn_lua_text_option(call, options, path_key);
    }
    desc.root = qn_lua_text_option(call, options, "root");
    // A root is kept for the reloads that follow, which may be the host's.
    if (source != QN_LUA_FROM_TEXT || desc.root != NULL) {
        qn_lua_need_io(call);
    }
    desc.forbid_nesting = !qn_lua_has_io(call);
    desc.allow_unbound = qn_lua_flag_option(call, options, "allow_unbound");
    desc.reset = qn_lua_flag_option(call, options, "reset");
    desc.live = qn_lua_flag_option(call, options, "live");
    desc.under = qn_lua_option(call->L, options, "under") ? qn_lua_entity(call, -1) : 0;
    if (qn_lua_option(call->L, options, "bind")) {
        read_bindings(call, &desc);
    }
    return desc;
}

qn_scene_desc qn_lua_scene_desc(qn_lua_call *call, qn_lua_scene_source source, bool reloads) {
    return read_desc(call, source, reloads, false);
}

qn_scene_desc qn_lua_prefab_desc(qn_lua_call *call, qn_lua_scene_source source) {
    return read_desc(call, source, false, true);
}
