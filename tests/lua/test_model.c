// Seeded random operations in Lua agree with the model, and leave the very world that C's do.
#include "host.h"
#include "support/dump.h"
#include "support/stage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEPS = 300,
    SEEDS = 5,
};

// A stage_driver has no context.
static host lua;
static const char *form;

static void put_integer(lua_State *L, const char *key, lua_Integer integer) {
    lua_pushinteger(L, integer);
    lua_setfield(L, -2, key);
}

static void put_text(lua_State *L, const char *key, const char *text) {
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
}

static void put_actors(lua_State *L, const stage *on, const char *key, const actor_list *actors) {
    lua_newtable(L);
    for (int i = 0; i < actors->count; i++) {
        lua_pushinteger(L, (lua_Integer)on->handles[actors->items[i]]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, key);
}

static void put_samples(lua_State *L, const stage *on, const operation *op) {
    lua_newtable(L);
    for (int i = 0; i < (op->kind == OP_SPAWN ? op->actors.count : 1); i++) {
        sample given = op->kind == OP_SPAWN ? spawned_sample(op, i) : op->value;
        lua_newtable(L);
        lua_pushinteger(L, given.number);
        lua_rawseti(L, -2, 1);
        lua_pushinteger(L, (lua_Integer)on->handles[given.reference]);
        lua_rawseti(L, -2, 2);
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "samples");
}

static int key_of_number(lua_State *L) {
    lua_pushinteger(L, sort_key((int)lua_tointeger(L, 1)));
    return 1;
}

static void push_operation(lua_State *L, const stage *on, const operation *op) {
    lua_newtable(L);
    put_integer(L, "kind", op->kind);
    put_integer(L, "actor", (lua_Integer)on->handles[op->actor]);
    put_integer(L, "target", (lua_Integer)on->handles[op->target]);
    put_integer(L, "first", op->first);
    put_integer(L, "length", op->length);
    put_text(L, "component", component_names[op->component]);
    put_text(L, "relation", relation_names[op->relation]);
    put_text(L, "data", component_names[rules_of[op->relation].data]);
    put_actors(L, on, "actors", &op->actors);
    put_actors(L, on, "added", &op->added);
    put_actors(L, on, "removed", &op->removed);
    put_samples(L, on, op);
    lua_pushboolean(L, op->has_value);
    lua_setfield(L, -2, "has_value");
    lua_pushboolean(L, op->despawn_dropped);
    lua_setfield(L, -2, "despawn_dropped");
    lua_pushcfunction(L, key_of_number);
    lua_setfield(L, -2, "sort_key");
    lua_newtable(L);
    for (component_kind component = 0; component < COMPONENT_KINDS; component++) {
        if ((op->components >> component & 1U) != 0) {
            lua_pushstring(L, component_names[component]);
            lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
        }
    }
    lua_setfield(L, -2, "components");
}

static qn_status drive_by_lua(stage *on, const operation *op) {
    lua_State *L = lua.L;
    lua_getglobal(L, "drive");
    lua_getfield(L, 1, form);
    lua_getglobal(L, "world");
    push_operation(L, on, op);
    qn_status status = QN_OK;
    if (qn_lua_pcall(L, 2, 1) != LUA_OK) {
        // The error must be the library's. The stage expects its handler to have heard of it.
        const qn_error *error = qn_last_error(on->test.world);
        assert_contains(lua_tostring(L, -1), error->message);
        status = qn_fail(on->test.world, error->status, "%s", lua_tostring(L, -1));
    }
    for (int i = 0; lua_istable(L, 2) && lua_rawgeti(L, 2, i + 1) == LUA_TNUMBER; i++) {
        on->handles[op->actors.items[i]] = (qn_entity)lua_tointeger(L, -1);
        lua_pop(L, 1);
    }
    lua_settop(L, 0);
    return status;
}

static void play(int seed, stage_driver *twin_drive, bool queues, int done[OPERATION_KINDS]) {
    static stage stages[2];
    model *models[2];
    random_source random = {(uint64_t)seed};
    unsigned sparse = seed % 3 == 0 ? 0 : (unsigned)random_bits(&random);
    for (int i = 0; i < 2; i++) {
        stage_open(&stages[i], sparse);
        stage_watch(&stages[i]);
        models[i] = model_create();
    }
    host_open(&lua, stages[0].test.world);
    assert_runs(&lua, "drive = require 'drive'");
    for (int step = 0; step < STEPS; step++) {
        const operation op = model_invent(models[0], &random);
        (void)snprintf(stages[0].where, sizeof stages[0].where, "seed %d, step %d", seed, step);
        done[op.kind] += stage_play(&stages[0], models[0], drive_by_lua, queues, &op);
        stage_play(&stages[1], models[1], twin_drive, queues, &op);
        stage_check(&stages[0], models[0]);
        char *twin = dump_world(stages[1].test.world);
        assert_dump(stages[0].test.world, twin);
        free(twin);
        assert_int_equal(stages[0].events, stages[1].events);
    }
    host_close(&lua);
    for (int i = 0; i < 2; i++) {
        free(models[i]);
        stage_close(&stages[i]);
    }
}

static void agree(const char *lua_form, stage_driver *twin_drive, bool queues, int first_seed) {
    int done[OPERATION_KINDS] = {0};
    form = lua_form;
    for (int seed = first_seed; seed < first_seed + SEEDS; seed++) {
        play(seed, twin_drive, queues, done);
    }
    for (operation_kind kind = 0; kind < OPERATION_KINDS; kind++) {
        assert_true(done[kind] > 0);
    }
}

static void single_calls_give_the_world_that_c_does(void **state) {
    (void)state;
    agree("singly", drive_singly, false, 100);
}

static void bulk_calls_give_the_world_that_c_does(void **state) {
    (void)state;
    agree("in_bulk", drive_in_bulk, false, 200);
}

static void calls_in_a_loop_give_the_world_that_queued_ones_do(void **state) {
    (void)state;
    agree("in_a_loop", drive_queued, true, 300);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_calls_give_the_world_that_c_does),
        cmocka_unit_test(bulk_calls_give_the_world_that_c_does),
        cmocka_unit_test(calls_in_a_loop_give_the_world_that_queued_ones_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
