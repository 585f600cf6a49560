// What scenes, prefabs and watchers share.
#ifndef QUOIN_LUA_SCENE_SCENE_H
#define QUOIN_LUA_SCENE_SCENE_H

#include "lua/methods.h"

#include <quoin/scene.h>

typedef enum qn_lua_origin {
    QN_LUA_FROM_FILE, // the arguments are a path and options
    QN_LUA_FROM_TEXT, // a text and options
    QN_LUA_AS_BEFORE, // options alone
} qn_lua_origin;

// Reads the arguments of a method that loads or reloads. `reloads` allows the option `reset`.
qn_scene_desc qn_lua_scene_desc(qn_lua_call *call, qn_lua_origin origin, bool reloads);

// What the library tells callbacks of, kept until it has returned and Lua values can be made.
typedef struct qn_lua_news {
    qn_world *world;
    qn_scene_change *items; // their keys are copies
    size_t count;
    size_t capacity;
} qn_lua_news;

qn_lua_news *qn_lua_borrow_news(qn_lua_call *call);
void qn_lua_note_news(const qn_scene_change *change, void *context);

#endif
