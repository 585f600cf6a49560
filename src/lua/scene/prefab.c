#include "lua/scene/prefab.h"
#include "lua/call/arguments.h"
#include "lua/call/results.h"
#include "lua/object/object.h"
#include "lua/scene/arguments.h"
#include "lua/write/convert.h"
#include "lua/write/values.h"

#include <quoin/prefab.h>

static const qn_lua_class prefab_class;

static int load(qn_lua_call *call, qn_lua_scene_source source) {
    qn_lua_forbid_in_finaliser(call);
    qn_scene_desc desc = qn_lua_prefab_desc(call, source);
    qn_lua_object *object = qn_lua_new_object(call, &prefab_class, false);
    object->handle = qn_prefab_load(call->world, &desc);
    return 1;
}

static int load_file(lua_State *L, qn_lua_call *call) {
    (void)L;
    return load(call, QN_LUA_FROM_FILE);
}

static int load_text(lua_State *L, qn_lua_call *call) {
    (void)L;
    return load(call, QN_LUA_FROM_TEXT);
}

static int reload(qn_lua_call *call, qn_lua_scene_source source) {
    qn_lua_forbid_in_finaliser(call);
    qn_scene_desc desc = qn_lua_scene_desc(call, source, true);
    qn_prefab_reload(call->handle, &desc);
    return 0;
}

static int reload_file(lua_State *L, qn_lua_call *call) {
    (void)L;
    return reload(call, QN_LUA_AS_BEFORE);
}

static int reload_text(lua_State *L, qn_lua_call *call) {
    (void)L;
    return reload(call, QN_LUA_FROM_TEXT);
}

// The fields that a script leaves out are the prefab's, rather than the defaults.
static void start_from_prefab(qn_lua_call *call, qn_value *value) {
    const qn_component_info *info = qn_component_get_info(call->world, value->component);
    if (info->is.relation || value->size == 0 || (info->type->traits & QN_TRAIT_UNIQUE) != 0) {
        return;
    }
    qn_lua_values *one = qn_lua_scratch_values(call, &info->type, 1);
    const void *own = qn_prefab_get_id(call->handle, value->component, value->size);
    if (own == NULL || qn_value_copy(call->world, info->type, one->items, own) != QN_OK) {
        return;
    }
    one->count = 1;
    if (value->data != NULL && qn_lua_option(call->L, 2, info->name)) {
        qn_lua_read_value(call, -1, info->type, one->items, &(qn_lua_path){.name = info->name});
        lua_pop(call->L, 1);
    }
    value->data = one->items;
}

static int spawn(lua_State *L, qn_lua_call *call) {
    size_t count = 0;
    qn_value *values = qn_lua_values_by_name(call, 2, &count);
    for (size_t i = 0; i < count; i++) {
        start_from_prefab(call, &values[i]);
    }
    qn_lua_check(call);
    qn_lua_push_entity(L, qn_prefab_spawn_values(call->world, call->handle, values, count));
    return 1;
}

static int unload(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_forbid_in_finaliser(call);
    const qn_scene record = qn_prefab_record(call->handle);
    if (record.record != 0) {
        qn_scene_unload(call->world, record);
    }
    return 0;
}

static void destroy_prefab(void *prefab) {
    qn_prefab_destroy(prefab);
}

static const qn_lua_method methods[] = {{"spawn", spawn},
                                        {"reload", reload_file},
                                        {"reload_text", reload_text},
                                        {"unload", unload},
                                        {NULL, NULL}};

static const qn_lua_class prefab_class = {
    .name = "quoin.Prefab",
    .methods = methods,
    .closed = "the prefab is closed",
    .destroy = destroy_prefab,
};

const qn_lua_method qn_lua_prefab_methods[] = {
    {"prefab", load_file}, {"prefab_text", load_text}, {NULL, NULL}};
