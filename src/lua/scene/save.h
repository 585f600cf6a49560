// Saving a world as a scene.
#ifndef QUOIN_LUA_SCENE_SAVE_H
#define QUOIN_LUA_SCENE_SAVE_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_save_methods[];

#endif
