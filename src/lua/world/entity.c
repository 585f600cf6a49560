#include "lua/world/entity.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/call/results.h"
#include "lua/lifetime/loops.h"
#include "lua/value/push.h"
#include "lua/view/layout.h"
#include "lua/write/values.h"
#include "sdk/core.h"

static int spawn(lua_State *L, qn_lua_call *call) {
    size_t count = 0;
    const qn_value *values = qn_lua_values_by_name(call, 2, &count);
    qn_lua_push_entity(L, qn_spawn_values(call->world, values, count));
    return 1;
}

static int spawn_many(lua_State *L, qn_lua_call *call) {
    size_t count = qn_lua_count(call, 2, "a count");
    size_t array_count = 0;
    const qn_value *arrays = qn_lua_arrays_by_name(call, 3, count, &array_count);
    qn_entity *handles = qn_lua_scratch(call, count, sizeof *handles, NULL);
    // The list is made first, so that no entity is spawned whose handle the script does not get.
    lua_createtable(L, count <= INT32_MAX ? (int)count : 0, 0);
    qn_spawn_arrays(call->world, count, handles, arrays, array_count);
    for (size_t i = 0; i < count; i++) {
        qn_lua_push_entity(L, handles[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int despawn(lua_State *L, qn_lua_call *call) {
    if (lua_istable(L, 2)) {
        size_t count = 0;
        const qn_entity *entities = qn_lua_entities(call, 2, &count);
        qn_despawn_many(call->world, entities, count);
    } else {
        qn_despawn(call->world, qn_lua_entity(call, 2));
    }
    return 0;
}

static int clear(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_clear(call->world, qn_lua_entity(call, 2));
    return 0;
}

static int alive(lua_State *L, qn_lua_call *call) {
    lua_pushboolean(L, qn_alive(call->world, qn_lua_entity_or_null(call, 2)));
    return 1;
}

static int has(lua_State *L, qn_lua_call *call) {
    qn_entity entity = qn_lua_entity_or_null(call, 2);
    lua_pushboolean(L, qn_has_id(call->world, entity, qn_lua_cached_component(call, 3)->component));
    return 1;
}

static int get(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_entity entity = qn_lua_entity(call, 2);
    const qn_component_info *info = qn_lua_cached_component(call, 3);
    qn_lua_push_value(call, info->type,
                      qn_get_id(call->world, entity, info->component, info->type->size));
    return 1;
}

static int set(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_entity entity = qn_lua_entity(call, 2);
    qn_value value = qn_lua_value(call, 4, qn_lua_cached_component(call, 3));
    if (qn_lua_writes_through(call)) {
        qn_set_through_id(call->world, entity, value.component, value.size, value.data);
    } else {
        qn_set_id(call->world, entity, value.component, value.size, value.data);
    }
    return 0;
}

static int add(lua_State *L, qn_lua_call *call) {
    qn_entity entity = qn_lua_entity(call, 2);
    const qn_component_info *info = qn_lua_cached_component(call, 3);
    if (!lua_isnoneornil(L, 4)) {
        qn_lua_raise(L, "'add' takes no value; to give one, use 'set'");
    }
    qn_lua_need_writable(call, info->name);
    qn_add_id(call->world, entity, info->component);
    return 0;
}

static int remove_component(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_entity entity = qn_lua_entity(call, 2);
    qn_remove_id(call->world, entity, qn_lua_cached_component(call, 3)->component);
    return 0;
}

static int components_of(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_entity entity = qn_lua_entity(call, 2);
    size_t count = qn_components_of(call->world, entity, NULL, 0);
    qn_lua_check(call);
    qn_component *components = qn_lua_scratch(call, count, sizeof *components, NULL);
    qn_components_of(call->world, entity, components, count);
    qn_lua_push_names(call, components, count);
    return 1;
}

static int lookup(lua_State *L, qn_lua_call *call) {
    const char *path = qn_lua_text(call, 2, "a path");
    qn_lua_push_entity(L, qn_lookup(call->world, qn_lua_entity_or_null(call, 3), path));
    return 1;
}

static size_t write_path(qn_lua_call *call, const void *entity, char *buffer, size_t capacity) {
    return qn_path(call->world, *(const qn_entity *)entity, buffer, capacity);
}

static int path(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_entity entity = qn_lua_entity(call, 2);
    qn_lua_push_written(call, &entity, write_path);
    return 1;
}

static int set_resource(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_value value = qn_lua_value(call, 3, qn_lua_cached_component(call, 2));
    if (qn_lua_writes_through(call)) {
        qn_set_resource_through_id(call->world, value.component, value.size, value.data);
    } else {
        qn_set_resource_id(call->world, value.component, value.size, value.data);
    }
    return 0;
}

static int resource(lua_State *L, qn_lua_call *call) {
    (void)L;
    const qn_component_info *info = qn_lua_cached_component(call, 2);
    qn_lua_push_value(call, info->type,
                      qn_get_resource_id(call->world, info->component, info->type->size));
    return 1;
}

static int remove_resource(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_remove_resource_id(call->world, qn_lua_cached_component(call, 2)->component);
    return 0;
}

static int resource_entity(lua_State *L, qn_lua_call *call) {
    qn_lua_push_entity(
        L, qn_resource_entity_id(call->world, qn_lua_cached_component(call, 2)->component));
    return 1;
}

static int resources(lua_State *L, qn_lua_call *call) {
    (void)L;
    size_t count = qn_resources(call->world, NULL, 0);
    qn_component *components = qn_lua_scratch(call, count, sizeof *components, NULL);
    qn_resources(call->world, components, count);
    qn_lua_push_names(call, components, count);
    return 1;
}

const qn_lua_method qn_lua_entity_methods[] = {
    {"spawn", spawn},
    {"spawn_many", spawn_many},
    {"despawn", despawn},
    {"clear", clear},
    {"alive", alive},
    {"has", has},
    {"get", get},
    {"set", set},
    {"add", add},
    {"remove", remove_component},
    {"components_of", components_of},
    {"lookup", lookup},
    {"path", path},
    {"set_resource", set_resource},
    {"resource", resource},
    {"remove_resource", remove_resource},
    {"resource_entity", resource_entity},
    {"resources", resources},
    {NULL, NULL},
};
