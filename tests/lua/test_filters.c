// Random queries match in Lua, as text and as tables, what brute force says they should.
#include "host.h"
#include "support/filter_world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEEDS = 60,
    QUERIES = 12,
    ROUNDS = 4,
};

// A group becomes a call of quoin.all, quoin.any or quoin.none, and any other node its text.
static void push_filter(lua_State *L, const filter_query *query, int index) {
    const filter_node *node = &query->nodes[index];
    luaL_checkstack(L, node->count + 2, NULL);
    if (node->kind >= QN_TERM_ALL) {
        lua_getfield(L, 1, (const char *[]){"all", "any", "none"}[node->kind - QN_TERM_ALL]);
        for (int i = 0; i < node->count; i++) {
            push_filter(L, query, node->first + i);
        }
        lua_call(L, node->count, 1);
        return;
    }
    filter_query alone = *query;
    alone.fetch_count = 1;
    alone.nodes[0] = *node;
    memset(alone.allowed, 0, sizeof alone.allowed);
    lua_pushstring(L, filter_as_text(&alone).text + strlen("Entity, "));
}

static void push_table(lua_State *L, const filter_query *query) {
    filter_text text = filter_as_text(query);
    lua_newtable(L);
    lua_pushlstring(L, text.text, strcspn(text.text, ","));
    lua_setfield(L, -2, "fetch");
    lua_newtable(L);
    push_filter(L, query, 0);
    lua_rawseti(L, -2, 1);
    for (int name = 0; name < FILTER_NAMES; name++) {
        if (query->allowed[name]) {
            lua_pushfstring(L, "allow(%s)", filter_names[name]);
            lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
        }
    }
    lua_setfield(L, -2, "filter");
}

static void push_scalar(lua_State *L, qn_scalar value) {
    if (value.kind == QN_SCALAR_STRING) {
        lua_pushstring(L, value.as.string);
    } else if (value.kind == QN_SCALAR_REAL) {
        lua_pushnumber(L, value.as.real);
    } else if (value.kind == QN_SCALAR_UINT) {
        lua_pushnumber(L, (double)value.as.natural);
    } else if (value.kind == QN_SCALAR_BOOL) {
        lua_pushboolean(L, value.as.boolean);
    } else if (value.kind == QN_SCALAR_NULL) {
        lua_pushnil(L);
    } else {
        lua_pushinteger(L, value.as.integer);
    }
}

static void call(lua_State *L, int argument_count, int result_count) {
    if (qn_lua_pcall(L, argument_count, result_count) != LUA_OK) {
        fail_test("%s", lua_tostring(L, -1));
    }
}

static void bind(lua_State *L, const filter_world *in, const filter_query *query) {
    qn_entity targets[FILTER_CHOICES];
    for (int i = 0; i < FILTER_CHOICES; i++) {
        targets[i] = in->actors[in->targets[i]].handle;
    }
    for (const filter_node *node = query->nodes; node < query->nodes + query->node_count; node++) {
        if (node->parameter[0] != '\0') {
            lua_getglobal(L, "bind");
            lua_pushstring(L, node->parameter);
            push_scalar(L, filter_argument(node, targets));
            call(L, 2, 0);
        }
    }
}

// By entity, a letter for each fetch after the first: whether its item should be there.
static int push_expected(lua_State *L, const filter_world *in, const filter_query *query,
                         const filter_reading *reading) {
    bool *matches = filter_world_matches(in, query, reading);
    int count = 0;
    lua_newtable(L);
    for (int actor = 0; actor < in->actor_count; actor++) {
        char present[FILTER_MAX_FETCHES] = "";
        for (int i = 1; matches[actor] && i < query->fetch_count; i++) {
            present[i - 1] = filter_world_provider(in, &query->fetches[i], actor) >= 0 ? 'y' : 'n';
        }
        if (matches[actor]) {
            lua_pushstring(L, present);
            lua_rawseti(L, -2, (lua_Integer)in->actors[actor].handle);
            count++;
        }
    }
    free(matches);
    return count;
}

static const char *const script =
    "local same = require('check').same\n"
    "local by_text, by_table\n"
    "function make(text, table) by_text, by_table = world:query(text), world:query(table) end\n"
    "function bind(...) by_text:bind(...) by_table:bind(...) end\n"
    "function compare(expected)\n"
    "  local found, order = {}, {}\n"
    "  for e, a, b, c, d, f in by_table:each() do\n"
    "    local items, letters = {a, b, c, d, f}, ''\n"
    "    for i = 1, #by_table:fetches() - 1 do letters = letters .. (items[i] and 'y' or 'n') end\n"
    "    found[e], order[#order + 1] = letters, e\n"
    "  end\n"
    "  same({by_table:text(), found}, {by_table:text(), expected})\n"
    "  same(by_text:entities(), order)\n"
    "end";

static int try_query(lua_State *L, filter_world *in) {
    filter_query query = filter_invent(&in->random, FILTER_EVERYTHING);
    lua_getglobal(L, "make");
    lua_pushstring(L, filter_as_text(&query).text);
    push_table(L, &query);
    call(L, 2, 0);
    int telling = 0;
    static filter_reading reading;
    reading = (filter_reading){0};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < 6; i++) {
            filter_world_edit(in);
        }
        filter_choose_again(&query, &in->random);
        bind(L, in, &query);
        lua_getglobal(L, "compare");
        telling += push_expected(L, in, &query, &reading) > 0;
        call(L, 1, 0);
        filter_world_consume(in, &query, &reading, in->clock++);
    }
    return telling;
}

static void text_and_tables_agree_with_brute_force(void **state) {
    (void)state;
    int telling = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        fixture test;
        host lua;
        fixture_open(&test, NULL);
        filter_world *in = filter_world_create(test.world, seed, seed * 37);
        host_open(&lua, test.world);
        assert_runs(&lua, script);
        luaL_requiref(lua.L, "quoin", luaopen_quoin, false);
        for (int i = 0; i < QUERIES; i++) {
            telling += try_query(lua.L, in);
        }
        lua_pop(lua.L, 1);
        host_close(&lua);
        free(in);
        fixture_close(&test);
    }
    assert_in_range(telling, SEEDS * QUERIES * ROUNDS / 4, SEEDS * QUERIES * ROUNDS - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(text_and_tables_agree_with_brute_force)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
