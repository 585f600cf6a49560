// Shortcuts for a world's everyday methods.
//
// A method's body runs under a lua_pcall, which takes longer than most of the library's calls do. A
// shortcut does without, for a component that is in the cache and a value that is flat. It reads
// all of its arguments before it does anything. If any is out of the ordinary it leaves the whole
// call to the body, so that is where every message about arguments comes from.
#ifndef QUOIN_LUA_WORLD_SHORTCUTS_H
#define QUOIN_LUA_WORLD_SHORTCUTS_H

#include "lua/runtime/runtime.h"

extern const luaL_Reg qn_lua_shortcuts[];

#endif
