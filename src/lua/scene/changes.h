// What a reload tells its callback of, kept until it has returned and Lua values can be made.
#ifndef QUOIN_LUA_SCENE_CHANGES_H
#define QUOIN_LUA_SCENE_CHANGES_H

#include "lua/runtime/call.h"
#include "sdk/memory.h"

#include <quoin/scene.h>

typedef struct qn_lua_scene_changes {
    qn_world *world;
    QN_VECTOR(qn_scene_change) list;
    qn_arena keys; // copies of theirs
} qn_lua_scene_changes;

// An empty list, which lasts until the call ends.
qn_lua_scene_changes *qn_lua_scratch_changes(qn_lua_call *call);

// For qn_scene_desc.on_change. A failure is reported, and so becomes the call's error.
void qn_lua_note_change(const qn_scene_change *change, void *context);

void qn_lua_push_changes(lua_State *L, const qn_lua_scene_changes *changes);

#endif
