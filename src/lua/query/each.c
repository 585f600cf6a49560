#include "lua/query/each.h"
#include "lua/call/arguments.h"
#include "lua/call/enter.h"
#include "lua/query/item.h"
#include "lua/query/view_metatable.h"
#include "lua/view/view.h"

// What a `for` holds and closes. Its user value is the query. It has no finaliser, since applying a
// loop's changes whenever the collector pleases would make two runs differ.
typedef struct for_state {
    qn_lua_object *query;
    qn_lua_loop *loop; // null before the first row
    uint64_t serial;
    bool ended; // by its own `for`, rather than closed from outside
} for_state;

enum {
    UPVALUE_STATE = 1,
    UPVALUE_VIEWS,
};

static const char for_state_key = 0;

static bool is_open(const for_state *state) {
    return state->loop != NULL && state->loop->serial == state->serial;
}

// The views of an open loop point at the layouts, so those are kept until none is open.
static void refresh_layouts_if_unused(qn_lua_call *call) {
    if (!qn_lua_has_open_loop(call->wrapper)) {
        qn_lua_refresh_layouts(call);
    }
}

// A loop opens at its first row and not in `each`, so an iterator that is never used holds nothing.
static void open_loop(lua_State *L, qn_lua_call *call, for_state *state) {
    refresh_layouts_if_unused(call);
    qn_lua_defer_changes(call);
    qn_query *query = state->query->handle;
    if (query == NULL) {
        qn_lua_raise(L, "the loop's query is closed, or its system has returned");
    }
    qn_lua_attribute_memory(call, state->query);
    // This may raise an error, so it comes before there is a loop to leave half made.
    qn_lua_item items[QN_MAX_FETCHES];
    size_t count = qn_lua_list_items(call, query, items);

    qn_lua_loop *loop = qn_lua_open_loop(call);
    loop->query = query;
    loop->item_count = count;
    loop->is_plain = true;
    for (size_t i = 0; i < count; i++) {
        loop->items[i] = items[i];
        if (items[i].kind == QN_LUA_ITEM_LINKS || items[i].kind == QN_LUA_ITEM_ALL) {
            loop->is_plain = false;
        }
    }
    loop->it = qn_query_iter(query);
    loop->row = 0;
    state->loop = loop;
    state->serial = loop->serial;
}

static bool next_batch(qn_lua_loop *loop) {
    loop->row = 0;
    if (!qn_next(&loop->it)) {
        return false;
    }
    for (qn_lua_item *item = loop->items; item < loop->items + loop->item_count; item++) {
        if (item->kind == QN_LUA_ITEM_COMPONENT) {
            item->values = qn_iter_item(&loop->it, item->position, 0);
        }
    }
    return true;
}

// A query of resources alone matches the null entity, and nil would end the `for`.
static void push_row_entity(lua_State *L, qn_entity entity) {
    if (entity != 0) {
        lua_pushinteger(L, (lua_Integer)entity);
    } else {
        lua_pushboolean(L, false);
    }
}

// The slow way to a row, for whatever calls the library or may fail.
static int advance(lua_State *L, qn_lua_call *call) {
    for_state *state = lua_touserdata(L, 1);
    if (state->loop == NULL) {
        open_loop(L, call, state);
    }
    qn_lua_loop *loop = state->loop;
    if (!is_open(state)) {
        qn_lua_raise(L, "this loop was closed while it was suspended");
    }
    if (loop->row >= loop->it.count && !next_batch(loop)) {
        state->ended = true;
        qn_lua_close_loop(loop);
        return 0;
    }
    size_t row = loop->row++;
    push_row_entity(L, loop->it.entities[row]);
    qn_lua_push_items(call, loop, &loop->it, row, loop->items, loop->item_count);
    return (int)loop->item_count + 1;
}

// Null if the row lacks it.
QN_INLINE const char *value_in_row(const qn_lua_loop *loop, const qn_lua_item *item, size_t row) {
    if (item->kind != QN_LUA_ITEM_COMPONENT) {
        return qn_iter_item(&loop->it, item->position, row);
    }
    if (item->values == NULL) {
        return NULL;
    }
    return item->values + row * item->layout->size;
}

// The iterator. Within a batch it needs no qn_lua_enter, if the items fit the stack that Lua
// grants.
static int next_row(lua_State *L) {
    const for_state *state = lua_touserdata(L, lua_upvalueindex(UPVALUE_STATE));
    qn_lua_loop *loop = state->loop;
    if (!QN_LIKELY(is_open(state) && loop->row < loop->it.count && loop->is_plain &&
                   loop->item_count < LUA_MINSTACK - 2)) {
        if (state->ended) {
            return 0;
        }
        lua_settop(L, 0);
        lua_pushvalue(L, lua_upvalueindex(UPVALUE_STATE));
        return qn_lua_enter(L, state->query->wrapper, NULL, "each", advance);
    }
    size_t row = loop->row++;
    qn_entity entity = loop->it.entities[row];
    push_row_entity(L, entity);
    size_t count = loop->item_count;
    for (size_t i = 0; i < count; i++) {
        const qn_lua_item *item = &loop->items[i];
        const char *value = value_in_row(loop, item, row);
        if (item->kind == QN_LUA_ITEM_FLAG) {
            lua_pushboolean(L, value != NULL);
        } else if (value == NULL) {
            lua_pushnil(L);
        } else {
            qn_lua_view view = {.loop = loop,
                                .serial = state->serial,
                                .layout = item->layout,
                                .value = (char *)value,
                                .entity = entity,
                                .kind = (uint8_t)item->kind,
                                .writable = item->fetch->mut};
            qn_lua_push_view(L, lua_upvalueindex(UPVALUE_VIEWS), view);
            // Making the view may have run a finaliser, and that may have closed the loop.
            if (!is_open(state)) {
                return 0;
            }
        }
    }
    return (int)count + 1;
}

static int end_early(lua_State *L, qn_lua_call *call) {
    const for_state *state = lua_touserdata(L, 1);
    if (is_open(state)) {
        qn_lua_close_loop(state->loop);
    }
    if (!lua_isnoneornil(L, 2)) {
        // The error that ended the loop comes first.
        call->failures = 0;
    }
    return 0;
}

// Lua calls it however the `for` is left, and passes the error if there is one.
static int close_for_state(lua_State *L) {
    for_state *state = lua_touserdata(L, 1);
    state->ended = true;
    if (!is_open(state)) {
        return 0;
    }
    return qn_lua_enter(L, state->query->wrapper, NULL, "each", end_early);
}

static void push_for_state_metatable(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &for_state_key) != LUA_TNIL) {
        return;
    }
    lua_pop(L, 1);
    lua_createtable(L, 0, 2);
    lua_pushcfunction(L, close_for_state);
    lua_setfield(L, -2, "__close");
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &for_state_key);
}

int qn_lua_each(lua_State *L, qn_lua_call *call) {
    if (lua_gettop(L) > 1) {
        qn_lua_raise_expected(call, 2, "no argument");
    }
    for_state *state = lua_newuserdatauv(L, sizeof *state, 1);
    *state = (for_state){.query = lua_touserdata(L, 1)};
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, 2, 1);
    push_for_state_metatable(L);
    lua_setmetatable(L, 2);

    // The four values of a generic `for`, which closes the last when it is left.
    lua_pushvalue(L, 2);
    qn_lua_push_view_metatable(L);
    lua_pushcclosure(L, next_row, UPVALUE_VIEWS);
    lua_pushnil(L);
    lua_pushnil(L);
    lua_pushvalue(L, 2);
    return 4;
}

int qn_lua_match(lua_State *L, qn_lua_call *call) {
    qn_entity entity = qn_lua_entity_or_null(call, 2);
    refresh_layouts_if_unused(call);
    qn_lua_defer_changes(call);
    qn_lua_item items[QN_MAX_FETCHES];
    size_t count = qn_lua_list_items(call, call->handle, items);
    qn_iter it;
    qn_match found = qn_query_match(call->handle, entity, &it);
    lua_pushboolean(L, found == QN_MATCH_YES);
    if (found != QN_MATCH_YES) {
        lua_pushstring(L, found == QN_MATCH_DEAD ? "dead" : "unmatched");
        return 2;
    }
    qn_lua_push_items(call, NULL, &it, 0, items, count);
    return (int)count + 1;
}
