#include "lua/world/relation.h"
#include "lua/call/arguments.h"
#include "lua/call/callback.h"
#include "lua/call/enter.h"
#include "lua/call/invoke.h"
#include "lua/call/results.h"
#include "lua/lifetime/loops.h"
#include "lua/value/push.h"
#include "lua/view/layout.h"
#include "lua/write/values.h"
#include "sdk/core.h"
#include "sdk/memory.h"

#include <assert.h>

typedef qn_walk walk_maker(const qn_world *world, qn_entity start, qn_component relation);

// What most of these methods begin with.
typedef struct link_end {
    qn_entity entity;
    const qn_component_info *info;
    qn_component relation;
} link_end;

static link_end read_end(qn_lua_call *call) {
    link_end end = {.entity = qn_lua_entity(call, 2)};
    end.info = qn_lua_cached_component(call, 3);
    end.relation = end.info->component;
    return end;
}

static int link_to(lua_State *L, qn_lua_call *call) {
    link_end source = read_end(call);
    qn_entity target = qn_lua_entity(call, 4);
    // Without data an existing link keeps its own, so the defaults have to be spelt out.
    const void *data = NULL;
    if (!lua_isnoneornil(L, 5)) {
        qn_lua_values *one = qn_lua_scratch_values(call, &source.info->type, 1);
        qn_lua_add_value(call, 5, source.info, one);
        data = one->items;
    }
    size_t size = source.info->type->size;
    if (qn_lua_writes_through(call)) {
        qn_link_through_id(call->world, source.entity, source.relation, target, size, data);
    } else {
        qn_link_id(call->world, source.entity, source.relation, target, size, data);
    }
    return 0;
}

static int unlink_all(lua_State *L, qn_lua_call *call) {
    (void)L;
    link_end source = read_end(call);
    qn_unlink_all_id(call->world, source.entity, source.relation);
    return 0;
}

static int unlink_from(lua_State *L, qn_lua_call *call) {
    // No argument at all is not the nil of a lookup that failed.
    if (lua_isnone(L, 4)) {
        return unlink_all(L, call);
    }
    link_end source = read_end(call);
    qn_unlink_id(call->world, source.entity, source.relation, qn_lua_entity_or_null(call, 4));
    return 0;
}

static int target(lua_State *L, qn_lua_call *call) {
    link_end source = read_end(call);
    qn_lua_push_entity(L, qn_target_id(call->world, source.entity, source.relation));
    return 1;
}

static int link_data(lua_State *L, qn_lua_call *call) {
    (void)L;
    link_end source = read_end(call);
    const qn_type *type = source.info->type;
    qn_lua_push_value(call, type,
                      qn_get_link_id(call->world, source.entity, source.relation,
                                     qn_lua_entity(call, 4), type->size));
    return 1;
}

static int source_count(lua_State *L, qn_lua_call *call) {
    link_end end = read_end(call);
    lua_pushinteger(L, (lua_Integer)qn_source_count_id(call->world, end.entity, end.relation));
    return 1;
}

static int push_walk(lua_State *L, qn_lua_call *call, walk_maker *begin, bool with_depths) {
    link_end start = read_end(call);
    qn_lua_defer_changes(call);
    lua_settop(L, 0);
    lua_newtable(L);
    if (with_depths) {
        lua_newtable(L);
    }
    lua_Integer count = 0;
    for (qn_walk walk = begin(call->world, start.entity, start.relation); qn_walk_next(&walk);) {
        qn_lua_push_entity(L, walk.entity);
        lua_rawseti(L, 1, ++count);
        if (with_depths) {
            lua_pushinteger(L, (lua_Integer)walk.depth);
            lua_rawseti(L, 2, count);
        }
    }
    return lua_gettop(L);
}

static int sources(lua_State *L, qn_lua_call *call) {
    return push_walk(L, call, qn_sources_id, false);
}

static int targets(lua_State *L, qn_lua_call *call) {
    return push_walk(L, call, qn_targets_id, false);
}

static int ancestors(lua_State *L, qn_lua_call *call) {
    return push_walk(L, call, qn_ancestors_id, false);
}

static int descendants(lua_State *L, qn_lua_call *call) {
    return push_walk(L, call, qn_descendants_id, true);
}

// The options follow the list.
static qn_source_list read_source_list(qn_lua_call *call, int index) {
    static const char *const keys[] = {"added", "removed", "despawn_dropped", NULL};
    qn_lua_options(call, index + 1, keys);
    qn_source_list list = {.despawn_dropped = qn_lua_flag_option(call, index + 1, keys[2])};
    list.entities = qn_lua_entities(call, index, &list.count);
    if (qn_lua_option(call->L, index + 1, "added")) {
        list.added = qn_lua_entities(call, -1, &list.added_count);
    }
    if (qn_lua_option(call->L, index + 1, "removed")) {
        list.removed = qn_lua_entities(call, -1, &list.removed_count);
    }
    return list;
}

static int replace(lua_State *L, qn_lua_call *call) {
    (void)L;
    link_end end = read_end(call);
    qn_source_list list = read_source_list(call, 4);
    qn_replace_id(call->world, end.entity, end.relation, &list);
    return 0;
}

static int splice(lua_State *L, qn_lua_call *call) {
    (void)L;
    link_end end = read_end(call);
    size_t first = qn_lua_count(call, 4, "a position from 1");
    if (first == 0) {
        qn_lua_raise_expected(call, 4, "a position from 1");
    }
    size_t length = qn_lua_count(call, 5, "a count");
    qn_source_list list = read_source_list(call, 6);
    qn_splice_id(call->world, end.entity, end.relation, first - 1, length, &list);
    return 0;
}

// The script's function only tells whether one comes before another. That is enough for a stable
// merge, which asks only whether the later of two must move ahead.
static int compare_by_script(const void *earlier, const void *later, void *context) {
    lua_State *L = context;
    lua_pushvalue(L, 1);
    qn_lua_push_entity(L, *(const qn_entity *)later);
    qn_lua_push_entity(L, *(const qn_entity *)earlier);
    lua_call(L, 2, 1);
    int order = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return order;
}

// Takes the script's function, the entities with as much space again, and their number. The sort
// holds no memory, so an error may be raised through it.
static int sort_entities(lua_State *L) {
    qn_entity *items = lua_touserdata(L, 2);
    size_t count = (size_t)lua_tointeger(L, 3);
    qn_sorter sorter = {.size = sizeof *items,
                        .compare = compare_by_script,
                        .context = L,
                        .scratch = items + count};
    qn_sort(&sorter, items, count);
    return 0;
}

// Not by qn_sort_sources, which could not be stopped by an error in the script's function.
static int sort_now(lua_State *L, qn_lua_call *call) {
    link_end end = read_end(call);
    if (!qn_alive(call->world, end.entity)) {
        return 0;
    }
    qn_lua_defer_changes(call);
    size_t count = qn_source_count_id(call->world, end.entity, end.relation);
    qn_entity *items = qn_lua_scratch(call, count, 2 * sizeof *items, NULL);
    qn_entity *next = items;
    for (qn_walk walk = qn_sources_id(call->world, end.entity, end.relation);
         qn_walk_next(&walk);) {
        *next++ = walk.entity;
    }
    assert(next == items + count);
    lua_pushcfunction(L, sort_entities);
    lua_pushvalue(L, 4);
    lua_pushlightuserdata(L, items);
    lua_pushinteger(L, (lua_Integer)count);
    qn_lua_call_back(call, 3, 0);
    qn_replace_id(call->world, end.entity, end.relation,
                  &(qn_source_list){.entities = items, .count = count});
    return 0;
}

// Its upvalues are the arguments of `sort_sources`.
static int sort_when_applied(lua_State *L) {
    for (int i = 1; i <= 4; i++) {
        lua_pushvalue(L, lua_upvalueindex(i));
    }
    return qn_lua_enter(L, qn_lua_unbox(L, 1), NULL, "sort_sources", sort_now);
}

static int sort_sources(lua_State *L, qn_lua_call *call) {
    link_end end = read_end(call);
    qn_lua_need_function(call, 4);
    lua_settop(L, 4);
    if (!end.info->is.relation || !qn_is_deferred(call->world)) {
        // Only so that the library reports a dead entity, or a component that is no relation.
        qn_source_count_id(call->world, end.entity, end.relation);
        qn_lua_check(call);
        return sort_now(L, call);
    }
    lua_pushcclosure(L, sort_when_applied, 4);
    qn_lua_defer(call);
    return 0;
}

static int group_sources(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_group_sources_id(call->world, qn_lua_cached_component(call, 2)->component);
    return 0;
}

static int clone(lua_State *L, qn_lua_call *call) {
    qn_lua_push_entity(L, qn_clone(call->world, qn_lua_entity(call, 2)));
    return 1;
}

static int enable(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_entity root = qn_lua_entity(call, 2);
    qn_enable(call->world, root, qn_lua_boolean(call, 3));
    return 0;
}

const qn_lua_method qn_lua_relation_methods[] = {
    {"link", link_to},
    {"unlink", unlink_from},
    {"unlink_all", unlink_all},
    {"target", target},
    {"link_data", link_data},
    {"source_count", source_count},
    {"sources", sources},
    {"targets", targets},
    {"ancestors", ancestors},
    {"descendants", descendants},
    {"replace", replace},
    {"splice", splice},
    {"sort_sources", sort_sources},
    {"group_sources", group_sources},
    {"clone", clone},
    {"enable", enable},
    {NULL, NULL},
};
