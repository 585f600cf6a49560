// A script may do what its Lua state may: without `io` it reaches no file or socket.
#ifndef QUOIN_LUA_CALL_PERMISSIONS_H
#define QUOIN_LUA_CALL_PERMISSIONS_H

#include "lua/runtime/call.h"

#include <quoin/scene.h>

// Whether the global `io.open` is Lua's own, which no script can bring about by itself.
bool qn_lua_has_io(qn_lua_call *call);

// Raises an error unless it is. For every call that reaches a file or a socket.
void qn_lua_need_io(qn_lua_call *call);

// A scene's record names the files that the host's reloads read. The second raises an error if the
// component is that and the script lacks `io`, or if a mod may not write it. For every call that
// writes a component.
bool qn_lua_is_scene_record(const char *component);
void qn_lua_need_writable(qn_lua_call *call, const char *component);

// The same for all that the query of a method fetches with `mut`.
void qn_lua_need_writable_fetches(qn_lua_call *call);

// Whether that check can never refuse the component, so that a fast path may skip it.
bool qn_lua_is_freely_writable(const qn_lua_call *call, const qn_component_info *info);

// For calls that take the world's state from bytes: without `io`, those bring in no new path. The
// guard ends with the call, or sooner through the second function.
qn_scene_guard **qn_lua_guard_scenes(qn_lua_call *call);
void qn_lua_end_guard(qn_world *world, void *guard);

#endif
