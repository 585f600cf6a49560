// A world's cache of where its components' fields lie.
#ifndef QUOIN_LUA_VIEW_LAYOUT_H
#define QUOIN_LUA_VIEW_LAYOUT_H

#include "lua/runtime/call.h"

typedef struct qn_lua_layout_field {
    const void *key; // the Lua string of the field's name, which is quicker to compare than text
    uint32_t offset;
    qn_kind kind;
} qn_lua_layout_field;

// A component's fields as views look them up. It lasts for as long as any loop is open.
typedef struct qn_lua_layout {
    const qn_component_info *info;
    size_t size;
    bool has_composites;          // a field is a struct, an array or a list
    qn_lua_layout_field fields[]; // the last has no key
} qn_lua_layout;

const qn_lua_layout *qn_lua_layout_of(qn_lua_call *call, const qn_component_info *info);

// Forgets the layouts if components have changed. No loop of the world may be open.
void qn_lua_refresh_layouts(qn_lua_call *call);

#endif
