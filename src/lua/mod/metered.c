#include "lua/mod/metered.h"
#include "lua/mod/budget.h"
#include "lua/mod/pattern.h"

#include <string.h>

enum {
    BYTES_PER_INSTRUCTION = 32 // that memchr and memcmp go through
};

int qn_mod_call_original(lua_State *L) {
    // Not by lua_call, so that its errors name the script's line. None of them has upvalues.
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

static qn_pattern_search read_search(lua_State *L) {
    qn_pattern_search search = {.L = L, .spend = qn_mod_spend};
    search.subject = luaL_checklstring(L, 1, &search.subject_length);
    search.pattern = luaL_checklstring(L, 2, &search.pattern_length);
    return search;
}

static bool take_anchor(qn_pattern_search *search) {
    if (search->pattern[0] != '^') {
        return false;
    }
    search->pattern++;
    search->pattern_length--;
    return true;
}

// The offset for the third argument, which counts from 1, or back from the end.
static lua_Unsigned read_start(lua_State *L, size_t length) {
    lua_Integer position = luaL_optinteger(L, 3, 1);
    if (position > 0) {
        return (lua_Unsigned)position - 1;
    }
    lua_Unsigned back = 0 - (lua_Unsigned)position;
    return position == 0 || back > length ? 0 : length - back;
}

static void rehearse_first(qn_pattern_search *search, lua_Unsigned start) {
    bool is_anchored = take_anchor(search);
    for (; start <= search->subject_length; start++) {
        if (qn_pattern_rehearse(search, (size_t)start) != QN_NO_MATCH || is_anchored) {
            return;
        }
    }
}

// Returns the number of matches. An empty one where the last ended is none.
static uint64_t rehearse_all(const qn_pattern_search *search, lua_Unsigned start,
                             lua_Integer most) {
    lua_Integer count = 0;
    size_t last_end = QN_NO_MATCH;
    while (count < most && start <= search->subject_length) {
        size_t end = qn_pattern_rehearse(search, (size_t)start);
        if (end == QN_NO_MATCH || end == last_end) {
            start++;
        } else {
            count++;
            start = last_end = end;
        }
    }
    return (uint64_t)count;
}

static void rehearse_plain(const qn_pattern_search *search, lua_Unsigned start) {
    size_t length = search->pattern_length;
    if (length == 0 || length > search->subject_length) {
        return;
    }
    size_t last = search->subject_length - length;
    while (start <= last) {
        const char *from = search->subject + start;
        const char *found = memchr(from, search->pattern[0], last - (size_t)start + 1);
        size_t passed = found != NULL ? (size_t)(found - from) : last - (size_t)start;
        qn_mod_spend(search->L, 1 + (passed + length) / BYTES_PER_INSTRUCTION);
        if (found == NULL || memcmp(found, search->pattern, length) == 0) {
            return;
        }
        start += passed + 1;
    }
}

static bool has_special_character(const qn_pattern_search *search) {
    static const char specials[] = "$%(*+-.?[^";
    for (size_t i = 0; i < search->pattern_length; i++) {
        if (memchr(specials, search->pattern[i], sizeof specials - 1) != NULL) {
            return true;
        }
    }
    return false;
}

static int string_find(lua_State *L) {
    qn_pattern_search search = read_search(L);
    lua_Unsigned start = read_start(L, search.subject_length);
    if (lua_toboolean(L, 4) || !has_special_character(&search)) {
        rehearse_plain(&search, start);
    } else {
        rehearse_first(&search, start);
    }
    return qn_mod_call_original(L);
}

static int string_match(lua_State *L) {
    qn_pattern_search search = read_search(L);
    rehearse_first(&search, read_start(L, search.subject_length));
    return qn_mod_call_original(L);
}

// Here a caret is no anchor. All the matches are paid for, though the loop may end sooner.
static int string_gmatch(lua_State *L) {
    qn_pattern_search search = read_search(L);
    rehearse_all(&search, read_start(L, search.subject_length), LUA_MAXINTEGER);
    return qn_mod_call_original(L);
}

static int string_gsub(lua_State *L) {
    qn_pattern_search search = read_search(L);
    lua_Integer most = luaL_optinteger(L, 4, LUA_MAXINTEGER);
    uint64_t count = 1;
    if (take_anchor(&search)) {
        qn_pattern_rehearse(&search, 0);
    } else {
        count = rehearse_all(&search, 0, most);
    }
    // A replacement of many empty captures takes time, and no memory.
    if (lua_type(L, 3) == LUA_TSTRING) {
        qn_mod_spend(L, count * (lua_rawlen(L, 3) / 4));
    }
    return qn_mod_call_original(L);
}

static int string_rep(lua_State *L) {
    size_t length = 0;
    size_t separator_length = 0;
    luaL_checklstring(L, 1, &length);
    luaL_checkinteger(L, 2);
    luaL_optlstring(L, 3, "", &separator_length);
    // Lua would copy nothing so many times. Anything else is bounded by the limit on memory.
    if (length == 0 && separator_length == 0) {
        lua_pushliteral(L, "");
        return 1;
    }
    return qn_mod_call_original(L);
}

const luaL_Reg qn_mod_metered_strings[] = {
    {"find", string_find}, {"match", string_match}, {"gmatch", string_gmatch},
    {"gsub", string_gsub}, {"rep", string_rep},     {NULL, NULL},
};

static void spend_on_range(lua_State *L, lua_Integer first, lua_Integer last) {
    if (first < last) {
        qn_mod_spend(L, (lua_Unsigned)last - (lua_Unsigned)first);
    }
}

// A table of a few keys can have any length, so shifting its items is paid for by that.
static void spend_on_shift(lua_State *L) {
    if (lua_istable(L, 1) && luaL_getmetafield(L, 1, "__len") != LUA_TNIL) {
        // It could give another length when it is asked again.
        luaL_error(L, "a mod cannot shift the items of a table that has __len");
    }
    lua_Integer length = luaL_len(L, 1);
    spend_on_range(L, luaL_optinteger(L, 2, length), length);
}

static int table_insert(lua_State *L) {
    if (lua_gettop(L) == 3) {
        spend_on_shift(L);
    }
    return qn_mod_call_original(L);
}

static int table_remove(lua_State *L) {
    if (!lua_isnoneornil(L, 2)) {
        spend_on_shift(L);
    }
    return qn_mod_call_original(L);
}

static int table_move(lua_State *L) {
    lua_Integer first = luaL_checkinteger(L, 2);
    spend_on_range(L, first, luaL_checkinteger(L, 3));
    return qn_mod_call_original(L);
}

static int is_less(lua_State *L) {
    lua_pushboolean(L, lua_compare(L, 1, 2, LUA_OPLT));
    return 1;
}

// With a function, each comparison is a call, which the hook counts.
static int table_sort(lua_State *L) {
    if (lua_gettop(L) > 0 && lua_isnoneornil(L, 2)) {
        lua_settop(L, 1);
        lua_pushcfunction(L, is_less);
    }
    return qn_mod_call_original(L);
}

const luaL_Reg qn_mod_metered_tables[] = {
    {"insert", table_insert},
    {"remove", table_remove},
    {"move", table_move},
    {"sort", table_sort},
    {NULL, NULL},
};
