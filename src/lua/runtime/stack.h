// Assertions on the height of Lua's stack. Without assertions they leave no variable behind.
#ifndef QUOIN_LUA_RUNTIME_STACK_H
#define QUOIN_LUA_RUNTIME_STACK_H

#include <assert.h>
#include <lua.h>

#ifdef NDEBUG
#define QN_LUA_NOTE_TOP(L) ((void)0)
#else
#define QN_LUA_NOTE_TOP(L) const int noted_top = lua_gettop(L)
#endif

// The stack has grown by `count`, which may be negative, since QN_LUA_NOTE_TOP.
#define QN_LUA_ASSERT_PUSHED(L, count) assert(lua_gettop(L) == noted_top + (count))

#endif
