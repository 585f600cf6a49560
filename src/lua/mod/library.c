#include "lua/mod/library.h"
#include "lua/mod/budget.h"
#include "lua/mod/metered.h"

#include <lualib.h>

#include <stdio.h>
#include <string.h>

enum {
    // A new thread begins its count afresh, so up to this many instructions of each go unseen.
    COROUTINE_COST = 100,
    LINE_COST = 1000, // of printing one
};

// Lua runs no hook in a finaliser, so nothing could stop one. It looks for __gc only here, so one
// that is put into the metatable later is never called.
static int set_metatable(lua_State *L) {
    if (lua_istable(L, 2)) {
        lua_pushliteral(L, "__gc");
        if (lua_rawget(L, 2) != LUA_TNIL) {
            luaL_error(L, "the mod '%s' may not set a finaliser, __gc", qn_mod_of(L)->name);
        }
        lua_pop(L, 1);
    }
    return qn_mod_call_original(L);
}

static int print_line(lua_State *L) {
    int count = lua_gettop(L);
    luaL_Buffer line;
    luaL_buffinit(L, &line);
    for (int i = 1; i <= count; i++) {
        luaL_addstring(&line, i > 1 ? "\t" : "");
        luaL_tolstring(L, i, NULL);
        luaL_addvalue(&line);
    }
    // Waiting for the output takes none of the processor's time, so the bytes are what counts.
    qn_mod_spend(L, LINE_COST + luaL_bufflen(&line));
    luaL_pushresult(&line);
    const qn_mod *mod = qn_mod_of(L);
    if (mod->desc.on_print != NULL) {
        mod->desc.on_print(mod->name, lua_tostring(L, -1), mod->desc.context);
    } else {
        (void)puts(lua_tostring(L, -1));
    }
    return 0;
}

// Its upvalue is the module.
static int require_quoin(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    if (strcmp(name, "quoin") != 0) {
        luaL_error(L, "the mod '%s' may not require '%s'", qn_mod_of(L)->name, name);
    }
    lua_pushvalue(L, lua_upvalueindex(1));
    return 1;
}

static int create_coroutine(lua_State *L) {
    qn_mod_spend(L, COROUTINE_COST);
    return qn_mod_call_original(L);
}

// When a limit ends a coroutine, that is an error in its hook, and Lua leaves its hooks off.
// Lua's own `wrap` would go on to close its variables, and nothing could stop their methods. Any
// call fails once the mod has, so this calls `resume` and `close`, which are its first upvalues.
static int resume_wrapped(lua_State *L) {
    enum {
        RESUME = 1,
        CLOSE,
        THREAD
    };
    lua_pushvalue(L, lua_upvalueindex(RESUME));
    lua_pushvalue(L, lua_upvalueindex(THREAD));
    lua_rotate(L, 1, 2);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    if (lua_toboolean(L, 1)) {
        return lua_gettop(L) - 1;
    }
    int status = lua_status(lua_tothread(L, lua_upvalueindex(THREAD)));
    if (status != LUA_OK && status != LUA_YIELD) {
        lua_pushvalue(L, lua_upvalueindex(CLOSE));
        lua_pushvalue(L, lua_upvalueindex(THREAD));
        lua_call(L, 1, 2);
    }
    if (status != LUA_ERRMEM && lua_type(L, -1) == LUA_TSTRING) {
        luaL_where(L, 1);
        lua_insert(L, -2);
        lua_concat(L, 2);
    }
    return lua_error(L);
}

// Its upvalues are `create`, `resume` and `close`.
static int wrap_coroutine(lua_State *L) {
    create_coroutine(L);
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_pushvalue(L, lua_upvalueindex(3));
    lua_rotate(L, -3, 2);
    lua_pushcclosure(L, resume_wrapped, 3);
    return 1;
}

// In the table on top.
static void replace_functions(lua_State *L, const luaL_Reg *functions) {
    for (; functions->name != NULL; functions++) {
        lua_getfield(L, -1, functions->name);
        lua_pushcclosure(L, functions->func, 1);
        lua_setfield(L, -2, functions->name);
    }
}

// Takes all else out of the table on top, so that what a later Lua adds is closed too.
static void keep_only(lua_State *L, const char *const *names) {
    for (lua_pushnil(L); lua_next(L, -2);) {
        lua_pop(L, 1);
        const char *const *name = names;
        while (*name != NULL && strcmp(*name, lua_tostring(L, -1)) != 0) {
            name++;
        }
        if (*name == NULL) {
            lua_pushvalue(L, -1);
            lua_pushnil(L);
            lua_rawset(L, -4);
        }
    }
}

static void open_base(lua_State *L) {
    static const char *const kept[] = {"_G",       "_VERSION", "assert", "error",  "getmetatable",
                                       "ipairs",   "next",     "pairs",  "pcall",  "rawequal",
                                       "rawget",   "rawlen",   "rawset", "select", "setmetatable",
                                       "tonumber", "tostring", "type",   "xpcall", NULL};
    static const luaL_Reg replaced[] = {
        {"setmetatable", set_metatable}, {"print", print_line}, {NULL, NULL}};
    luaL_requiref(L, LUA_GNAME, luaopen_base, true);
    keep_only(L, kept);
    replace_functions(L, replaced);
}

static void open_coroutines(lua_State *L) {
    static const luaL_Reg replaced[] = {{"create", create_coroutine}, {NULL, NULL}};
    luaL_requiref(L, LUA_COLIBNAME, luaopen_coroutine, true);
    lua_getfield(L, -1, "create");
    lua_getfield(L, -2, "resume");
    lua_getfield(L, -3, "close");
    lua_pushcclosure(L, wrap_coroutine, 3);
    lua_setfield(L, -2, "wrap");
    replace_functions(L, replaced);
}

// Lua would seed it from the time, and two runs would differ.
static void open_math(lua_State *L) {
    luaL_requiref(L, LUA_MATHLIBNAME, luaopen_math, true);
    lua_getfield(L, -1, "randomseed");
    lua_pushinteger(L, (lua_Integer)qn_mod_of(L)->mark.id);
    lua_call(L, 1, 0);
}

static void open_quoin(lua_State *L) {
    static const char *const kept[] = {"all", "any", "none", "version", NULL};
    luaopen_quoin(L);
    keep_only(L, kept);
    lua_pushcclosure(L, require_quoin, 1);
    lua_setglobal(L, "require");
}

void qn_mod_open_library(lua_State *L) {
    int top = lua_gettop(L);
    open_base(L);
    open_coroutines(L);
    open_math(L);
    open_quoin(L);
    luaL_requiref(L, LUA_UTF8LIBNAME, luaopen_utf8, true);
    luaL_requiref(L, LUA_TABLIBNAME, luaopen_table, true);
    replace_functions(L, qn_mod_metered_tables);
    luaL_requiref(L, LUA_STRLIBNAME, luaopen_string, true);
    replace_functions(L, qn_mod_metered_strings);
    lua_pushnil(L);
    lua_setfield(L, -2, "dump");
    lua_settop(L, top);
}
