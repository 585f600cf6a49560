#include "lua/query/query.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/call/results.h"
#include "lua/object/object.h"
#include "lua/query/columns.h"
#include "lua/query/each.h"
#include "lua/query/filter.h"
#include "lua/query/grid.h"
#include "lua/query/map.h"
#include "lua/query/summary.h"
#include "sdk/shard.h"

#include <string.h>

enum {
    KEPT_UPDATES = 32,
    UPDATES_BY_TEXT = 2, // a query's user value
};

static const char *const table_keys[] = {"fetch",      "filter",        "late",     "sort_by",
                                         "descending", "parents_first", "shuffled", NULL};
static const char *const *const option_keys = table_keys + 2;

static void read_options(qn_lua_call *call, int options, qn_query_desc *desc) {
    desc->late |= qn_lua_flag_option(call, options, "late");
    desc->descending |= qn_lua_flag_option(call, options, "descending");
    desc->shuffled |= qn_lua_flag_option(call, options, "shuffled");
    const char *sort_by = qn_lua_text_option(call, options, "sort_by");
    desc->sort_by = sort_by != NULL ? sort_by : desc->sort_by;
    if (qn_lua_option(call->L, options, "parents_first")) {
        desc->parents_first = qn_lua_component(call, -1)->component;
    }
}

// `*lists` is set to null unless the query is a table.
static qn_query_desc read_query_desc(qn_lua_call *call, int index, const qn_query_lists **lists) {
    if (lua_istable(call->L, index)) {
        qn_lua_options(call, index, table_keys);
    }
    qn_lua_query_source source = qn_lua_read_query(call, index);
    *lists = source.lists;
    qn_query_desc desc = {.text = source.text};
    read_options(call, index, &desc);
    return desc;
}

static int world_query(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_options(call, 3, option_keys);
    const qn_query_lists *lists;
    qn_query_desc desc = read_query_desc(call, 2, &lists);
    read_options(call, 3, &desc);
    qn_lua_object *query = qn_lua_new_object(call, &qn_lua_query_class, false);
    query->handle = qn_query_create_listed(call->world, &desc, lists);
    return 1;
}

static void destroy_temporary_query(qn_world *world, void *memory) {
    (void)world;
    qn_query_destroy(*(qn_query **)memory);
}

// A query of this world, or one that is made for this call.
static qn_query *query_at(qn_lua_call *call, int index) {
    const qn_lua_object *given = qn_lua_test(call->L, index, &qn_lua_query_class);
    if (given != NULL && (given->handle == NULL || given->wrapper != call->wrapper)) {
        qn_lua_raise(call->L, "the query is closed, or belongs to another world");
    }
    if (given != NULL) {
        return given->handle;
    }
    const qn_query_lists *lists;
    qn_query_desc desc = read_query_desc(call, index, &lists);
    qn_query **made = qn_lua_scratch(call, 1, sizeof *made, destroy_temporary_query);
    *made = qn_query_create_listed(call->world, &desc, lists);
    qn_lua_check(call);
    return *made;
}

static int world_conflicts(lua_State *L, qn_lua_call *call) {
    lua_settop(L, 3);
    qn_lua_defer_changes(call);
    qn_query *first = query_at(call, 2);
    const char *name = NULL;
    bool conflicts = qn_query_conflicts(first, query_at(call, 3), &name);
    lua_pushboolean(L, conflicts);
    lua_pushstring(L, name);
    return 2;
}

static int query_entities(lua_State *L, qn_lua_call *call) {
    qn_need_whole(call->world, "list a query's entities");
    qn_lua_check(call);
    qn_lua_defer_changes(call);
    lua_newtable(L);
    lua_Integer count = 0;
    qn_entity last = 0;
    for (qn_iter it = qn_query_iter(call->handle); qn_next(&it);) {
        for (size_t row = 0; row < it.count; row++) {
            // A query of resources alone matches the null entity, and a join repeats its matches.
            if (it.entities[row] == last) {
                continue;
            }
            last = it.entities[row];
            lua_pushinteger(L, (lua_Integer)it.entities[row]);
            lua_rawseti(L, -2, ++count);
        }
    }
    return 1;
}

static int query_count(lua_State *L, qn_lua_call *call) {
    lua_pushinteger(L, (lua_Integer)qn_query_count(call->handle));
    return 1;
}

static int query_first(lua_State *L, qn_lua_call *call) {
    qn_lua_push_entity(L, qn_query_first(call->handle));
    return 1;
}

static int query_despawn(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_shard_prepare_query(call->handle, false);
    qn_lua_check(call);
    // In a system it would otherwise wait for the system's end, unlike a script's other changes.
    qn_lua_defer_changes(call);
    qn_query_despawn(call->handle);
    return 0;
}

static int query_bind(lua_State *L, qn_lua_call *call) {
    qn_query_bind(call->handle, qn_lua_text(call, 2, "a parameter's name"), qn_lua_scalar(call, 3));
    lua_settop(L, 1);
    return 1;
}

// Pushes the query's table of updates, which has the text at index 2 or space for it. A script that
// makes up texts must not grow it for ever, so a full one is replaced.
static void push_updates(lua_State *L) {
    bool is_full = false;
    if (lua_getiuservalue(L, 1, UPDATES_BY_TEXT) == LUA_TTABLE) {
        lua_pushvalue(L, 2);
        bool known = lua_rawget(L, -2) != LUA_TNIL;
        lua_pop(L, 1);
        is_full = !known && qn_lua_key_count(L, -1) >= KEPT_UPDATES;
        if (!is_full) {
            return;
        }
    }
    // The old updates are destroyed only once no table that the query holds can lead to them.
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, 1, UPDATES_BY_TEXT);
    if (is_full) {
        for (lua_pushnil(L); lua_next(L, -3); lua_pop(L, 1)) {
            qn_update_destroy(lua_touserdata(L, -1));
        }
    }
}

static qn_update *compiled_update(lua_State *L, qn_lua_call *call) {
    const char *text = qn_lua_text(call, 2, "an update's text");
    push_updates(L);
    lua_pushvalue(L, 2);
    lua_rawget(L, -2);
    qn_update *update = lua_touserdata(L, -1);
    if (update == NULL) {
        update = qn_update_create(call->handle, text);
        qn_lua_check(call);
        lua_pushvalue(L, 2);
        lua_pushlightuserdata(L, update);
        lua_rawset(L, -4);
    }
    return update;
}

static void bind_update(qn_lua_call *call, qn_update *update, const char *name, qn_scalar value) {
    if (qn_update_bind(update, name, value) == QN_OK) {
        return;
    }
    // In Lua an entity is an integer, and false stands for null where nil cannot.
    bool is_null = value.kind == QN_SCALAR_BOOL && !value.as.boolean;
    if ((value.kind == QN_SCALAR_INT || is_null) &&
        qn_update_bind(update, name, qn_scalar_entity(is_null ? 0 : value.as.natural)) == QN_OK) {
        call->failures = 0;
    }
    qn_lua_check(call);
}

static int query_update(lua_State *L, qn_lua_call *call) {
    lua_settop(L, 3);
    if (!lua_isnil(L, 3) && !lua_istable(L, 3)) {
        qn_lua_raise_expected(call, 3, "a table of parameters");
    }
    qn_lua_forbid_in_finaliser(call);
    qn_shard_prepare_query(call->handle, false);
    qn_lua_check(call);
    qn_lua_defer_changes(call);
    qn_update *update = compiled_update(L, call);
    qn_lua_need_writable_fetches(call);
    if (lua_istable(L, 3)) {
        for (lua_pushnil(L); lua_next(L, 3); lua_pop(L, 1)) {
            bind_update(call, update, qn_lua_text(call, -2, "a parameter's name"),
                        qn_lua_scalar(call, -1));
        }
    }
    // The update remembers its last values, which a script that forgot one must not get.
    const char *name = NULL;
    for (size_t i = 0; (name = qn_update_parameter(update, i)) != NULL; i++) {
        if (!qn_lua_option(L, 3, name)) {
            qn_lua_raise(L, "the parameter $%s has not been given a value", name);
        }
        lua_pop(L, 1);
    }
    size_t matches = 0;
    qn_update_run(update, &matches);
    lua_pushinteger(L, (lua_Integer)matches);
    return 1;
}

static int query_text(lua_State *L, qn_lua_call *call) {
    lua_pushstring(L, qn_query_text(call->handle));
    return 1;
}

static size_t write_explanation(qn_lua_call *call, const void *unused, char *buffer,
                                size_t capacity) {
    (void)unused;
    return qn_query_explain(call->handle, buffer, capacity);
}

static int query_explain(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_push_written(call, NULL, write_explanation);
    return 1;
}

static int query_parameters(lua_State *L, qn_lua_call *call) {
    qn_lua_defer_changes(call);
    lua_newtable(L);
    for (size_t i = 0; qn_query_parameter(call->handle, i) != NULL; i++) {
        lua_pushstring(L, qn_query_parameter(call->handle, i));
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int query_fetches(lua_State *L, qn_lua_call *call) {
    static const char *const kinds[] = {"value", "entity", "has", "any", "all"};
    qn_lua_defer_changes(call);
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(call->handle, &count);
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        const qn_fetch *fetch = &fetches[i];
        bool named = fetch->kind == QN_FETCH_VALUE || fetch->kind == QN_FETCH_HAS;
        lua_newtable(L);
        qn_lua_put_text(L, "kind", kinds[fetch->kind]);
        qn_lua_put_text(L, "name", named ? fetch->name : NULL);
        qn_lua_put_text(L, "relation", fetch->relation_name);
        qn_lua_put_text(L, "variable", fetch->variable);
        if (fetch->inherited) {
            qn_lua_put_flag(L, "inherited", true);
        }
        qn_lua_put_flag(L, "mut", fetch->mut);
        qn_lua_put_flag(L, "optional", fetch->optional);
        qn_lua_put_flag(L, "resource", fetch->resource);
        qn_lua_put_flag(L, "ancestor", fetch->ancestor);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static void destroy_query(void *query) {
    qn_query_destroy(query);
}

static const qn_lua_method methods[] = {
    {"each", qn_lua_each},
    {"map", qn_lua_map},
    {"match", qn_lua_match},
    {"entities", query_entities},
    {"count", query_count},
    {"summary", qn_lua_summary},
    {"update", query_update},
    {"despawn", query_despawn},
    {"bind", query_bind},
    {"text", query_text},
    {"explain", query_explain},
    {"parameters", query_parameters},
    {"fetches", query_fetches},
    {"first", query_first},
    {"columns", qn_lua_columns},
    {"grid_sum", qn_lua_grid_sum},
    {"grid_wander", qn_lua_grid_wander},
    {"grid_move_to_empty", qn_lua_grid_move_to_empty},
    {"grid_claim", qn_lua_grid_claim},
    {NULL, NULL},
};

const qn_lua_class qn_lua_query_class = {
    .name = "quoin.Query",
    .methods = methods,
    .closed = "the query is closed, or is that of a system which is not running",
    .destroy = destroy_query,
    .is_query = true,
};

const qn_lua_method qn_lua_query_methods[] = {
    {"query", world_query},
    {"conflicts", world_conflicts},
    {NULL, NULL},
};
