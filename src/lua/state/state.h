// Snapshots, checkpoints and the state hash.
#ifndef QUOIN_LUA_STATE_STATE_H
#define QUOIN_LUA_STATE_STATE_H

#include "lua/object/class.h"

extern const qn_lua_method qn_lua_state_methods[];

// For the method `save`, which chooses by the file's name.
bool qn_lua_names_snapshot(const char *path);
void qn_lua_save_snapshot(qn_lua_call *call, const char *path, int options);

#endif
