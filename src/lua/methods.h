// The methods of a world, by the file that has them.
#ifndef QUOIN_LUA_METHODS_H
#define QUOIN_LUA_METHODS_H

#include "lua/object/world.h"
#include "lua/runtime/arguments.h"

extern const qn_lua_method qn_lua_client_methods[];
extern const qn_lua_method qn_lua_component_methods[];
extern const qn_lua_method qn_lua_diff_methods[];
extern const qn_lua_method qn_lua_entity_methods[];
extern const qn_lua_method qn_lua_log_methods[];
extern const qn_lua_method qn_lua_lossy_methods[];
extern const qn_lua_method qn_lua_observer_methods[];
extern const qn_lua_method qn_lua_prefab_methods[];
extern const qn_lua_method qn_lua_query_methods[];
extern const qn_lua_method qn_lua_relation_methods[];
extern const qn_lua_method qn_lua_save_methods[];
extern const qn_lua_method qn_lua_scene_methods[];
extern const qn_lua_method qn_lua_state_methods[];
extern const qn_lua_method qn_lua_server_methods[];
extern const qn_lua_method qn_lua_system_methods[];
extern const qn_lua_method qn_lua_watcher_methods[];

extern const qn_lua_class qn_lua_query_class;

qn_lua_body qn_lua_diff_length;

#endif
