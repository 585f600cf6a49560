// Raising errors, and finding the script's line for them.
//
// An error is a longjmp, so none may be raised across a frame of the library.
#ifndef QUOIN_LUA_RUNTIME_ERROR_H
#define QUOIN_LUA_RUNTIME_ERROR_H

#include "sdk/text.h"

#include <quoin/base.h>

#include <lua.h>

typedef struct qn_lua_location {
    char text[LUA_IDSIZE + 16];
} qn_lua_location;

// The same before it is formatted, which takes longer than a short loop does.
typedef struct qn_lua_line {
    int number; // zero if there is none
    char source[LUA_IDSIZE];
} qn_lua_line;

qn_lua_line qn_lua_find_line(lua_State *L);
qn_lua_location qn_lua_format_line(const qn_lua_line *line);

// "file:line: " of the innermost Lua function on the thread, or nothing. It allocates nothing.
qn_lua_location qn_lua_where(lua_State *L);

// Raises the value on top of the stack.
_Noreturn void qn_lua_raise_top(lua_State *L);

// Raises an error, formatted as by printf.
_Noreturn void qn_lua_raise(lua_State *L, const char *format, ...) QN_PRINTF(2, 3);

// Raises "unknown <what> '<name>'", with the nearest name that was offered.
_Noreturn void qn_lua_raise_unknown(lua_State *L, const char *what, const qn_suggestion *search);

#endif
