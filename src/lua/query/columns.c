#include "lua/query/columns.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/query/map.h"
#include "lua/value/plain.h"
#include "lua/view/named.h"
#include "lua/write/convert.h"
#include "sdk/core.h"
#include "sdk/shard.h"

// Called as the function of `map`. Its upvalues are the number of rows so far, and then a list for
// each of its arguments.
static int add_row(lua_State *L) {
    lua_Integer row = lua_tointeger(L, lua_upvalueindex(1)) + 1;
    for (int column = lua_gettop(L); column > 0; column--) {
        lua_rawseti(L, lua_upvalueindex(column + 1), row);
    }
    lua_pushinteger(L, row);
    lua_replace(L, lua_upvalueindex(1));
    return 0;
}

int qn_lua_columns(lua_State *L, qn_lua_call *call) {
    qn_need_whole(call->world, "list a query's columns");
    qn_lua_check(call);
    int lists = 1 + qn_lua_count_fields(call);
    lua_settop(L, 2);
    luaL_checkstack(L, lists + LUA_MINSTACK, NULL);
    lua_pushinteger(L, 0);
    for (int i = 0; i < lists; i++) {
        lua_newtable(L);
    }
    lua_pushcclosure(L, add_row, lists + 1);
    qn_lua_map(L, call);
    luaL_checkstack(L, lists, NULL);
    for (int i = 0; i < lists; i++) {
        lua_getupvalue(L, 3, i + 2);
    }
    return lists;
}

// The stack of set_column.
enum {
    NAME = 2,
    ENTITIES,
    VALUES,
};

typedef struct trial_value {
    const qn_type *type; // null until the value has been made
    void *value;
} trial_value;

static void free_trial(qn_world *world, void *memory) {
    trial_value *trial = memory;
    if (trial->type != NULL) {
        qn_value_free(world, trial->type, trial->value);
    }
}

// Stores the Lua value on top in `place`, which is of the field's type.
static void store(qn_lua_call *call, const qn_lua_named_field *field, const qn_lua_viewed *about,
                  void *place) {
    int index = lua_gettop(call->L);
    if (!qn_lua_store_plain(call->L, index, field->kind_to_store, place)) {
        qn_lua_read_value(call, index, about->type, place, about->path);
    }
}

// Raises whatever error writing would, but for a lack of memory.
static void try_column(qn_lua_call *call, const qn_lua_named_field *field,
                       const qn_lua_viewed *about, const qn_entity *entities, size_t count) {
    lua_State *L = call->L;
    trial_value *trial = qn_lua_scratch(call, 1, sizeof *trial, free_trial);
    trial->value = qn_lua_scratch(call, 1, about->type->size, NULL);
    qn_value_init(call->world, about->type, trial->value);
    qn_lua_check(call);
    trial->type = about->type;
    for (size_t i = 0; i < count; i++) {
        if (lua_rawgeti(L, VALUES, (lua_Integer)i + 1) != LUA_TNIL) {
            const void *value =
                qn_get_id(call->world, entities[i], field->info->component, field->component_size);
            qn_lua_check(call);
            if (value == NULL) {
                qn_lua_raise(L, "entity %zu of the list has no %s", i + 1, field->info->name);
            }
            store(call, field, about, trial->value);
        }
        lua_pop(L, 1);
    }
}

static int set_column(lua_State *L, qn_lua_call *call) {
    const char *name = qn_lua_text(call, NAME, "a field's name, such as \"Health.hp\"");
    qn_lua_forbid_in_finaliser(call);
    qn_lua_defer_changes(call);
    qn_lua_named_field field;
    qn_lua_name_field(call, name, strlen(name), &field);
    qn_lua_need_writable(call, field.info->name);
    size_t count = 0;
    const qn_entity *entities = qn_lua_entities(call, ENTITIES, &count);
    if (!lua_istable(L, VALUES)) {
        qn_lua_raise_expected(call, VALUES, "a list of values");
    }
    if (lua_rawlen(L, VALUES) > count) {
        qn_lua_raise(L, "there are more values than the %zu entities", count);
    }
    // The defaults stand in for a value, of which only the field's type and path matter.
    qn_lua_viewed about;
    qn_lua_resolve_named(&field, field.info->type->defaults, &about);
    try_column(call, &field, &about, entities, count);
    for (size_t i = 0; i < count; i++) {
        if (lua_rawgeti(L, VALUES, (lua_Integer)i + 1) != LUA_TNIL) {
            char *value = qn_get_mut_once_(call->world, entities[i], field.info->component,
                                           field.component_size);
            qn_lua_check(call);
            store(call, &field, &about, value + field.offset);
        }
        lua_pop(L, 1);
    }
    return 0;
}

const qn_lua_method qn_lua_column_methods[] = {{"set_column", set_column}, {NULL, NULL}};
