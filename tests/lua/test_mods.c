// Mods as a C host sees them. The scripts cases_mod*.lua have the rest.
#include "host.h"
#include "lua/mod/pattern.h"

#include <quoin/mod.h>

#include <stdio.h>
#include <string.h>

QN_COMPONENT(Vigour, (int32_t, points));
QN_COMPONENT(Texture, (int32_t, handle));

typedef struct witness {
    int failures;
    int releases;
    char text[QN_MAX_ERROR_TEXT];
} witness;

static void hear_failure(const char *name, const char *message, void *context) {
    witness *heard = context;
    heard->failures++;
    (void)snprintf(heard->text, sizeof heard->text, "%s: %s", name, message);
}

static void hear_print(const char *name, const char *line, void *context) {
    witness *heard = context;
    (void)snprintf(heard->text, sizeof heard->text, "%s says %s", name, line);
}

static void hear_release(void *context) {
    ((witness *)context)->releases++;
}

static qn_status load(qn_world *world, const char *source, witness *heard) {
    return qn_mod_load(world, &(qn_mod_desc){.name = "guest",
                                             .source = source,
                                             .writes = (const char *[]){"Vigour", "ChildOf", NULL},
                                             .on_failure = hear_failure,
                                             .on_print = hear_print,
                                             .context = heard,
                                             .release = hear_release});
}

static void a_host_needs_no_lua_state(void **state) {
    (void)state;
    fixture test;
    witness heard = {0};
    fixture_open(&test, NULL);
    QN_REGISTER(test.world, Vigour);
    qn_entity hero = qn_spawn(test.world, QN(Vigour, {1}));
    assert_ok(load(test.world,
                   "print('hello', 1)\n"
                   "world:system('heal', 'mut Vigour', function(q) q:update('.points += 1') end)",
                   &heard));
    assert_string_equal(heard.text, "guest says hello\t1");
    assert_ok(qn_step(test.world, 1));
    assert_int_equal(qn_get(test.world, hero, Vigour)->points, 2);

    assert_refused(&test, load(test.world, "\nworld:step(1)", &heard), QN_ERROR_INVALID,
                   "cannot load the mod 'guest': guest:2: the mod 'guest' may not call 'step'");
    assert_int_equal(heard.releases, 0);
    assert_ok(qn_module_remove(test.world, "guest"));
    assert_int_equal(heard.releases, 1);
    assert_ok(load(test.world, "kept = world:query('Vigour')", &heard));
    fixture_close(&test);
    assert_int_equal(heard.releases, 2);
    assert_int_equal(heard.failures, 0);
}

// The fixture fails the test if its error handler hears of anything.
static void a_failure_reaches_no_call_of_the_hosts(void **state) {
    (void)state;
    static const char *const sources[] = {
        "world:system('s', nil, function() error('oops') end)",
        "world:observe('set', 'Vigour', function() while true do string.rep('a', 1 << 30) end end)",
        "world:observe('set', 'Vigour', function(e) world:link(e, 'ChildOf', e) end)",
        "world:observe('set', 'Vigour', function(e) world:set(e, 'Vigour', 2) end)",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        fixture test;
        witness heard = {0};
        fixture_open(&test, &(qn_world_desc){.max_reactions = 50});
        QN_REGISTER(test.world, Vigour);
        qn_entity hero = qn_spawn(test.world);
        assert_ok(load(test.world, sources[i], &heard));
        assert_ok(qn_set(test.world, hero, Vigour, {1}));
        assert_ok(qn_step(test.world, 1));
        assert_ok(qn_last_error(test.world)->status);
        qn_module_info info;
        assert_true(qn_module_find(test.world, "guest", &info) && !info.enabled);
        assert_contains(heard.text, info.failure);
        assert_int_equal(heard.failures, 1);
        fixture_close(&test);
    }
}

static void free_texture(void *value, void *context) {
    (void)value;
    (void)context;
}

static void a_mod_cannot_make_values_for_the_hosts_hooks(void **state) {
    (void)state;
    fixture test;
    witness heard = {0};
    fixture_open(&test, NULL);
    qn_register(test.world, Texture, .hooks.free = free_texture);
    assert_refused(&test, load(test.world, "world:component('Skin', 'image: Texture')", &heard),
                   QN_ERROR_INVALID, "hooks");
    fixture_close(&test);
}

static void scripts_leave_the_hosts_mods_alone_and_take_their_own_along(void **state) {
    (void)state;
    fixture test;
    host in;
    witness heard = {0};
    fixture_open(&test, NULL);
    host_open(&in, test.world);
    assert_ok(load(test.world, "", &heard));
    assert_script_fails(&in, "world:mod('guest', '')", "it is the host's");
    assert_script_fails(&in, "world:module('guest', print)", "it is the host's");
    assert_script_fails(&in, "world:remove_module('guest')", "it is the host's");
    assert_runs(&in, "world:module('outer', function()\n"
                     "  world:mod('inner', 'world:system(\"s\", nil, print)')\n"
                     "end)");
    assert_ok(qn_lua_set_limits(in.L, &(qn_lua_limits){.instructions = 100000}));
    assert_script_fails(&in, "world:mod('m', '', {instructions = 100001})", "higher limit");
    assert_false(qn_lua_has_stopped(in.L, test.world));
    assert_runs(&in, "world:stop()");
    assert_true(qn_lua_has_stopped(in.L, test.world));
    host_close(&in);
    qn_module_info module;
    qn_system_info system;
    assert_true(qn_module_at(test.world, 0, &module) && !qn_module_at(test.world, 1, &module));
    assert_false(qn_system_at(test.world, 0, &system));
    fixture_close(&test);
}

static void ignore_error(const qn_error *error, void *context) {
    (void)error;
    (void)context;
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    static const char source[] =
        "world:component('Own', 'text: string')\n"
        "world:observe('add', 'Own', function(e) world:link(world:spawn(), 'ChildOf', e) end)\n"
        "world:system('s', 'Own', function(q) q:despawn() world:clone(world:spawn{Own = 'a'}) end)";
    bool any_failed = true;
    for (size_t nth = 2; any_failed; nth++) {
        counting_allocator allocator = {0};
        witness heard = {0};
        qn_world *world = qn_world_create(&(qn_world_desc){.allocator = allocator_hooks(&allocator),
                                                           .on_error = {ignore_error, NULL}});
        allocator_fail(&allocator, nth / 2, nth % 2 == 0 ? FAIL_ONCE : FAIL_FROM_THEN_ON);
        bool is_loaded = load(world, source, &heard) == QN_OK;
        qn_module_info info;
        assert_int_equal(qn_module_find(world, "guest", &info), is_loaded);
        qn_step(world, 1);
        qn_step(world, 1);
        any_failed = allocator.refusals > 0;
        assert_true(any_failed || (is_loaded && heard.failures == 0));
        qn_world_destroy(world);
        assert_int_equal(heard.releases, is_loaded);
        assert_int_equal(allocator.live_blocks, 0);
    }
}

static void spend_nothing(lua_State *L, uint64_t steps) {
    (void)L;
    (void)steps;
}

// Takes a subject and a pattern, and gives where a match at the start ends.
static int rehearse(lua_State *L) {
    qn_pattern_search search = {.L = L, .spend = spend_nothing};
    search.subject = lua_tolstring(L, 1, &search.subject_length);
    search.pattern = lua_tolstring(L, 2, &search.pattern_length);
    size_t end = qn_pattern_rehearse(&search, (size_t)lua_tointeger(L, 3) - 1);
    if (end == QN_NO_MATCH) {
        return 0;
    }
    lua_pushinteger(L, (lua_Integer)end);
    return 1;
}

// Were it to stop sooner than Lua does, the rest of Lua's search would not be paid for.
static void a_rehearsal_ends_where_luas_match_does(void **state) {
    (void)state;
    host in;
    host_open(&in, NULL);
    lua_register(in.L, "rehearse", rehearse);
    assert_runs(
        &in,
        "math.randomseed(1)\n"
        "local pieces = {'a', 'b', 'a', 'b', '.', '.', '*', '+', '-', '?', '(', ')', '(.)', '()',\n"
        "  '[', ']', '^', '$', '%', '%1', '%2', '%0', '%b()', '%baa', '%b', '%f[a]', '%f[^%z]',\n"
        "  '[a-c]', '[^a]', '[]a]', '[a-]', '[%]]', '[%a-z]', '\\0', '%.', '%\\0'}\n"
        "for letter in ('acdglpsuwxzAZSq'):gmatch('.') do table.insert(pieces, '%' .. letter) end\n"
        "local letters = {'a', 'a', 'a', 'b', 'b', 'c', 'Z', 'z', '(', ')', ']', '-', ' ', '1', "
        "'\\0'}\n"
        "local function draw(list, most)\n"
        "  local text = ''\n"
        "  for _ = 1, math.random(0, most) do text = text .. list[math.random(#list)] end\n"
        "  return text\n"
        "end\n"
        "local matches = 0\n"
        "for _ = 1, 60000 do\n"
        "  local subject, pattern = draw(letters, 6), draw(pieces, 4)\n"
        "  local start = math.random(#subject + 1)\n"
        "  local ok, message, last = pcall(string.find, subject, '^' .. pattern, start)\n"
        "  local rehearsed, ending = pcall(rehearse, subject, pattern, start)\n"
        "  if ok or message ~= 'unfinished capture' then\n"
        "    assert(ok == rehearsed and (not ok or last == ending),\n"
        "      ('%q in %q'):format(pattern, subject))\n"
        "  end\n"
        "  if ok and last and last >= start then matches = matches + 1 end\n"
        "end\n"
        "assert(matches > 1000)");
    host_close(&in);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_needs_no_lua_state),
        cmocka_unit_test(a_failure_reaches_no_call_of_the_hosts),
        cmocka_unit_test(a_mod_cannot_make_values_for_the_hosts_hooks),
        cmocka_unit_test(scripts_leave_the_hosts_mods_alone_and_take_their_own_along),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(a_rehearsal_ends_where_luas_match_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
