#include "lua/mod/guard/components.h"
#include "lua/call/arguments.h"
#include "lua/mod/declared.h"

#include <quoin/scene.h>

#include <string.h>

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// The library registers these when it first needs them, and must not find them taken. Whoever may
// write a state's DuringName can end any entity's life.
static bool is_reserved(const char *name) {
    return starts_with(name, "Quoin") || starts_with(name, "During") ||
           starts_with(name, QN_MOD_MARK_PREFIX) || strcmp(name, "NetGroup") == 0 ||
           strcmp(name, "NetOwner") == 0 || strcmp(name, "NetVisibility") == 0 ||
           strcmp(name, "NetSight") == 0;
}

// A field may be of a registered type, whose hooks would be given values that the mod made up.
static void need_plain_fields(qn_lua_call *call, const char *name, const char *fields) {
    const qn_type *type = qn_type_from_yaml(call->world, name, fields);
    qn_lua_check(call);
    bool is_plain = (type->traits & (QN_TRAIT_HOOKS | QN_TRAIT_OPAQUE)) == 0;
    qn_type_destroy(call->world, type);
    if (!is_plain) {
        qn_mod_refuse(call->L, "give %s a field whose type has hooks or hidden fields", name);
    }
}

// Adding the component adds those too.
static void need_required_writable(qn_lua_call *call, int options) {
    lua_State *L = call->L;
    int top = lua_gettop(L);
    const char *const *required = qn_lua_names_option(call, options, "required");
    for (; required != NULL && *required != NULL; required++) {
        qn_mod_need_write(call, *required);
    }
    lua_settop(L, top);
}

// `fields` may be null.
static int declare(qn_lua_call *call, qn_lua_body *body, const char *fields, int options) {
    qn_mod *mod = call->runtime->mod;
    const char *name = qn_lua_text(call, 2, "a component's name");
    qn_component component = qn_component_id(name, strlen(name));
    qn_mod_right right = qn_mod_right_to(mod, component);
    bool is_new = qn_component_get_info(call->world, component) == NULL;
    if (!is_new && right != QN_MOD_NO_RIGHT && right != QN_MOD_OWNS) {
        // It is there as the host has it, which may be from a save that the mod was in.
        return 0;
    }
    if (is_reserved(name) || right == QN_MOD_READS || (!is_new && right != QN_MOD_OWNS)) {
        qn_mod_refuse(call->L, "declare %.100s, as that name is taken", name);
    }
    if (is_new && qn_mod_count_declared(mod) >= QN_MAX_MOD_COMPONENTS) {
        qn_mod_refuse(call->L, "declare more than %d components", QN_MAX_MOD_COMPONENTS);
    }
    if (fields != NULL) {
        need_plain_fields(call, name, fields);
    }
    need_required_writable(call, options);
    qn_mod_reserve_declared(mod);
    qn_lua_check(call);
    int count = body(call->L, call);
    if (is_new && qn_component_get_info(call->world, component) != NULL) {
        qn_mod_add_declared(mod, component);
    }
    return count;
}

#define SHARED_OPTIONS "transient", "not_saved", "not_replicated", "steps"

int qn_mod_guard_component(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    static const char *const open[] = {"sparse", "required", SHARED_OPTIONS, NULL};
    qn_mod_copy_options(call, 4, open);
    // In tables, each mix of a mod's tags would make another table, which every query must look at.
    lua_pushboolean(L, true);
    lua_setfield(L, 4, "sparse");
    return declare(call, body, lua_isnil(L, 3) ? NULL : qn_lua_text(call, 3, "fields as text"), 4);
}

int qn_mod_guard_relation(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    static const char *const open[] = {"fields",    "many",         "owned", "acyclic",
                                       "symmetric", SHARED_OPTIONS, NULL};
    (void)L;
    qn_mod_copy_options(call, 3, open);
    return declare(call, body, qn_lua_text_option(call, 3, "fields"), 3);
}

// For a body that does not get its component through qn_lua_component.
int qn_mod_guard_named_read(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    qn_mod_need_read(call, qn_lua_text(call, 2, "a component's name"));
    return body(L, call);
}

// The body gives a list of names, of which the mod gets those that it may read.
int qn_mod_guard_listing(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    body(L, call);
    int all = lua_gettop(L);
    lua_newtable(L);
    lua_Integer count = 0;
    for (lua_Integer i = 1; lua_rawgeti(L, all, i) == LUA_TSTRING; i++) {
        qn_component component = qn_component_id(lua_tostring(L, -1), lua_rawlen(L, -1));
        if (qn_mod_right_to(call->runtime->mod, component) >= QN_MOD_READS) {
            lua_rawseti(L, -2, ++count);
        } else {
            lua_pop(L, 1);
        }
    }
    lua_pop(L, 1);
    return 1;
}

int qn_mod_guard_path(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    qn_mod_need_read(call, "Name");
    return body(L, call);
}

// Of an entity's component or links.
int qn_mod_guard_change(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    qn_mod_need_write(call, qn_lua_text(call, 3, "a component's name"));
    return body(L, call);
}

int qn_mod_guard_resource_change(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    qn_mod_need_write(call, qn_lua_text(call, 2, "a component's name"));
    return body(L, call);
}

int qn_mod_guard_enable(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    qn_mod_need_write(call, "Disabled");
    return body(L, call);
}
