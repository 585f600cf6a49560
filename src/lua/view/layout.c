#include "lua/view/layout.h"
#include "lua/object/world.h"
#include "lua/value/value.h"

static void push_layouts(qn_lua_call *call) {
    if (!qn_lua_push_anchor(call->L, call->owner, QN_LUA_LAYOUTS)) {
        qn_lua_raise(call->L, QN_LUA_GARBAGE);
    }
}

void qn_lua_refresh_layouts(qn_lua_call *call) {
    lua_State *L = call->L;
    uint64_t revision = qn_component_revision(call->world);
    if (revision == call->owner->layouts_revision) {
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
    call->owner->layouts_revision = revision;
}

const qn_lua_layout *qn_lua_layout_of(qn_lua_call *call, const qn_component_info *info) {
    lua_State *L = call->L;
    push_layouts(call);
    lua_rawgetp(L, -1, info);
    qn_lua_layout *layout = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (layout == NULL) {
        const qn_type *type = info->type;
        layout = lua_newuserdatauv(L, sizeof *layout + (type->count + 1) * sizeof(qn_lua_slot), 1);
        *layout = (qn_lua_layout){info, type->size, false};
        lua_createtable(L, (int)type->count, 0);
        for (size_t i = 0; i < type->count; i++) {
            const qn_field *field = &type->fields[i];
            layout->nested |= qn_lua_has_parts(field->type);
            lua_pushstring(L, field->name);
            layout->slots[i] =
                (qn_lua_slot){lua_topointer(L, -1), (uint32_t)field->offset, field->type->kind};
            lua_rawseti(L, -2, (lua_Integer)i + 1);
        }
        layout->slots[type->count] = (qn_lua_slot){NULL, 0, QN_KIND_STRUCT};
        lua_setiuservalue(L, -2, 1);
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
    return layout;
}
