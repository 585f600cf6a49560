#include "lua/query/each.h"
#include "lua/call/arguments.h"
#include "lua/call/enter.h"
#include "lua/object/class.h"
#include "lua/query/item.h"
#include "lua/query/view_metatable.h"
#include "lua/view/view.h"
#include "sdk/shard.h"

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

// A loop opens at its first row and not in `each`, so an iterator that is never used holds nothing.
static void open_loop(lua_State *L, qn_lua_call *call, for_state *state) {
    qn_shard_prepare_query(state->query->handle, true);
    qn_lua_check(call);
    qn_lua_refresh_layouts(call);
    qn_lua_defer_changes(call);
    qn_query *query = state->query->handle;
    if (query == NULL) {
        qn_lua_raise(L, "the loop's query is closed, or its system has returned");
    }
    qn_lua_attribute_memory(call, state->query);
    // This may raise an error, so it comes before there is a loop to leave half made.
    qn_lua_item items[QN_MAX_FETCHES];
    size_t count = qn_lua_list_items(call, query, items);

    qn_lua_loop *loop = qn_lua_open_loop(call, query);
    loop->item_count = count;
    // Lua grants a function so much stack without being asked.
    // A shard must hear of each row, which the slow way sees to.
    loop->is_plain = count < LUA_MINSTACK - 3 && qn_shard_of(call->world) == NULL;
    for (size_t i = 0; i < count; i++) {
        loop->items[i] = items[i];
        if (items[i].kind == QN_LUA_ITEM_LINKS || items[i].kind == QN_LUA_ITEM_ALL) {
            loop->is_plain = false;
        }
    }
    state->loop = loop;
    state->serial = loop->serial;
}

// After the last batch it closes the loop, and returns false. It raises no error.
static bool next_batch(for_state *state) {
    qn_lua_loop *loop = state->loop;
    loop->row = 0;
    if (!qn_next(&loop->it)) {
        state->ended = true;
        qn_lua_close_loop(loop);
        return false;
    }
    for (qn_lua_item *item = loop->items; item < loop->items + loop->item_count; item++) {
        if (item->kind == QN_LUA_ITEM_COMPONENT) {
            item->values = qn_iter_item(&loop->it, item->position, 0);
        }
    }
    return true;
}

static int start(lua_State *L, qn_lua_call *call) {
    for_state *state = lua_touserdata(L, 1);
    open_loop(L, call, state);
    next_batch(state);
    return 0;
}

// The slow way to a row, for whatever calls the library or may fail.
static int advance(lua_State *L, qn_lua_call *call) {
    for_state *state = lua_touserdata(L, 1);
    qn_lua_loop *loop = state->loop;
    if (!is_open(state)) {
        qn_lua_raise(L, "this loop was closed while it was suspended");
    }
    if (loop->row >= loop->it.count && !next_batch(state)) {
        return 0;
    }
    size_t row = loop->row++;
    if (qn_shard_of(call->world) != NULL && loop->it.entities[row] != 0) {
        qn_shard_act_for(call->world, loop->it.entities[row]);
    }
    qn_lua_push_row_entity(L, loop->it.entities[row]);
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

static QN_NOINLINE bool call_for_batch(lua_State *L, for_state *state) {
    qn_lua_call call;
    qn_lua_begin_call(&call, L, state->loop->wrapper, "each");
    bool found = next_batch(state);
    qn_lua_end_call(&call);
    // Ending a call may run observers, and those may close the loop.
    return found && is_open(state);
}

static int enter(lua_State *L, const for_state *state, qn_lua_body *body) {
    lua_settop(L, 0);
    lua_pushvalue(L, lua_upvalueindex(UPVALUE_STATE));
    return qn_lua_enter(L, state->query->wrapper, NULL, "each", body);
}

// The iterator. Once a plain loop is open, it needs no qn_lua_enter.
static int next_row(lua_State *L) {
    for_state *state = lua_touserdata(L, lua_upvalueindex(UPVALUE_STATE));
    if (state->loop == NULL && !state->ended) {
        enter(L, state, start);
    }
    qn_lua_loop *loop = state->loop;
    if (!QN_LIKELY(is_open(state) && loop->is_plain && qn_lua_is_ready(loop->wrapper))) {
        return state->ended ? 0 : enter(L, state, advance);
    }
    while (loop->row >= loop->it.count) {
        if (!call_for_batch(L, state)) {
            return 0;
        }
    }
    size_t row = loop->row++;
    qn_entity entity = loop->it.entities[row];
    qn_lua_push_row_entity(L, entity);
    size_t count = loop->item_count;
    for (size_t i = 0; i < count; i++) {
        const qn_lua_item *item = &loop->items[i];
        const char *value = value_in_row(loop, item, row);
        if (item->kind == QN_LUA_ITEM_FLAG) {
            lua_pushboolean(L, value != NULL);
        } else if (item->kind == QN_LUA_ITEM_VARIABLE) {
            qn_lua_push_variable(L, value);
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
    loop->wrapper->runtime->marked_view = NULL;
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
    static const luaL_Reg events[] = {{"__close", close_for_state}, {NULL, NULL}};
    qn_lua_push_sealed_metatable(L, &for_state_key, "quoin.Loop", events);
}

int qn_lua_each(lua_State *L, qn_lua_call *call) {
    if (lua_gettop(L) > 1) {
        qn_lua_raise_expected(call, 2, "no argument");
    }
    for_state *state = lua_newuserdatauv(L, sizeof *state, 1);
    *state = (for_state){.query = qn_lua_unbox(L, 1)};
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
    qn_lua_refresh_layouts(call);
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
    qn_iter_end(&it);
    return (int)count + 1;
}
