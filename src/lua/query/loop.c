#include "lua/query/loop.h"
#include "lua/query/item.h"
#include "lua/runtime/arguments.h"
#include "lua/runtime/invoke.h"
#include "lua/view/view.h"

// What a `for` holds and closes. Its user value is the query. It has no finaliser, since applying a
// loop's changes whenever the collector pleases would make two runs differ.
typedef struct ticket {
    qn_lua_object *query;
    qn_lua_loop *loop; // null before the first row
    uint64_t serial;
    bool ended; // by its own hand
} ticket;

enum {
    UPVALUE_TICKET = 1,
    UPVALUE_VIEWS,
};

static const char ticket_key = 0;

static bool is_open(const ticket *held) {
    return held->loop != NULL && held->loop->serial == held->serial;
}

// A callback's thread is closed as soon as it fails, and the main thread cannot fail.
static bool is_in_coroutine(const qn_lua_call *call) {
    const qn_lua_call *outer = call->outer;
    bool in_callback = outer != NULL && outer->is_callback && outer->L == call->L;
    return !in_callback && call->L != call->runtime->main;
}

// Were a failed coroutine collected first, whether its loop ends would depend on the collector.
static void anchor_coroutine(lua_State *L, const qn_lua_world *owner, const qn_lua_loop *loop) {
    qn_lua_push_store(L, QN_LUA_COROUTINES);
    lua_pushthread(L);
    lua_rawsetp(L, -2, loop);
    if (!qn_lua_push_anchor(L, owner, QN_LUA_LOOP_THREADS)) {
        qn_lua_raise(L, QN_LUA_GARBAGE);
    }
    lua_pushthread(L);
    lua_rawsetp(L, -2, loop);
    lua_pop(L, 2);
}

static void release_coroutine(lua_State *L, const qn_lua_loop *loop) {
    if (lua_checkstack(L, 3) && qn_lua_push_anchor(L, loop->owner, QN_LUA_LOOP_THREADS)) {
        lua_pushnil(L);
        lua_rawsetp(L, -2, loop);
        lua_pop(L, 1);
    }
}

static void retire(qn_lua_runtime *runtime, qn_lua_loop *loop) {
    if (loop->in_coroutine) {
        release_coroutine(qn_lua_running(runtime), loop);
        runtime->coroutine_loops--;
    }
    qn_lua_loop **place = &runtime->open_loops;
    while (*place != loop) {
        place = &(*place)->next;
    }
    *place = loop->next;
    loop->serial = 0;
    loop->next = runtime->spare_loops;
    runtime->spare_loops = loop;
}

static void close_loop(qn_lua_loop *loop) {
    qn_world *world = loop->owner->world;
    qn_iter_end(&loop->it);
    retire(loop->owner->runtime, loop);
    qn_defer_end(world);
}

static qn_lua_loop *find_open(const qn_lua_runtime *runtime, const qn_lua_world *owner,
                              uint64_t first_serial) {
    qn_lua_loop *loop = runtime->open_loops;
    while (loop != NULL && owner != NULL && loop->owner != owner) {
        loop = loop->next;
    }
    return loop != NULL && loop->serial >= first_serial ? loop : NULL;
}

bool qn_lua_is_looping(const qn_lua_runtime *runtime, const qn_query *query) {
    for (const qn_lua_loop *loop = runtime->open_loops; loop != NULL; loop = loop->next) {
        if (loop->query == query) {
            return true;
        }
    }
    return false;
}

static bool is_chosen(const qn_lua_loop *loop, const qn_lua_world *owner, uint64_t first_serial) {
    return loop->in_coroutine && loop->serial >= first_serial &&
           (owner == NULL || loop->owner == owner);
}

static bool is_lost(lua_State *L, const qn_lua_loop *loop) {
    qn_lua_push_store(L, QN_LUA_COROUTINES);
    lua_rawgetp(L, -1, loop);
    lua_State *coroutine = lua_tothread(L, -1);
    lua_pop(L, 2);
    return coroutine == NULL ||
           (lua_status(coroutine) != LUA_OK && lua_status(coroutine) != LUA_YIELD);
}

static void close_lost(lua_State *L, const qn_lua_runtime *runtime, const qn_lua_world *owner,
                       uint64_t first_serial) {
    qn_lua_loop *loop = runtime->open_loops;
    while (loop != NULL) {
        if (is_chosen(loop, owner, first_serial) && is_lost(L, loop)) {
            close_loop(loop);
            // Observers may have opened and closed others.
            loop = runtime->open_loops;
        } else {
            loop = loop->next;
        }
    }
}

void qn_lua_end_failed_loops(qn_lua_call *call) {
    if (!qn_lua_is_interrupting(call)) {
        close_lost(call->L, call->runtime, call->owner, 0);
        // As for any loop that an error ends, that error is the only one.
        call->failures = 0;
    }
}

void qn_lua_end_lost_loops(lua_State *L, qn_lua_runtime *runtime, const qn_lua_world *owner,
                           uint64_t first_serial) {
    close_lost(L, runtime, owner, first_serial);
    bool any_suspended = false;
    for (const qn_lua_loop *loop = runtime->open_loops; loop != NULL; loop = loop->next) {
        if (is_chosen(loop, owner, first_serial)) {
            release_coroutine(L, loop);
            any_suspended = true;
        }
    }
    if (any_suspended) {
        lua_gc(L, LUA_GCCOLLECT);
        close_lost(L, runtime, owner, first_serial);
    }
}

bool qn_lua_writes_through(const qn_lua_call *call) {
    // The call that a finaliser interrupts may be reading the strings and lists of the old value.
    if (!qn_is_deferred(call->world) || qn_lua_is_interrupting(call)) {
        return false;
    }
    if (find_open(call->runtime, call->owner, 0) != NULL) {
        return true;
    }
    for (const qn_lua_call *outer = call->outer; outer != NULL; outer = outer->outer) {
        if (outer->owner == call->owner && outer->held) {
            return false;
        }
    }
    return call->owner->callbacks_running > 0;
}

bool qn_lua_close_loops(qn_lua_runtime *runtime, const qn_lua_world *owner, uint64_t first_serial,
                        qn_lua_place *place) {
    bool any = false;
    for (qn_lua_loop *loop; (loop = find_open(runtime, owner, first_serial)) != NULL; any = true) {
        *place = loop->place;
        close_loop(loop);
    }
    return any;
}

void qn_lua_forget_loops(const qn_lua_world *owner) {
    for (qn_lua_loop *loop; (loop = find_open(owner->runtime, owner, 0)) != NULL;) {
        retire(owner->runtime, loop);
    }
}

static qn_lua_loop *take_spare(lua_State *L, qn_lua_runtime *runtime) {
    qn_lua_loop *loop = runtime->spare_loops;
    if (loop != NULL) {
        runtime->spare_loops = loop->next;
        return loop;
    }
    qn_lua_push_store(L, QN_LUA_LOOPS);
    loop = lua_newuserdatauv(L, sizeof *loop, 0);
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
    lua_pop(L, 1);
    return loop;
}

static void open_loop(lua_State *L, qn_lua_call *call, ticket *held) {
    qn_lua_runtime *runtime = call->runtime;
    if (find_open(runtime, call->owner, 0) == NULL) {
        qn_lua_refresh_layouts(call);
    }
    qn_lua_item items[QN_MAX_FETCHES];
    qn_lua_hold(call);
    qn_query *query = held->query->handle;
    if (query == NULL) {
        qn_lua_raise(L, "the loop's query is closed, or its system has returned");
    }
    qn_lua_charge(call, held->query);
    size_t count = qn_lua_list_items(call, query, items);
    qn_lua_loop *loop = take_spare(L, runtime);
    loop->in_coroutine = is_in_coroutine(call);
    if (loop->in_coroutine) {
        anchor_coroutine(L, call->owner, loop);
        runtime->coroutine_loops++;
    }
    loop->plain = true;
    for (loop->item_count = 0; loop->item_count < count; loop->item_count++) {
        qn_lua_source source = items[loop->item_count].source;
        loop->items[loop->item_count] = items[loop->item_count];
        loop->plain &= source != QN_LUA_LINKS && source != QN_LUA_ALL;
    }
    loop->serial = ++runtime->loops_begun;
    loop->owner = call->owner;
    loop->query = query;
    loop->place = qn_lua_place_of(L);
    loop->next = runtime->open_loops;
    runtime->open_loops = loop;
    held->loop = loop;
    held->serial = loop->serial;
    qn_defer_begin(call->world);
    loop->it = qn_query_iter(query);
    loop->row = 0;
}

static bool next_batch(qn_lua_loop *loop) {
    loop->row = 0;
    if (!qn_next(&loop->it)) {
        return false;
    }
    for (qn_lua_item *item = loop->items; item < loop->items + loop->item_count; item++) {
        if (item->source == QN_LUA_OWN) {
            item->values = qn_iter_item(&loop->it, item->position, 0);
        }
    }
    return true;
}

static void push_row_entity(lua_State *L, qn_entity entity) {
    if (entity != 0) {
        lua_pushinteger(L, (lua_Integer)entity);
    } else {
        lua_pushboolean(L, false);
    }
}

static int advance(lua_State *L, qn_lua_call *call) {
    ticket *held = lua_touserdata(L, 1);
    if (held->loop == NULL) {
        open_loop(L, call, held);
    }
    qn_lua_loop *loop = held->loop;
    if (!is_open(held)) {
        qn_lua_raise(L, "this loop was closed while it was suspended");
    }
    if (loop->row >= loop->it.count && !next_batch(loop)) {
        held->ended = true;
        close_loop(loop);
        return 0;
    }
    size_t row = loop->row++;
    push_row_entity(L, loop->it.entities[row]);
    qn_lua_push_items(call, loop, &loop->it, row, loop->items, loop->item_count);
    return (int)loop->item_count + 1;
}

static int next_row(lua_State *L) {
    const ticket *held = lua_touserdata(L, lua_upvalueindex(UPVALUE_TICKET));
    qn_lua_loop *loop = held->loop;
    if (!QN_LIKELY(is_open(held) && loop->row < loop->it.count && loop->plain &&
                   loop->item_count < LUA_MINSTACK - 2)) {
        if (held->ended) {
            return 0;
        }
        lua_settop(L, 0);
        lua_pushvalue(L, lua_upvalueindex(UPVALUE_TICKET));
        return qn_lua_enter(L, held->query->owner, NULL, "each", advance);
    }
    size_t row = loop->row++;
    qn_entity entity = loop->it.entities[row];
    push_row_entity(L, entity);
    // A finaliser may close the loop while a view is being made.
    size_t count = loop->item_count;
    for (size_t i = 0; i < count && is_open(held); i++) {
        const qn_lua_item *item = &loop->items[i];
        const char *value = item->source != QN_LUA_OWN
                                ? qn_iter_item(&loop->it, item->position, row)
                            : item->values != NULL ? item->values + row * item->layout->size
                                                   : NULL;
        if (item->source == QN_LUA_FLAG) {
            lua_pushboolean(L, value != NULL);
        } else if (value == NULL) {
            lua_pushnil(L);
        } else {
            qn_lua_push_view(L, lua_upvalueindex(UPVALUE_VIEWS),
                             (qn_lua_view){loop, held->serial, item->layout, (char *)value, entity,
                                           (uint8_t)item->source, item->fetch->mut, false});
        }
    }
    return is_open(held) ? (int)count + 1 : 0;
}

static int end_early(lua_State *L, qn_lua_call *call) {
    const ticket *held = lua_touserdata(L, 1);
    if (is_open(held)) {
        close_loop(held->loop);
    }
    if (!lua_isnoneornil(L, 2)) {
        // The error that ended the loop comes first.
        call->failures = 0;
    }
    return 0;
}

static int close_ticket(lua_State *L) {
    ticket *held = lua_touserdata(L, 1);
    held->ended = true;
    return is_open(held) ? qn_lua_enter(L, held->query->owner, NULL, "each", end_early) : 0;
}

static void push_ticket_metatable(lua_State *L) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &ticket_key) != LUA_TNIL) {
        return;
    }
    lua_pop(L, 1);
    lua_createtable(L, 0, 2);
    lua_pushcfunction(L, close_ticket);
    lua_setfield(L, -2, "__close");
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &ticket_key);
}

int qn_lua_each(lua_State *L, qn_lua_call *call) {
    if (lua_gettop(L) > 1) {
        qn_lua_refuse(call, 2, "no argument");
    }
    ticket *held = lua_newuserdatauv(L, sizeof *held, 1);
    *held = (ticket){.query = lua_touserdata(L, 1)};
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, 2, 1);
    push_ticket_metatable(L);
    lua_setmetatable(L, 2);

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
    if (find_open(call->runtime, call->owner, 0) == NULL) {
        qn_lua_refresh_layouts(call);
    }
    qn_lua_hold(call);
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
