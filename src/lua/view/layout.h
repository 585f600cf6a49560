// A world's cache of its components by name, and of where their fields lie.
//
// Lua keeps one copy of each short string, so a name is looked up by its address, which is quicker
// to compare than text. A long name misses, and takes the slow way.
#ifndef QUOIN_LUA_VIEW_LAYOUT_H
#define QUOIN_LUA_VIEW_LAYOUT_H

#include "lua/runtime/call.h"

#define QN_LUA_MAX_FLAT_SIZE 256

typedef struct qn_lua_layout_field {
    const void *key;  // the Lua string of its name
    const char *name; // that string's text
    uint32_t offset;
    qn_kind kind;
} qn_lua_layout_field;

// It lasts for as long as any loop is open, and otherwise until components change.
typedef struct qn_lua_layout {
    const qn_component_info *info;
    const void *key; // the Lua string of the component's name
    const struct qn_lua_layout *next_in_bucket;
    size_t size;
    size_t field_count;
    bool has_composites;          // a field is a struct, an array or a list
    bool is_scene_record;         // so writing it takes a permission
    bool is_flat;                 // small, without hooks, and with none but plain scalars
    qn_lua_layout_field fields[]; // and one more, which has no key and the kind of a struct
} qn_lua_layout;

const qn_lua_layout *qn_lua_layout_of(qn_lua_call *call, const qn_component_info *info);

// Forgets the layouts if components have changed and no loop is open. It is due before any loop
// opens, since those within it cannot do so.
void qn_lua_refresh_layouts(qn_lua_call *call);

// As qn_lua_component, and qn_lua_find_layout will know the name from then on. Finalisers may run.
const qn_component_info *qn_lua_cached_component(qn_lua_call *call, int index);

QN_INLINE size_t qn_lua_name_bucket(const void *key) {
    // Allocators hand out addresses that agree in their lowest bits.
    uintptr_t address = (uintptr_t)key;
    return (address >> 4 ^ address >> 10) % QN_LUA_LAYOUT_BUCKETS;
}

// The layout of the component that the value at `index` names, or null if it is not in the cache.
// The world must be open.
QN_INLINE const qn_lua_layout *qn_lua_find_layout(lua_State *L, const qn_lua_world *wrapper,
                                                  int index) {
    if (qn_component_revision(wrapper->world) != wrapper->layouts_revision) {
        return NULL;
    }
    const void *key = lua_topointer(L, index);
    const qn_lua_layout *layout = wrapper->layouts_by_name[qn_lua_name_bucket(key)];
    while (layout != NULL && layout->key != key) {
        layout = layout->next_in_bucket;
    }
    return layout;
}

// The field that the value at `index` names, or else the one past the last.
QN_INLINE const qn_lua_layout_field *qn_lua_find_field(lua_State *L, const qn_lua_layout *layout,
                                                       int index) {
    const void *key = lua_topointer(L, index);
    const qn_lua_layout_field *field = layout->fields;
    while (field->key != key && field->key != NULL) {
        field++;
    }
    return field;
}

#endif
