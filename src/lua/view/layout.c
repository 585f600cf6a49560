#include "lua/view/layout.h"
#include "lua/runtime/stack.h"
#include "lua/value/push.h"

static void push_layouts(qn_lua_call *call) {
    if (!qn_lua_push_anchor(call->L, call->wrapper, QN_LUA_LAYOUTS)) {
        qn_lua_raise(call->L, QN_LUA_GARBAGE);
    }
}

void qn_lua_refresh_layouts(qn_lua_call *call) {
    lua_State *L = call->L;
    uint64_t revision = qn_component_revision(call->world);
    if (revision == call->wrapper->layouts_revision) {
        return;
    }
    push_layouts(call);
    for (lua_pushnil(L); lua_next(L, -2);) {
        lua_pop(L, 1);
        lua_pushvalue(L, -1);
        lua_pushnil(L);
        lua_rawset(L, -4);
    }
    lua_pop(L, 1);
    call->wrapper->layouts_revision = revision;
}

// Its user value anchors the fields' names, whose addresses it holds.
static qn_lua_layout *push_new_layout(lua_State *L, const qn_component_info *info) {
    const qn_type *type = info->type;
    size_t size = sizeof(qn_lua_layout) + (type->count + 1) * sizeof(qn_lua_layout_field);
    qn_lua_layout *layout = lua_newuserdatauv(L, size, 1);
    *layout = (qn_lua_layout){info, type->size, false};
    lua_createtable(L, (int)type->count, 0);
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        layout->has_composites |= qn_lua_is_composite(field->type);
        lua_pushstring(L, field->name);
        layout->fields[i] =
            (qn_lua_layout_field){lua_topointer(L, -1), (uint32_t)field->offset, field->type->kind};
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    layout->fields[type->count] = (qn_lua_layout_field){NULL, 0, QN_KIND_STRUCT};
    lua_setiuservalue(L, -2, 1);
    return layout;
}

const qn_lua_layout *qn_lua_layout_of(qn_lua_call *call, const qn_component_info *info) {
    lua_State *L = call->L;
    QN_LUA_NOTE_TOP(L);
    push_layouts(call);
    lua_rawgetp(L, -1, info);
    qn_lua_layout *layout = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (layout == NULL) {
        layout = push_new_layout(L, info);
        // A finaliser may have made one meanwhile, and still be using it.
        if (lua_rawgetp(L, -2, info) == LUA_TNIL) {
            lua_pop(L, 1);
            lua_rawsetp(L, -2, info);
        } else {
            layout = lua_touserdata(L, -1);
            lua_pop(L, 2);
        }
    }
    lua_pop(L, 1);
    QN_LUA_ASSERT_PUSHED(L, 0);
    return layout;
}
