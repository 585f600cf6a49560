// Counting a script's memory against its limit, and pacing the collector for what it cannot see.
#ifndef QUOIN_LUA_RUNTIME_MEMORY_H
#define QUOIN_LUA_RUNTIME_MEMORY_H

#include "lua/runtime/runtime.h"

// A qn_allocator's `resize`, with a runtime as its context, whose memory counts against the limit.
void *qn_lua_resize(void *block, size_t size, void *context);

// Lets the collector work for the external memory that has been added. Finalisers may run.
//
// Also, Lua collects when it is refused memory, but without finalisers, and not when a world is
// refused. So this collects whenever garbage may have taken half of what is left under the limit.
void qn_lua_collect_if_due(lua_State *L, qn_lua_runtime *runtime);

#endif
