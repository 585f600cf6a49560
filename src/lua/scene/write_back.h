// The methods of a scene that write its changes back, and that list, preview and revert them.
#ifndef QUOIN_LUA_SCENE_WRITE_BACK_H
#define QUOIN_LUA_SCENE_WRITE_BACK_H

#include "lua/object/class.h"

qn_lua_body qn_lua_scene_save;
qn_lua_body qn_lua_scene_list_changes;
qn_lua_body qn_lua_scene_preview;
qn_lua_body qn_lua_scene_adopt;
qn_lua_body qn_lua_scene_revert;

#endif
