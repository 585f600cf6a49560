#include "lua/view/layout.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/lifetime/loops.h"
#include "lua/runtime/stack.h"
#include "lua/value/plain.h"
#include "lua/value/push.h"

#include <string.h>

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
    // The views of an open loop point at them.
    if (qn_lua_has_open_loop(call->wrapper)) {
        return;
    }
    push_layouts(call);
    memset((void *)call->wrapper->layouts_by_name, 0, sizeof call->wrapper->layouts_by_name);
    memset((void *)call->wrapper->recent_layouts, 0, sizeof call->wrapper->recent_layouts);
    for (lua_pushnil(L); lua_next(L, -2);) {
        lua_pop(L, 1);
        lua_pushvalue(L, -1);
        lua_pushnil(L);
        lua_rawset(L, -4);
    }
    lua_pop(L, 1);
    call->wrapper->layouts_revision = revision;
}

// Its user value anchors the names whose addresses it holds.
static qn_lua_layout *push_new_layout(lua_State *L, const qn_component_info *info) {
    const qn_type *type = info->type;
    size_t size = sizeof(qn_lua_layout) + (type->count + 1) * sizeof(qn_lua_layout_field);
    qn_lua_layout *layout = lua_newuserdatauv(L, size, 1);
    *layout = (qn_lua_layout){.info = info, .size = type->size, .field_count = type->count};
    layout->is_scene_record = qn_lua_is_scene_record(info->name);
    layout->is_flat = type->size <= QN_LUA_MAX_FLAT_SIZE && !layout->is_scene_record &&
                      (type->traits & (QN_TRAIT_OWNS | QN_TRAIT_HOOKS | QN_TRAIT_OPAQUE)) == 0;
    lua_createtable(L, (int)type->count + 1, 0);
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        layout->has_composites |= qn_lua_is_composite(field->type);
        const qn_kind kind = field->type->enumerators != NULL ? QN_KIND_ENUM : field->type->kind;
        layout->is_flat &= qn_lua_is_plain(kind);
        const char *name = lua_pushstring(L, field->name);
        layout->fields[i] =
            (qn_lua_layout_field){lua_topointer(L, -1), name, (uint32_t)field->offset, kind};
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    layout->fields[type->count] = (qn_lua_layout_field){.kind = QN_KIND_STRUCT};
    lua_pushstring(L, info->name);
    layout->key = lua_topointer(L, -1);
    lua_rawseti(L, -2, (lua_Integer)type->count + 1);
    lua_setiuservalue(L, -2, 1);
    return layout;
}

static void index_by_name(qn_lua_world *wrapper, qn_lua_layout *layout) {
    const qn_lua_layout **bucket = &wrapper->layouts_by_name[qn_lua_name_bucket(layout->key)];
    layout->next_in_bucket = *bucket;
    *bucket = layout;
}

static const qn_lua_layout *find_or_make(qn_lua_call *call, const qn_component_info *info) {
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
            index_by_name(call->wrapper, layout);
        } else {
            layout = lua_touserdata(L, -1);
            lua_pop(L, 2);
        }
    }
    lua_pop(L, 1);
    QN_LUA_ASSERT_PUSHED(L, 0);
    return layout;
}

const qn_lua_layout *qn_lua_layout_of(qn_lua_call *call, const qn_component_info *info) {
    const qn_lua_layout **recent =
        &call->wrapper->recent_layouts[info->component.id % QN_LUA_LAYOUT_BUCKETS];
    if (*recent == NULL || (*recent)->info != info) {
        *recent = find_or_make(call, info);
    }
    return *recent;
}

const qn_component_info *qn_lua_cached_component(qn_lua_call *call, int index) {
    const qn_lua_layout *layout = qn_lua_find_layout(call->L, call->wrapper, index);
    if (layout != NULL) {
        return layout->info;
    }
    const qn_component_info *info = qn_lua_component(call, index);
    // A finaliser may interrupt a call that is using the layouts. It may also use a world that is
    // garbage, whose tables are out of reach.
    if (!qn_lua_is_interrupting(call) && qn_lua_push_world(call->L, call->wrapper)) {
        qn_lua_refresh_layouts(call);
        qn_lua_layout_of(call, info);
        lua_pop(call->L, 1);
    }
    return info;
}
