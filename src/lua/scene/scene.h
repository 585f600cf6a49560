// Scenes. A scene's object holds only the handle, so the scene outlives it.
#ifndef QUOIN_LUA_SCENE_SCENE_H
#define QUOIN_LUA_SCENE_SCENE_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_scene_methods[];

#endif
