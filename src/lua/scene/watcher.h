// Watchers of files.
#ifndef QUOIN_LUA_SCENE_WATCHER_H
#define QUOIN_LUA_SCENE_WATCHER_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_watcher_methods[];

#endif
