#include "lua/object/object.h"
#include "lua/call/enter.h"
#include "lua/runtime/stack.h"

// The handle goes at the world's next call: this may be the midst of one.
static int finalise_object(lua_State *L) {
    qn_lua_orphan_handle(qn_lua_unbox(L, 1));
    qn_lua_release_box(L, 1);
    return 0;
}

static int close_object(lua_State *L) {
    qn_lua_object *object = qn_lua_check_self(L, lua_touserdata(L, lua_upvalueindex(1)), "close");
    qn_lua_orphan_handle(object);
    if (object->wrapper->world != NULL) {
        qn_lua_destroy_orphans(object->wrapper);
    }
    return 0;
}

static int call_method(lua_State *L) {
    const qn_lua_class *kind = lua_touserdata(L, lua_upvalueindex(1));
    const qn_lua_method *method = lua_touserdata(L, lua_upvalueindex(2));
    qn_lua_object *object = qn_lua_check_self(L, kind, method->name);
    // If the whole world is closed, the call says that instead.
    if (object->handle == NULL && object->wrapper->world != NULL) {
        qn_lua_raise(L, "%s%s", qn_lua_where(L).text, kind->closed);
    }
    return qn_lua_enter_object(L, object, method->name, method->body);
}

static void make_metatable(lua_State *L, const qn_lua_class *kind) {
    lua_newtable(L);
    if (kind->methods != NULL) {
        qn_lua_add_methods(L, kind, kind->methods, call_method);
    }
    if (kind->destroy != NULL) {
        lua_pushlightuserdata(L, (void *)kind);
        lua_pushcclosure(L, close_object, 1);
        lua_setfield(L, -2, "close");
    }
    qn_lua_make_metatable(L, kind, finalise_object);
}

qn_lua_object *qn_lua_new_object(qn_lua_call *call, const qn_lua_class *kind, bool borrows) {
    lua_State *L = call->L;
    QN_LUA_NOTE_TOP(L);
    if (!qn_lua_push_metatable(L, kind)) {
        make_metatable(L, kind);
    }
    qn_lua_object *object = qn_lua_new_box(L, sizeof *object, 2, NULL);
    *object = (qn_lua_object){.wrapper = call->wrapper};
    if (!qn_lua_push_world(L, call->wrapper)) {
        qn_lua_raise(L, QN_LUA_GARBAGE);
    }
    lua_setiuservalue(L, -2, 1);
    if (!borrows) {
        qn_lua_own_handle(call, object, kind->destroy, kind->is_query);
    }
    QN_LUA_ASSERT_PUSHED(L, 1);
    return object;
}
