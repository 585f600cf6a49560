// What a C host sees: attaching, errors, the order of ending, and limits.
#include "host.h"
#include "support/tracker.h"

QN_COMPONENT(Health, (int32_t, hp));
QN_TAG(Ranked);

enum {
    MIB = 1 << 20
};

static host in;

static int open_host(void **state) {
    fixture_setup(state);
    const fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Health));
    host_open(&in, test->world);
    return 0;
}

static int close_host(void **state) {
    host_close(&in);
    return fixture_teardown(state);
}

#define HOST_TEST(test) cmocka_unit_test_setup_teardown(test, open_host, close_host)

static void assert_usable(fixture *test) {
    assert_false(qn_is_deferred(test->world));
    assert_runs(&in, "local e = world:spawn{Health = 3}\n"
                     "for _, health in world:query('mut Health'):each() do health.hp = 4 end\n"
                     "assert(world:get(e, 'Health').hp == 4)");
}

static void the_host_and_its_scripts_share_one_world(void **state) {
    fixture *test = *state;
    assert_ok(qn_lua_attach(in.L, test->world, "again"));
    assert_runs(&in, "assert(again == world)\n"
                     "world:observe('add', 'Health', function(e) world:set(e, 'Name', 'bob') end)\n"
                     "world:system('heal', 'mut Health', function(q) q:update('.hp += 1') end)");
    qn_entity entity = qn_spawn(test->world, QN(Health, {1}));
    assert_ok(qn_step(test->world, 1));
    assert_int_equal(qn_lookup(test->world, 0, "bob"), entity);
    assert_int_equal(qn_get(test->world, entity, Health)->hp, 2);
    assert_script_fails(&in, "world:close()", "only the host");

    lua_getglobal(in.L, "world");
    lua_getglobal(in.L, "print");
    assert_ptr_equal(qn_lua_to_world(in.L, 1), test->world);
    assert_null(qn_lua_to_world(in.L, 2));
    lua_settop(in.L, 0);

    qn_defer_begin(test->world);
    assert_refused(test, qn_lua_attach(in.L, test->world, "late"), QN_ERROR_STATE, "queued");
    assert_ok(qn_defer_end(test->world));
}

static void a_call_gives_results_as_lua_pcall_does(void **state) {
    (void)state;
    static const int wanted[] = {0, 1, 4, LUA_MULTRET};
    static const int got[] = {0, 1, 4, 2};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        assert_int_equal(luaL_loadstring(in.L, "local a, b = ... return a + b, 0"), LUA_OK);
        lua_pushinteger(in.L, 2);
        lua_pushinteger(in.L, 3);
        assert_int_equal(qn_lua_pcall(in.L, 2, wanted[i]), LUA_OK);
        assert_int_equal(lua_gettop(in.L), got[i]);
        assert_true(got[i] == 0 || lua_tointeger(in.L, 1) == 5);
        lua_settop(in.L, 0);
    }
    assert_script_fails(&in, "error{}", "table: ");
    assert_script_fails(&in, "error()", "nil");
    assert_script_fails(&in, "error(setmetatable({}, {__tostring = function() return 'mine' end}))",
                        "mine");
    assert_script_fails(&in, "error(setmetatable({}, {__tostring = error}))", "value is a table");
}

static void errors_in_callbacks_reach_the_host_and_caught_ones_do_not(void **state) {
    fixture *test = *state;
    assert_runs(&in, "assert(not pcall(world.query, world, 'Helth'))\n"
                     "world:system('faulty', nil, function() error('no') end)\n"
                     "world:observe('add', 'Name', function() error('never') end)");
    assert_int_equal(test->unclaimed_errors, 0);
    assert_refused(test, qn_step(test->world, 1), QN_ERROR_INVALID, "'faulty': script:2: no");
    assert_int_not_equal(qn_spawn(test->world, QN(Name)), 0);
    assert_reported(test, QN_ERROR_INVALID, "script:3: never");
    assert_usable(test);
}

static void a_loop_left_open_is_closed_before_the_host_goes_on(void **state) {
    fixture *test = *state;
    qn_entity entity = qn_spawn(test->world, QN(Health));
    assert_script_fails(&in,
                        "task = coroutine.wrap(function()\n"
                        "  for e in world:query('Health'):each() do\n"
                        "    world:despawn(e) coroutine.yield()\n"
                        "  end\n"
                        "end) task()",
                        "script:2: this loop was left open");
    assert_false(qn_alive(test->world, entity));
    assert_usable(test);
}

static int spawn_from_c(lua_State *L) {
    assert_ok(qn_spawn_many(qn_lua_to_world(L, 1), 5000, NULL, QN(Health)));
    return 0;
}

static void a_function_of_the_host_cannot_move_what_a_loop_shows(void **state) {
    fixture *test = *state;
    qn_spawn(test->world, QN(Health, {7}));
    lua_register(in.L, "spawn_from_c", spawn_from_c);
    assert_runs(&in, "local q = world:query('Health')\n"
                     "for _, health in q:each() do spawn_from_c(world) assert(health.hp == 7) end\n"
                     "assert(q:count() == 5001)");
}

static int read_changes_from_c(lua_State *L) {
    size_t count = 0;
    for (qn_iter it = qn_query_iter(lua_touserdata(L, lua_upvalueindex(1))); qn_next(&it);) {
        count += it.count;
    }
    lua_pushinteger(L, (lua_Integer)count);
    return 1;
}

static void a_function_of_the_host_sees_each_write_through_a_view(void **state) {
    fixture *test = *state;
    qn_spawn(test->world, QN(Health, {0}));
    lua_pushlightuserdata(in.L, qn_query_of(test->world, ">Health"));
    lua_pushcclosure(in.L, read_changes_from_c, 1);
    lua_setglobal(in.L, "changes");
    assert_runs(&in, "local function heal(q)\n"
                     "  for _, health in q:each() do\n"
                     "    for _ = 1, 3 do\n"
                     "      health.hp = health.hp + 1\n"
                     "      assert(changes() == 1 and changes() == 0)\n"
                     "    end\n"
                     "    health.hp = health.hp + 1\n"
                     "  end\n"
                     "end\n"
                     "heal(world:query('mut Health'))\n"
                     "assert(changes() == 1)\n"
                     "world:system('heal', 'mut Health', heal)\n"
                     "world:step(1)\n"
                     "assert(changes() == 1)");
}

static void an_endless_map_is_stopped_and_its_loop_is_closed(void **state) {
    fixture *test = *state;
    qn_entity entity = qn_spawn(test->world, QN(Health, {0}));
    assert_ok(qn_lua_set_limits(in.L, &(qn_lua_limits){.instructions = 100000}));
    assert_script_fails(&in,
                        "world:query('Health'):map('Health.hp', function(e)\n"
                        "  world:despawn(e)\n"
                        "  while true do end\n"
                        "end)",
                        "script:3: the script ran past its limit");
    assert_false(qn_is_deferred(test->world));
    assert_false(qn_alive(test->world, entity));
}

static const char *const leftovers =
    "log, q = world:log{despawns = true}, world:query('mut Health')\n"
    "q:update('.hp = 1')\n"
    "world:spawn{Health = 1}\n"
    "world:system('fail', 'Health', error)\n"
    "world:observe('remove', 'Health', function() heard = true end)";

static void closing_the_state_takes_its_callbacks_from_the_world(void **state) {
    fixture *test = *state;
    size_t blocks = 0;
    for (int round = 0; round < 3; round++) {
        assert_runs(&in, leftovers);
        // Not through qn_lua_pcall, so the loop stays open.
        assert_int_equal(luaL_dostring(in.L, "more = q:each() more()"), LUA_OK);
        host_close(&in);
        assert_false(qn_system_at(test->world, 0, &(qn_system_info){0}));
        assert_ok(qn_step(test->world, 1));
        assert_ok(qn_world_clear(test->world));
        assert_true(round < 2 || test->allocator.live_blocks == blocks);
        blocks = test->allocator.live_blocks;
        host_open(&in, test->world);
    }
}

static void a_destroyed_world_is_an_error_and_another_can_take_its_place(void **state) {
    fixture *test = *state;
    assert_runs(&in, leftovers);
    assert_int_equal(luaL_dostring(in.L, "more = q:each() old, view = more()"), LUA_OK);
    fixture_close(test);
    assert_runs(&in, "assert(heard) old = world");
    assert_script_fails(&in, "world:spawn()", "script:1: the world is closed");
    assert_script_fails(&in, "q:count()", "the world is closed");
    assert_script_fails(&in, "more()", "the world is closed");
    assert_script_fails(&in, "return view.hp", "loop has ended");
    fixture_open(test, NULL);
    assert_ok(QN_REGISTER(test->world, Health));
    assert_ok(qn_lua_attach(in.L, test->world, "world"));
    assert_runs(&in, "assert(old ~= world) log:close()");
    assert_usable(test);
}

static void two_states_may_share_a_world(void **state) {
    fixture *test = *state;
    const char *script = "world:observe('add', 'Health', function() heard = true end)";
    host other;
    host_open(&other, test->world);
    assert_runs(&in, script);
    assert_runs(&other, script);
    assert_runs(&other, "world:spawn{Health = 1} assert(heard)");
    host_close(&other);
    assert_runs(&in, "assert(heard) heard = nil world:spawn{Health = 1} assert(heard)");
}

static void values_with_hooks_are_freed_once(void **state) {
    fixture *test = *state;
    tracker lives = {0};
    qn_register(test->world, Tracked, .hooks = tracker_hooks(&lives));
    assert_runs(&in, "local e = world:spawn{Tracked = 1}\n"
                     "world:spawn_many(3, {Tracked = {1, 2, 3}})\n"
                     "assert(not pcall(world.spawn_many, world, 2, {Tracked = {1, 'x'}}))\n"
                     "world:batch(function() world:set(e, 'Tracked', 5) end)\n"
                     "assert(world:get(e, 'Tracked').number == 5)");
    assert_int_equal(lives.living, 4);
    assert_ok(qn_world_clear(test->world));
    assert_true(lives.living == 0 && lives.faults == 0);
}

static void ignore(void *value, void *context) {
    (void)value;
    (void)context;
}

static void a_value_that_cannot_be_copied_is_not_made_by_a_script(void **state) {
    fixture *test = *state;
    qn_register(test->world, Health, .hooks.free = ignore);
    assert_script_fails(&in, "world:spawn{Health = 1}", "no `copy` hook");
    assert_runs(&in, "world:spawn{Health = true}");
}

static void an_endless_loop_is_an_error_with_its_line(void **state) {
    fixture *test = *state;
    static const char *const scripts[] = {
        "\nwhile true do end",
        "\n::again:: goto again",
        "\nlocal function f() return f() end f()",
        "\nwhile true do pcall(function() while true do end end) end",
        "\nwhile true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "for e in world:query('Entity'):each() do\nwhile true do world:alive(e) end end",
        "\nwhile true do pcall(world.batch, world, function() while true do end end) end",
        "\nwhile true do world:step(1) end",
        "return pcall(spin)",
        "coroutine.resume(coroutine.create(spin))",
        "xpcall(spin, spin)",
        "xpcall(error, spin)",
        "xpcall(world.batch, spin, world, spin)",
        "error(setmetatable({}, {__tostring = spin}))",
        "local _ <close> = guard spin()",
        "local _ <close> = guard error()",
        "pcall(function() local _ <close> = guard spin() end)",
        "coroutine.wrap(function() local _ <close> = guard spin() end)()",
        "coroutine.wrap(function() local _ <close> = guard error() end)()",
        "for _ in world:query('Entity'):each() do local _ <close> = guard spin() end",
    };
    qn_spawn(test->world);
    assert_runs(&in, "function spin()\nwhile true do end end\n"
                     "guard = setmetatable({}, {__close = spin})");
    assert_ok(qn_lua_set_limits(in.L, &(qn_lua_limits){.instructions = 20000}));
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        assert_script_fails(&in, scripts[i], "script:2: the script ran past its limit of 20000");
        assert_usable(test);
    }
}

static void each_call_from_the_host_has_the_whole_limit(void **state) {
    fixture *test = *state;
    assert_ok(qn_lua_set_limits(in.L, &(qn_lua_limits){.instructions = 20000}));
    assert_runs(&in, "turns = 15000\n"
                     "world:system('work', nil, function()\n"
                     "  for _ = 1, turns do end\n"
                     "end)");
    for (int i = 0; i < 10; i++) {
        assert_ok(qn_step(test->world, 1));
    }
    assert_script_fails(&in, "world:step(1) world:step(1)", "limit");
    assert_runs(&in, "turns = 25000");
    assert_refused(test, qn_step(test->world, 1), QN_ERROR_INVALID,
                   "script:3: the script ran past");
    assert_ok(qn_lua_set_limits(in.L, NULL));
    assert_ok(qn_step(test->world, 1));
}

static void observers_still_hear_of_what_an_endless_loop_queued(void **state) {
    fixture *test = *state;
    qn_spawn(test->world, QN(Health));
    assert_ok(qn_lua_set_limits(in.L, &(qn_lua_limits){.instructions = 20000}));
    assert_script_fails(&in,
                        "world:observe('add', 'Name', function()\n"
                        "  for _ = 1, 5000 do end heard = true\n"
                        "end)\n"
                        "for e in world:query('Health'):each() do\n"
                        "  world:add(e, 'Name') while true do end\n"
                        "end",
                        "script:5:");
    assert_runs(&in, "assert(heard)");
}

static void passing_the_memory_limit_is_an_error_with_its_line(void **state) {
    fixture *test = *state;
    static const char *const scripts[] = {
        "local t = {}\nwhile true do t[#t + 1] = 0 end",
        "local t\nwhile true do t = {t} end",
        "local s = 'x'\nwhile true do s = s .. s end",
        "\nlocal s = ('x'):rep(1 << 30)",
        "local own = require('quoin').world()\nwhile true do own:spawn{Name = 'x'} end",
        "local t, quoin = {}, require 'quoin'\nwhile true do t[#t + 1] = quoin.world() end",
        "\nworld:spawn_many(1 << 24)",
        "for _ in world:query('Entity'):each() do\nlocal t while true do t = {t} end end",
    };
    assert_ok(qn_lua_set_limits(in.L, &(qn_lua_limits){.memory = MIB}));
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        assert_script_fails(&in, scripts[i], "script:2: ");
        assert_contains(in.error, "memory");
        assert_in_range(in.allocator.live_bytes, 0, MIB + 4096);
        assert_usable(test);
    }
    assert_runs(&in, "world:system('hoard', nil, function()\n"
                     "  local t while true do t = {t} end\n"
                     "end)");
    assert_refused(test, qn_step(test->world, 1), QN_ERROR_MEMORY, "script:2: not enough memory");
    assert_usable(test);
}

static void garbage_does_not_count_against_the_memory_limit(void **state) {
    (void)state;
    assert_ok(qn_lua_set_limits(in.L, &(qn_lua_limits){.memory = 2 * MIB}));
    assert_runs(&in, "local kept = ('x'):rep(600 << 10)\n"
                     "for i = 1, 300 do\n"
                     "  local own = require('quoin').world()\n"
                     "  own:spawn_many(2000, {Name = true})\n"
                     "  own:query('Name'):count()\n"
                     "end");
}

static void dropped_queries_and_updates_do_not_pile_up(void **state) {
    fixture *test = *state;
    qn_spawn(test->world, QN(Health));
    const char *script = "kept = kept or world:query('mut Health')\n"
                         "for _ in kept:each() do\n"
                         "  for i = 1, 320 do\n"
                         "    count = (count or 0) + 1\n"
                         "    world:query('>Health') kept:update('.hp = ' .. count)\n"
                         "  end\n"
                         "  collectgarbage()\n"
                         "end\n"
                         "world:stats()";
    assert_runs(&in, script);
    size_t blocks = test->allocator.live_blocks;
    assert_runs(&in, script);
    assert_int_equal(test->allocator.live_blocks, blocks);
}

static int push_live_bytes(lua_State *L) {
    const fixture *test = lua_touserdata(L, lua_upvalueindex(1));
    lua_pushinteger(L, (lua_Integer)test->allocator.live_bytes);
    return 1;
}

static void queries_that_a_loop_drops_are_freed_before_it_ends(void **state) {
    fixture *test = *state;
    assert_ok(qn_spawn_many(test->world, 5000, NULL, QN(Health)));
    lua_pushlightuserdata(in.L, test);
    lua_pushcclosure(in.L, push_live_bytes, 1);
    lua_setglobal(in.L, "live_bytes");
    assert_runs(&in, "local before, rows = live_bytes(), 0\n"
                     "local all = world:query('mut Health')\n"
                     "for _, health in all:each() do\n"
                     "  all:close()\n"
                     "  world:query('>Health'):first()\n"
                     "  health.hp, rows = rows, rows + 1\n"
                     "  assert(live_bytes() - before < 2 << 20)\n"
                     "end\n"
                     "assert(rows == 5000)");
}

static size_t peak_of_turns(const fixture *test, int turns) {
    size_t peak = 0;
    for (int turn = 0; turn < turns; turn++) {
        assert_runs(&in, "turn = turn + 1 ring[turn % 4] = make()");
        size_t live = test->allocator.live_bytes + in.allocator.live_bytes;
        peak = live > peak ? live : peak;
    }
    return peak;
}

// Lua's heap is large enough that its own growth would not start a collection.
static void the_collector_knows_what_dropped_objects_weigh(void **state) {
    fixture *test = *state;
    static const char *const modes[] = {"collectgarbage('incremental')",
                                        "collectgarbage('generational')"};
    static const char *const makers[] = {
        "function make() rows:update('.hp += 1') return world:checkpoint() end",
        "function make()\n"
        "  local sorted = world:query('Health, Ranked', {sort_by = 'Health.hp'})\n"
        "  return sorted:first() and sorted\n"
        "end",
        "function make()\n"
        "  local own = require('quoin').world() own:reserve(8000, 'Name') return own\n"
        "end",
    };
    assert_ok(QN_REGISTER(test->world, Ranked));
    assert_ok(qn_spawn_many(test->world, 9000, NULL, QN(Health)));
    assert_ok(qn_spawn_many(test->world, 1000, NULL, QN(Health), QN(Ranked)));
    assert_runs(&in, "rows, data = world:query('mut Health'), ('x'):rep(1 << 19)");
    for (size_t i = 0; i < COUNT_OF(modes) * COUNT_OF(makers); i++) {
        assert_runs(&in, modes[i % COUNT_OF(modes)]);
        assert_runs(&in, makers[i / COUNT_OF(modes)]);
        assert_runs(&in, "turn, ring = 0, {} collectgarbage() world:stats()");
        size_t early_peak = peak_of_turns(test, 240);
        assert_in_range(early_peak, 0, 8 * MIB);
        // By now new objects take the memory of those that were freed.
        assert_in_range(peak_of_turns(test, 480), 0, early_peak + early_peak / 4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        HOST_TEST(the_host_and_its_scripts_share_one_world),
        HOST_TEST(a_call_gives_results_as_lua_pcall_does),
        HOST_TEST(errors_in_callbacks_reach_the_host_and_caught_ones_do_not),
        HOST_TEST(a_loop_left_open_is_closed_before_the_host_goes_on),
        HOST_TEST(a_function_of_the_host_cannot_move_what_a_loop_shows),
        HOST_TEST(a_function_of_the_host_sees_each_write_through_a_view),
        HOST_TEST(an_endless_map_is_stopped_and_its_loop_is_closed),
        HOST_TEST(closing_the_state_takes_its_callbacks_from_the_world),
        HOST_TEST(a_destroyed_world_is_an_error_and_another_can_take_its_place),
        HOST_TEST(two_states_may_share_a_world),
        HOST_TEST(values_with_hooks_are_freed_once),
        HOST_TEST(a_value_that_cannot_be_copied_is_not_made_by_a_script),
        HOST_TEST(an_endless_loop_is_an_error_with_its_line),
        HOST_TEST(each_call_from_the_host_has_the_whole_limit),
        HOST_TEST(observers_still_hear_of_what_an_endless_loop_queued),
        HOST_TEST(passing_the_memory_limit_is_an_error_with_its_line),
        HOST_TEST(garbage_does_not_count_against_the_memory_limit),
        HOST_TEST(the_collector_knows_what_dropped_objects_weigh),
        HOST_TEST(dropped_queries_and_updates_do_not_pile_up),
        HOST_TEST(queries_that_a_loop_drops_are_freed_before_it_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
