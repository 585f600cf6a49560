// The kinds of object that scripts hold, and their metatables.
#ifndef QUOIN_LUA_OBJECT_CLASS_H
#define QUOIN_LUA_OBJECT_CLASS_H

#include "lua/runtime/box.h"
#include "lua/runtime/call.h"

// A list of them ends in a null name.
typedef struct qn_lua_method {
    const char *name;
    qn_lua_body *body;
} qn_lua_method;

// Its address is the key of its metatable in the registry.
typedef struct qn_lua_class {
    const char *name;              // "quoin.Query"
    const qn_lua_method *methods;  // or null
    const char *closed;            // the error for one that has no handle
    void (*destroy)(void *handle); // if not null, its objects have `close`
    bool is_query;
} qn_lua_class;

// Pushes the class's metatable and returns true, if it has been made.
bool qn_lua_push_metatable(lua_State *L, const qn_lua_class *kind);

// Adds to the table on top a closure of `dispatch` for each method. Its upvalues are the class and
// the method, or in a mod's state what stands guard before the method.
void qn_lua_add_methods(lua_State *L, const qn_lua_class *kind, const qn_lua_method *methods,
                        lua_CFunction dispatch);

// Makes the class's metatable, which replaces the table of methods on top.
void qn_lua_make_metatable(lua_State *L, const qn_lua_class *kind, lua_CFunction finalise);

// Pushes the metatable that the registry has under `key`, which is made on first use. Scripts
// cannot reach its functions, so their first argument is always a value that has it.
void qn_lua_push_sealed_metatable(lua_State *L, const void *key, const char *name,
                                  const luaL_Reg *events);

// The contents of the value's box, or null if it is not of that class.
QN_INLINE void *qn_lua_test(lua_State *L, int index, const qn_lua_class *kind) {
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) {
        return NULL;
    }
    lua_rawgetp(L, LUA_REGISTRYINDEX, kind);
    bool same = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return same ? qn_lua_unbox(L, index) : NULL;
}

// The same for a method's first argument, but it raises an error.
QN_INLINE void *qn_lua_check_self(lua_State *L, const qn_lua_class *kind, const char *method) {
    void *self = qn_lua_test(L, 1, kind);
    if (self == NULL) {
        qn_lua_raise(L, "%s'%s' is a method of %s; call it with a colon", qn_lua_where(L).text,
                     method, kind->name);
    }
    return self;
}

#endif
