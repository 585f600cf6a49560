#include "lua/query/filter.h"
#include "lua/call/arguments.h"
#include "lua/mod/rights.h"

#include <string.h>

typedef struct filter_outline {
    bool balanced;
    bool has_choice; // a | outside all brackets
} filter_outline;

// Takes the opening quote of a string, and gives its closing one, or null.
static const char *find_closing_quote(const char *opening) {
    for (const char *at = opening + 1; *at != '\0'; at++) {
        if (*at == *opening) {
            return at;
        }
        if (*at == '\\' && at[1] != '\0') {
            at++;
        }
    }
    return NULL;
}

static filter_outline outline_of(const char *text) {
    filter_outline found = {false, false};
    int depth = 0;
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '"' || *at == '\'') {
            at = find_closing_quote(at);
        } else if (strchr("([{", *at) != NULL) {
            depth++;
        } else if (strchr(")]}", *at) != NULL) {
            depth--;
        } else if (*at == '|' && depth == 0) {
            found.has_choice = true;
        }
        if (at == NULL || depth < 0) {
            return found;
        }
    }
    found.balanced = depth == 0;
    return found;
}

// Joins the filters that the list at `list` holds, or else the call's arguments.
static void push_joined(qn_lua_call *call, int list, size_t count, bool every) {
    lua_State *L = call->L;
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (size_t i = 0; i < count; i++) {
        if (list != 0) {
            lua_rawgeti(L, list, (lua_Integer)i + 1);
        } else {
            lua_pushvalue(L, (int)i + 1);
        }
        const char *term = qn_lua_text(call, -1, "a filter");
        lua_pop(L, 1);
        filter_outline shape = outline_of(term);
        if (!shape.balanced || term[strspn(term, " \t\r\n")] == '\0') {
            qn_lua_raise(L, "in '%s': \"%.100s\" is not a whole filter", call->name, term);
        }
        // `|` binds loosest, so alternatives need brackets to be one term among others.
        bool brackets = every && shape.has_choice;
        if (i > 0) {
            luaL_addstring(&text, every ? " " : " | ");
        }
        luaL_addstring(&text, brackets ? "(" : "");
        luaL_addstring(&text, term);
        luaL_addstring(&text, brackets ? ")" : "");
    }
    if (count == 0) {
        luaL_addstring(&text, every ? "()" : "!()");
    }
    luaL_pushresult(&text);
}

static int join_arguments(lua_State *L, qn_lua_call *call, bool every) {
    if (lua_gettop(L) == 1 && lua_istable(L, 1)) {
        push_joined(call, 1, qn_lua_list(call, 1, "a list of filters"), every);
    } else {
        push_joined(call, 0, (size_t)lua_gettop(L), every);
    }
    return 1;
}

int qn_lua_all(lua_State *L, qn_lua_call *call) {
    return join_arguments(L, call, true);
}

int qn_lua_any(lua_State *L, qn_lua_call *call) {
    return join_arguments(L, call, false);
}

int qn_lua_none(lua_State *L, qn_lua_call *call) {
    join_arguments(L, call, false);
    lua_pushfstring(L, "!(%s)", lua_tostring(L, -1));
    return 1;
}

const char *qn_lua_push_words(qn_lua_call *call, int index, const char *what) {
    lua_State *L = call->L;
    index = lua_absindex(L, index);
    if (!lua_istable(L, index)) {
        lua_pushvalue(L, index);
        return qn_lua_text(call, -1, what);
    }
    size_t count = qn_lua_list(call, index, "a list");
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (size_t i = 0; i < count; i++) {
        luaL_addstring(&text, i > 0 ? " " : "");
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        qn_lua_text(call, -1, what);
        luaL_addvalue(&text);
    }
    luaL_pushresult(&text);
    return lua_tostring(L, -1);
}

// Pops a string. It is copied, since a finaliser could take it out of its table before it is used.
static const char *pop_text(qn_lua_call *call, const char *what) {
    const char *text = qn_lua_text(call, -1, what);
    size_t size = strlen(text) + 1;
    const char *copy = memcpy(qn_lua_scratch(call, size, 1, NULL), text, size);
    lua_pop(call->L, 1);
    return copy;
}

// Pops one string or a list of them.
static const char *const *pop_texts(qn_lua_call *call, const char *what, const char *what_list,
                                    size_t *count) {
    lua_State *L = call->L;
    bool is_list = lua_istable(L, -1);
    *count = is_list ? qn_lua_list(call, -1, what_list) : 1;
    const char **texts = (const char **)qn_lua_scratch(call, *count, sizeof *texts, NULL);
    if (!is_list) {
        texts[0] = pop_text(call, what);
        return texts;
    }
    for (size_t i = 0; i < *count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        texts[i] = pop_text(call, what);
    }
    lua_pop(L, 1);
    return texts;
}

static qn_lua_query_source read_source(qn_lua_call *call, int index) {
    lua_State *L = call->L;
    if (!lua_istable(L, index)) {
        return (qn_lua_query_source){.text = qn_lua_text(call, index, "a query's text or table")};
    }
    qn_query_lists *lists = qn_lua_scratch(call, 1, sizeof *lists, NULL);
    if (qn_lua_option(L, index, "fetch")) {
        lists->fetches = pop_texts(call, "a fetch", "a list", &lists->fetch_count);
    }
    if (qn_lua_option(L, index, "filter")) {
        lists->filters = pop_texts(call, "a filter", "a list of filters", &lists->filter_count);
    }
    return (qn_lua_query_source){.lists = lists};
}

qn_lua_query_source qn_lua_read_query(qn_lua_call *call, int index) {
    qn_lua_query_source source = read_source(call, index);
    if (call->runtime->mod != NULL) {
        qn_mod_need_query(call, source.text, source.lists);
    }
    return source;
}
