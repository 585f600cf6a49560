// An accessor holds no pointer to a value. It finds the entity anew each time, so it may be kept.
#include "lua/world/field.h"
#include "lua/call/arguments.h"
#include "lua/call/enter.h"
#include "lua/call/permissions.h"
#include "lua/lifetime/loops.h"
#include "lua/value/plain.h"
#include "lua/value/push.h"
#include "lua/view/named.h"
#include "lua/write/convert.h"
#include "sdk/shard.h"

#include <string.h>

typedef struct accessor {
    qn_lua_world *wrapper;
    uint64_t revision; // of the world's components, when `field` was looked up
    qn_component component;
    qn_lua_named_field field;
    bool is_checked; // a shard must see each use, which the slow way sees to
} accessor;

// Its user values.
enum {
    WORLD = 1,
    TEXT,
};

// The stack of its metamethods.
enum {
    SELF = 1,
    ENTITY,
    NEW_VALUE,
};

static const char accessor_key = 0;

// The accessor is at `index`.
static void look_up(qn_lua_call *call, int index) {
    accessor *self = lua_touserdata(call->L, index);
    lua_getiuservalue(call->L, index, TEXT);
    size_t length = 0;
    const char *text = lua_tolstring(call->L, -1, &length);
    qn_lua_named_field field;
    qn_lua_name_field(call, text, length, &field);
    lua_pop(call->L, 1);
    *self = (accessor){call->wrapper, qn_component_revision(call->world), field.info->component,
                       field, qn_shard_of(call->world) != NULL};
}

static const accessor *current_accessor(qn_lua_call *call) {
    const accessor *self = lua_touserdata(call->L, SELF);
    if (self->revision != qn_component_revision(call->world)) {
        look_up(call, SELF);
    }
    return self;
}

static int read_any_field(lua_State *L, qn_lua_call *call) {
    (void)L;
    const accessor *self = current_accessor(call);
    qn_entity entity = qn_lua_entity(call, ENTITY);
    const void *value = qn_get_id(call->world, entity, self->component, self->field.component_size);
    if (value == NULL) {
        return 0;
    }
    qn_lua_viewed at;
    qn_lua_resolve_named(&self->field, value, &at);
    qn_lua_push_value(call, at.type, at.value);
    return 1;
}

static int write_any_field(lua_State *L, qn_lua_call *call) {
    const accessor *self = current_accessor(call);
    const qn_lua_named_field *field = &self->field;
    qn_entity entity = qn_lua_entity(call, ENTITY);
    qn_lua_need_writable(call, field->info->name);
    const void *value = qn_get_id(call->world, entity, self->component, field->component_size);
    qn_lua_check(call);
    if (value == NULL) {
        qn_lua_raise(L, "the entity has no %s; to add it, use 'set'", field->info->name);
    }
    qn_prepare_write_id(call->world, entity, self->component);
    qn_lua_check(call);
    // The value is marked only once it has been written, so that a mistake changes nothing.
    qn_lua_viewed at;
    qn_lua_resolve_named(field, value, &at);
    qn_lua_read_value(call, NEW_VALUE, at.type, at.value, at.path);
    qn_get_mut_once_(call->world, entity, self->component, field->component_size);
    return 0;
}

QN_INLINE bool is_usable(const accessor *self) {
    return qn_lua_is_ready(self->wrapper) && !self->is_checked &&
           self->revision == qn_component_revision(self->wrapper->world);
}

// These two take the place of the library where the inlined half of a get finds nothing, since the
// library must not report a failure outside a call.
static const void *find_nothing(const qn_world *world, qn_entity entity, qn_component component,
                                size_t size) {
    (void)world;
    (void)entity;
    (void)component;
    (void)size;
    return NULL;
}

// The next two are for a sparse component, a write while changes are queued, and a dead entity.
// They use the value before the call ends, since that may run observers.
static QN_NOINLINE int read_by_call(lua_State *L, const accessor *self, qn_entity entity) {
    qn_lua_call call;
    qn_lua_begin_call(&call, L, self->wrapper, "field");
    const char *value = qn_get_id(call.world, entity, self->component, self->field.component_size);
    if (value != NULL) {
        qn_lua_push_plain(L, self->field.kind, value + self->field.offset);
    } else {
        lua_pushnil(L);
    }
    qn_lua_end_call(&call);
    return 1;
}

// False if the entity lacks the component.
static QN_NOINLINE bool write_by_call(lua_State *L, const accessor *self, qn_entity entity,
                                      const void *scalar) {
    qn_lua_call call;
    qn_lua_begin_call(&call, L, self->wrapper, "field");
    char *value = qn_get_mut_once_(call.world, entity, self->component, self->field.component_size);
    if (value != NULL) {
        memcpy(value + self->field.offset, scalar, self->field.size);
    }
    qn_lua_end_call(&call);
    return value != NULL;
}

static int read_field(lua_State *L) {
    const accessor *self = lua_touserdata(L, SELF);
    if (!QN_LIKELY(lua_isinteger(L, ENTITY) && is_usable(self) &&
                   qn_lua_is_plain(self->field.kind))) {
        return qn_lua_enter(L, self->wrapper, NULL, "field", read_any_field);
    }
    qn_entity entity = (qn_entity)lua_tointeger(L, ENTITY);
    const char *value = qn_get_inline_(find_nothing, self->wrapper->world, entity, self->component,
                                       self->field.component_size);
    if (value == NULL) {
        return read_by_call(L, self, entity);
    }
    qn_lua_push_plain(L, self->field.kind, value + self->field.offset);
    return 1;
}

static int write_field(lua_State *L) {
    const accessor *self = lua_touserdata(L, SELF);
    uint64_t scalar = 0; // room for any plain one
    if (QN_LIKELY(lua_isinteger(L, ENTITY) && is_usable(self) &&
                  qn_lua_store_plain(L, NEW_VALUE, self->field.kind_to_store, &scalar))) {
        qn_entity entity = (qn_entity)lua_tointeger(L, ENTITY);
        char *value = qn_get_mut_once_inline_(self->wrapper->world, entity, self->component,
                                              self->field.component_size);
        if (QN_LIKELY(value != NULL)) {
            memcpy(value + self->field.offset, &scalar, self->field.size);
            return 0;
        }
        if (write_by_call(L, self, entity, &scalar)) {
            return 0;
        }
    }
    return qn_lua_enter(L, self->wrapper, NULL, "field", write_any_field);
}

static void push_accessor_metatable(lua_State *L) {
    static const luaL_Reg events[] = {
        {"__index", read_field}, {"__newindex", write_field}, {NULL, NULL}};
    qn_lua_push_sealed_metatable(L, &accessor_key, "quoin.Field", events);
}

static int make_accessor(lua_State *L, qn_lua_call *call) {
    qn_lua_text(call, 2, "a field's name, such as \"Health.hp\"");
    lua_newuserdatauv(L, sizeof(accessor), TEXT);
    int made = lua_gettop(L);
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, made, WORLD);
    lua_pushvalue(L, 2);
    lua_setiuservalue(L, made, TEXT);
    look_up(call, made);
    push_accessor_metatable(L);
    lua_setmetatable(L, made);
    return 1;
}

const qn_lua_method qn_lua_field_methods[] = {
    {"field", make_accessor},
    {NULL, NULL},
};
