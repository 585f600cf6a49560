// Saving a world as a scene.
#ifndef QUOIN_LUA_SCENE_SAVE_H
#define QUOIN_LUA_SCENE_SAVE_H

#include "lua/object/class.h"

#include <quoin/save.h>

// From the two options of those names, each a list of components' names.
qn_scene_save_filter qn_lua_save_filter(qn_lua_call *call, int options, const char *allow,
                                        const char *deny);

extern const qn_lua_method qn_lua_save_methods[];

#endif
