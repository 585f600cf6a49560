// Systems and schedules.
#ifndef QUOIN_LUA_SCHEDULE_SYSTEM_H
#define QUOIN_LUA_SCHEDULE_SYSTEM_H

#include "lua/object/class.h"
#include "lua/runtime/call.h"
#include "sdk/query.h"

extern const qn_lua_method qn_lua_system_methods[];

// The rest is what sets share with systems.

// Reads the options at that index. Their texts stay on the stack.
void qn_lua_read_system_options(qn_lua_call *call, int options, qn_system_desc *desc,
                                qn_system_lists *lists);

// Raises an error if the system or set of that name is not a script's.
void qn_lua_protect_host_system(qn_lua_call *call, const char *name, const char *verb);

// Raises an error if nothing can be run just now.
void qn_lua_prepare_to_step(qn_lua_call *call);

// Pushes a list of what `at` gives.
void qn_lua_push_systems(qn_lua_call *call,
                         bool (*at)(const qn_world *world, size_t index, qn_system_info *info));

#endif
