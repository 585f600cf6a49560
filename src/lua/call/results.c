#include "lua/call/results.h"

void qn_lua_push_entity(lua_State *L, qn_entity entity) {
    if (entity != 0) {
        lua_pushinteger(L, (lua_Integer)entity);
    } else {
        lua_pushnil(L);
    }
}

void qn_lua_put_text(lua_State *L, const char *key, const char *text) {
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
}

void qn_lua_put_flag(lua_State *L, const char *key, bool flag) {
    lua_pushboolean(L, flag);
    lua_setfield(L, -2, key);
}

void qn_lua_put_count(lua_State *L, const char *key, uint64_t count) {
    lua_pushinteger(L, (lua_Integer)count);
    lua_setfield(L, -2, key);
}

void qn_lua_put_number(lua_State *L, const char *key, double number) {
    lua_pushnumber(L, number);
    lua_setfield(L, -2, key);
}

void qn_lua_put_entity(lua_State *L, const char *key, qn_entity entity) {
    qn_lua_push_entity(L, entity);
    lua_setfield(L, -2, key);
}

void qn_lua_push_names(qn_lua_call *call, const qn_component *components, size_t count) {
    lua_createtable(call->L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_pushstring(call->L, qn_component_get_info(call->world, components[i])->name);
        lua_rawseti(call->L, -2, (lua_Integer)i + 1);
    }
}

void qn_lua_push_written(qn_lua_call *call, const void *subject,
                         size_t (*write)(qn_lua_call *call, const void *subject, char *buffer,
                                         size_t capacity)) {
    size_t length = write(call, subject, NULL, 0);
    qn_lua_check(call);
    char *text = qn_lua_scratch(call, length + 1, 1, NULL);
    write(call, subject, text, length + 1);
    lua_pushstring(call->L, text);
}

static void release_found(qn_world *world, void *found) {
    qn_found_free(world, found);
}

qn_found *qn_lua_scratch_found(qn_lua_call *call) {
    return qn_lua_scratch(call, 1, sizeof(qn_found), release_found);
}

int qn_lua_push_found(qn_lua_call *call, const qn_found *found) {
    qn_lua_check(call);
    lua_createtable(call->L, (int)QN_MIN(found->count, INT32_MAX), 0);
    for (size_t i = 0; i < found->count; i++) {
        qn_lua_push_entity(call->L, found->entities[i]);
        lua_rawseti(call->L, -2, (lua_Integer)i + 1);
    }
    return 1;
}
