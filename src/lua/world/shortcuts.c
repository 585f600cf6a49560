#include "lua/world/shortcuts.h"
#include "lua/call/enter.h"
#include "lua/call/results.h"
#include "lua/lifetime/loops.h"
#include "lua/object/world.h"
#include "lua/runtime/memory.h"
#include "lua/view/flat.h"
#include "sdk/core.h"

#include <string.h>

enum {
    MOST_SPAWNED_VALUES = 16
};

// What most of these methods begin with.
typedef struct subject {
    qn_lua_world *wrapper;
    qn_entity entity;
    const qn_lua_layout *layout;
    qn_component component;
} subject;

// The first argument, or null if that is not a world which is ready for a call.
QN_INLINE qn_lua_world *world_to_read(lua_State *L) {
    qn_lua_world *wrapper = qn_lua_shortcut_self(L);
    return wrapper != NULL && qn_lua_is_ready(wrapper) ? wrapper : NULL;
}

// A change may take memory, so the collector has its turn first.
QN_INLINE qn_lua_world *world_to_change(lua_State *L) {
    qn_lua_world *wrapper = qn_lua_shortcut_self(L);
    if (wrapper == NULL) {
        return NULL;
    }
    qn_lua_collect_if_due(L, wrapper->runtime);
    return qn_lua_is_ready(wrapper) ? wrapper : NULL;
}

QN_INLINE bool read_entity(lua_State *L, int index, qn_entity *entity) {
    *entity = (qn_entity)lua_tointeger(L, index);
    return lua_isinteger(L, index);
}

// `wrapper` may be null.
QN_INLINE bool read_component(lua_State *L, qn_lua_world *wrapper, int index, subject *found) {
    found->wrapper = wrapper;
    found->layout = wrapper != NULL ? qn_lua_find_layout(L, wrapper, index) : NULL;
    if (found->layout == NULL) {
        return false;
    }
    found->component = found->layout->info->component;
    return true;
}

// The same for an entity and then a component.
QN_INLINE bool read_subject(lua_State *L, qn_lua_world *wrapper, subject *found) {
    return read_component(L, wrapper, 3, found) && read_entity(L, 2, &found->entity);
}

QN_INLINE bool is_flat_component(const qn_lua_layout *layout) {
    return layout->is_flat && !layout->info->is.relation;
}

static int alive(lua_State *L) {
    const qn_lua_world *wrapper = world_to_read(L);
    qn_entity entity = 0;
    if (wrapper == NULL || !read_entity(L, 2, &entity)) {
        return qn_lua_call_world_method(L);
    }
    lua_pushboolean(L, qn_alive(wrapper->world, entity));
    return 1;
}

static int has(lua_State *L) {
    subject of;
    if (!read_subject(L, world_to_read(L), &of)) {
        return qn_lua_call_world_method(L);
    }
    // It fails only for a component that is not registered.
    lua_pushboolean(L, qn_has_id(of.wrapper->world, of.entity, of.component));
    return 1;
}

// Ends the call, and pushes a copy of the value that it found, or nil.
static int end_with_copy(lua_State *L, qn_lua_call *call, const qn_lua_layout *layout,
                         const void *value) {
    if (value == NULL) {
        qn_lua_end_call(call);
        lua_pushnil(L);
        return 1;
    }
    // From the end of the call on, a script may run, move the value and forget the layout.
    qn_lua_flat_value copy;
    memcpy(copy.bytes, value, layout->size);
    lua_getiuservalue(L, 1, QN_LUA_LAYOUTS);
    lua_rawgetp(L, -1, layout->info);
    assert(lua_touserdata(L, -1) == layout);
    qn_lua_end_call(call);
    qn_lua_push_flat(L, layout, &copy);
    return 1;
}

static int get(lua_State *L) {
    subject of;
    if (!read_subject(L, world_to_read(L), &of) || !is_flat_component(of.layout)) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, of.wrapper, "get");
    const void *value = qn_get_id(call.world, of.entity, of.component, of.layout->size);
    return end_with_copy(L, &call, of.layout, value);
}

static int resource(lua_State *L) {
    subject of;
    if (!read_component(L, world_to_read(L), 2, &of) || !is_flat_component(of.layout)) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, of.wrapper, "resource");
    const void *value = qn_get_resource_id(call.world, of.component, of.layout->size);
    return end_with_copy(L, &call, of.layout, value);
}

static int set(lua_State *L) {
    subject of;
    qn_lua_flat_value value;
    if (!read_subject(L, world_to_change(L), &of) || !is_flat_component(of.layout) ||
        !qn_lua_read_flat(L, 4, of.layout, &value)) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, of.wrapper, "set");
    if (qn_lua_writes_through(&call)) {
        qn_set_through_id(call.world, of.entity, of.component, of.layout->size, value.bytes);
    } else {
        qn_set_id(call.world, of.entity, of.component, of.layout->size, value.bytes);
    }
    qn_lua_end_call(&call);
    return 0;
}

static int set_resource(lua_State *L) {
    subject of;
    qn_lua_flat_value value;
    if (!read_component(L, world_to_change(L), 2, &of) || !is_flat_component(of.layout) ||
        !qn_lua_read_flat(L, 3, of.layout, &value)) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, of.wrapper, "set_resource");
    if (qn_lua_writes_through(&call)) {
        qn_set_resource_through_id(call.world, of.component, of.layout->size, value.bytes);
    } else {
        qn_set_resource_id(call.world, of.component, of.layout->size, value.bytes);
    }
    qn_lua_end_call(&call);
    return 0;
}

static int add(lua_State *L) {
    subject of;
    if (!read_subject(L, world_to_change(L), &of) || of.layout->is_scene_record ||
        lua_gettop(L) != 3) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, of.wrapper, "add");
    qn_add_id(call.world, of.entity, of.component);
    qn_lua_end_call(&call);
    return 0;
}

static int remove_component(lua_State *L) {
    subject of;
    if (!read_subject(L, world_to_change(L), &of)) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, of.wrapper, "remove");
    qn_remove_id(call.world, of.entity, of.component);
    qn_lua_end_call(&call);
    return 0;
}

// The order of a table's keys differs from run to run, and observers would show it.
static void insert_by_id(qn_value *values, size_t count, qn_value value) {
    size_t place = count;
    while (place > 0 && values[place - 1].component.id > value.component.id) {
        values[place] = values[place - 1];
        place--;
    }
    values[place] = value;
}

typedef struct spawned_values {
    size_t count;
    qn_value values[MOST_SPAWNED_VALUES];
    qn_lua_flat_value data[MOST_SPAWNED_VALUES];
} spawned_values;

// The key and the value of an entry are on top.
static bool read_entry(lua_State *L, const qn_lua_world *wrapper, spawned_values *found) {
    const qn_lua_layout *layout = qn_lua_find_layout(L, wrapper, -2);
    if (layout == NULL || !is_flat_component(layout) || found->count == MOST_SPAWNED_VALUES) {
        return false;
    }
    qn_lua_flat_value *data = &found->data[found->count];
    if (!qn_lua_read_flat(L, lua_gettop(L), layout, data)) {
        return false;
    }
    insert_by_id(found->values, found->count,
                 (qn_value){layout->info->component, layout->size, data->bytes});
    found->count++;
    return true;
}

static bool read_spawned_values(lua_State *L, const qn_lua_world *wrapper, spawned_values *found) {
    found->count = 0;
    if (!lua_istable(L, 2)) {
        return lua_isnoneornil(L, 2);
    }
    for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) {
        if (!read_entry(L, wrapper, found)) {
            lua_pop(L, 2);
            return false;
        }
    }
    return true;
}

static int spawn(lua_State *L) {
    qn_lua_world *wrapper = world_to_change(L);
    spawned_values given;
    if (wrapper == NULL || !read_spawned_values(L, wrapper, &given)) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, wrapper, "spawn");
    qn_entity entity = qn_spawn_values(call.world, given.values, given.count);
    qn_lua_end_call(&call);
    qn_lua_push_entity(L, entity);
    return 1;
}

static int despawn(lua_State *L) {
    qn_lua_world *wrapper = world_to_change(L);
    qn_entity entity = 0;
    if (wrapper == NULL || !read_entity(L, 2, &entity)) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, wrapper, "despawn");
    qn_despawn(call.world, entity);
    qn_lua_end_call(&call);
    return 0;
}

// Only for a link without data, which has nothing to write through.
static int link_to(lua_State *L) {
    subject source;
    qn_entity target = 0;
    if (!read_subject(L, world_to_change(L), &source) || !read_entity(L, 4, &target) ||
        lua_gettop(L) != 4) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, source.wrapper, "link");
    qn_link_id(call.world, source.entity, source.component, target, source.layout->size, NULL);
    qn_lua_end_call(&call);
    return 0;
}

static int unlink_from(lua_State *L) {
    subject source;
    qn_entity target = 0;
    if (!read_subject(L, world_to_change(L), &source) || !read_entity(L, 4, &target)) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, source.wrapper, "unlink");
    qn_unlink_id(call.world, source.entity, source.component, target);
    qn_lua_end_call(&call);
    return 0;
}

static int first_target(lua_State *L) {
    subject source;
    if (!read_subject(L, world_to_read(L), &source)) {
        return qn_lua_call_world_method(L);
    }
    qn_lua_call call;
    qn_lua_begin_call(&call, L, source.wrapper, "target");
    qn_entity target = qn_target_id(call.world, source.entity, source.component);
    qn_lua_end_call(&call);
    qn_lua_push_entity(L, target);
    return 1;
}

const luaL_Reg qn_lua_shortcuts[] = {
    {"alive", alive},
    {"has", has},
    {"get", get},
    {"resource", resource},
    {"set", set},
    {"set_resource", set_resource},
    {"add", add},
    {"remove", remove_component},
    {"spawn", spawn},
    {"despawn", despawn},
    {"link", link_to},
    {"unlink", unlink_from},
    {"target", first_target},
    {NULL, NULL},
};
