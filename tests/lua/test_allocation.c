// Fails each allocation of a script in turn: Lua's, and those of the host's world.
#include "host.h"

#include <string.h>

typedef struct sweep {
    const char *script;
    bool of_lua;
    failure_mode mode;
} sweep;

// Returns whether the nth allocation was reached.
static bool fail_nth(const sweep *how, size_t nth, size_t *errors) {
    fixture test;
    host in;
    fixture_open(&test, NULL);
    host_open(&in, test.world);
    // Lua warns of each finaliser that it has no memory to call.
    in.expects_warnings = how->of_lua;
    assert_runs(&in, "quoin, tour = require 'quoin', require 'tour'");
    assert_int_equal(luaL_loadstring(in.L, how->script), LUA_OK);

    counting_allocator *allocator = how->of_lua ? &in.allocator : &test.allocator;
    allocator_fail(allocator, nth, how->mode);
    int status = qn_lua_pcall(in.L, 0, 0);
    bool reached = allocator->refusals > 0;
    allocator_recover(allocator);
    if (status != LUA_OK) {
        if (!reached || strstr(lua_tostring(in.L, -1), "memory") == NULL) {
            fail_test("allocation %zu: %s", nth, lua_tostring(in.L, -1));
        }
        lua_pop(in.L, 1);
        ++*errors;
    }
    // Observers that run while a failed script is unwound have no call to fail but the host's.
    if (test.unclaimed_errors > 0) {
        assert_int_not_equal(status, LUA_OK);
        assert_reported(&test, test.error.status, "memory");
    }

    assert_false(qn_is_deferred(test.world));
    assert_runs(&in, "local e = world:spawn{Name = 'after'}\n"
                     "for _, name in world:query('mut Name'):each() do name.value = 'x' end\n"
                     "assert(world:get(e, 'Name').value == 'x')");
    host_close(&in);
    fixture_close(&test);
    return reached;
}

static void run_sweep(sweep how) {
    size_t errors = 0;
    size_t nth = 1;
    while (fail_nth(&how, nth, &errors)) {
        nth++;
    }
    assert_in_range(errors, 100, nth);
}

static void the_hosts_world_may_run_out_anywhere(void **state) {
    (void)state;
    run_sweep((sweep){"tour(world)", false, FAIL_ONCE});
    run_sweep((sweep){"tour(world)", false, FAIL_FROM_THEN_ON});
}

// Lua collects and asks again, so only a lasting failure stops it.
static void lua_may_run_out_anywhere(void **state) {
    (void)state;
    run_sweep((sweep){"tour(world)", true, FAIL_FROM_THEN_ON});
}

static void a_scripts_own_world_may_run_out_anywhere(void **state) {
    (void)state;
    run_sweep((sweep){"local own <close> = quoin.world() tour(own)", true, FAIL_ONCE});
}

static void attaching_may_run_out_anywhere(void **state) {
    fixture *test = *state;
    size_t failures = 0;
    for (int of_lua = 0; of_lua < 2; of_lua++) {
        for (size_t nth = 1, reached = 1; reached; nth++) {
            host in;
            host_open(&in, NULL);
            counting_allocator *allocator = of_lua ? &in.allocator : &test->allocator;
            size_t refusals = allocator->refusals;
            allocator_fail(allocator, nth, FAIL_FROM_THEN_ON);
            qn_status status = qn_lua_attach(in.L, test->world, "world");
            reached = allocator->refusals > refusals;
            allocator_recover(allocator);
            if (status != QN_OK) {
                assert_refused(test, status, QN_ERROR_MEMORY, "memory");
                assert_ok(qn_lua_attach(in.L, test->world, "world"));
                failures++;
            }
            assert_runs(&in, "world:despawn(world:spawn())");
            host_close(&in);
        }
    }
    assert_true(failures > 50);
}

// A new thread has no frame to call a finaliser in, so Lua frees the garbage without calling any.
static void a_skipped_finaliser_leaves_no_dangling_pointer_or_leak(void **state) {
    fixture *test = *state;
    host in;
    host_open(&in, test->world);
    in.expects_warnings = true;
    lua_gc(in.L, LUA_GCSTOP);
    assert_runs(&in, "world:query('Name') world:log{} world:checkpoint()\n"
                     "local own = require('quoin').world()\n"
                     "own:spawn{Name = 'lost'}\n"
                     "coroutine.wrap(function()\n"
                     "  for _ in own:query('Name'):each() do coroutine.yield() end\n"
                     "end)()");
    lua_State *thread = lua_newthread(in.L);
    allocator_fail(&in.allocator, 1, FAIL_FROM_THEN_ON);
    lua_gc(thread, LUA_GCCOLLECT);
    allocator_recover(&in.allocator);
    assert_true(in.warned);
    lua_pop(in.L, 1);

    assert_runs(&in, "collectgarbage() collectgarbage()\n"
                     "world:spawn{Name = 'after'}\n"
                     "for _, name in world:query('Name'):each() do assert(name.value) end");
    host_close(&in);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hosts_world_may_run_out_anywhere),
        cmocka_unit_test(lua_may_run_out_anywhere),
        cmocka_unit_test(a_scripts_own_world_may_run_out_anywhere),
        WORLD_TEST(attaching_may_run_out_anywhere),
        WORLD_TEST(a_skipped_finaliser_leaves_no_dangling_pointer_or_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
