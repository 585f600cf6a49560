// Saving a snapshot, for the method that chooses by the file's name.
#ifndef QUOIN_LUA_STATE_STATE_H
#define QUOIN_LUA_STATE_STATE_H

#include "lua/methods.h"

bool qn_lua_names_snapshot(const char *path);
void qn_lua_save_snapshot(qn_lua_call *call, const char *path, int options);

#endif
