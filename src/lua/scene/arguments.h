// The arguments of the methods that load or reload a scene or a prefab.
#ifndef QUOIN_LUA_SCENE_ARGUMENTS_H
#define QUOIN_LUA_SCENE_ARGUMENTS_H

#include "lua/runtime/call.h"

#include <quoin/scene.h>

typedef enum qn_lua_scene_source {
    QN_LUA_FROM_FILE, // the arguments are a path and options
    QN_LUA_FROM_TEXT, // a text and options
    QN_LUA_AS_BEFORE, // options alone
} qn_lua_scene_source;

// `reloads` allows the option `reset`.
qn_scene_desc qn_lua_scene_desc(qn_lua_call *call, qn_lua_scene_source source, bool reloads);

// For loading a prefab, which has the option `live` too.
qn_scene_desc qn_lua_prefab_desc(qn_lua_call *call, qn_lua_scene_source source);

#endif
