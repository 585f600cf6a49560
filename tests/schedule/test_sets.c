// Sets, timers and states. test_model.c mixes them at random.
#include "support/fixture.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

QN_TAG(Paused);
QN_COMPONENT(Heat, (int32_t, degrees));
QN_ENUM(Weather, dry, wet);
QN_COMPONENT(Sky, (Weather, now));

static char trace[1024];

static void note(const char *word) {
    size_t length = strlen(trace);
    (void)snprintf(trace + length, sizeof trace - length, "%s%s", length > 0 ? " " : "", word);
}

static void say(qn_iter *it, void *word) {
    (void)it;
    note(word);
}

static void say_dt(qn_iter *it, void *word) {
    char text[64];
    (void)snprintf(text, sizeof text, "%s:%g", (const char *)word, it->dt);
    note(text);
}

static void count_run(qn_iter *it, void *runs) {
    (void)it;
    ++*(long *)runs;
}

static qn_status add(qn_world *world, qn_system_desc desc) {
    desc.run = desc.run != NULL ? desc.run : say;
    desc.context = desc.context != NULL ? desc.context : (void *)desc.name;
    return qn_system_add(world, &desc);
}

#define SYSTEM(world, ...) add(world, (qn_system_desc){.name = __VA_ARGS__})
#define SET(world, ...) qn_system_set_add(world, &(qn_system_set_desc){.name = __VA_ARGS__})
#define assert_runs(call, expected) \
    (trace[0] = '\0', assert_ok(call), assert_string_equal(trace, expected))

static qn_system_info info_of(const qn_world *world, const char *name) {
    qn_system_info info;
    for (size_t i = 0; qn_system_at(world, i, &info); i++) {
        if (strcmp(info.name, name) == 0) {
            return info;
        }
    }
    for (size_t i = 0; qn_system_set_at(world, i, &info); i++) {
        if (strcmp(info.name, name) == 0) {
            return info;
        }
    }
    fail_test("there is no '%s'", name);
    return info;
}

static void members_run_together_where_their_set_stands(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(SET(world, "late", .after = "early"));
    assert_ok(SYSTEM(world, "between"));
    assert_ok(SET(world, "early"));
    assert_ok(SET(world, "inner", .set = "late"));
    assert_ok(SYSTEM(world, "c", .set = "late", .before = "b"));
    assert_ok(SYSTEM(world, "b", .set = "inner"));
    assert_ok(SYSTEM(world, "a", .set = "early"));
    assert_runs(qn_step(world, 1), "a c b between");
    assert_ok(qn_system_enable(world, "late", false));
    assert_runs(qn_step(world, 1), "a between");
    assert_int_equal(info_of(world, "b").skipped, QN_SKIP_SET);
    assert_ok(qn_system_remove(world, "late"));
    assert_runs(qn_step(world, 1), "between a");
    assert_int_equal(info_of(world, "b").skipped, QN_SKIP_NO_SET);
    assert_ok(SET(world, "late"));
    assert_runs(qn_step(world, 1), "between a c b");
    assert_int_equal(qn_world_get_stats(world).entities, 0);
    assert_null(qn_component_get_info(world, qn_component_id("QuoinClock", 10)));
}

static void bad_sets_are_refused_by_name(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(SET(world, "a"));
    assert_ok(SET(world, "b", .set = "a"));
    assert_ok(SET(world, "c", .after = "a"));
    assert_ok(SYSTEM(world, "x", .set = "b"));
    assert_refused(test, SET(world, "a", .set = "b"), QN_ERROR_CYCLE, "'a' in 'b' in 'a'");
    assert_refused(test, SET(world, "a", .after = "c"), QN_ERROR_CYCLE,
                   "'a' before 'c' before 'a'");
    assert_refused(test, SYSTEM(world, "y", .set = "c", .before = "x"), QN_ERROR_CYCLE,
                   "'a' before 'c' before 'a' (a set stands for all its members");
    assert_refused(test, SYSTEM(world, "y", .set = "b", .after = "a"), QN_ERROR_CYCLE,
                   "'a' cannot come before 'y'");
    assert_refused(test, SYSTEM(world, "y", .set = "x"), QN_ERROR_NOT_FOUND,
                   "in `set` of the system 'y': unknown set 'x'");
    assert_refused(test, SYSTEM(world, "a"), QN_ERROR_CONFLICT, "a set has that name");
    assert_refused(test, SYSTEM(world, "y", .set = "a", .schedule = "draw"), QN_ERROR_CONFLICT,
                   "names the schedule 'draw'");
    assert_refused(test, SET(world, "a", .schedule = "draw"), QN_ERROR_CONFLICT, "its member 'b'");
    assert_refused(test, SET(world, "d", .fixed = -1), QN_ERROR_INVALID, "positive");
    assert_refused(test, SYSTEM(world, "d", .every = NAN), QN_ERROR_INVALID, "positive");
    assert_refused(test, SET(world, "d", .fixed = 1, .every = 1), QN_ERROR_INVALID, "both");
    assert_refused(test, SET(world, "d", .when = "Nothing"), QN_ERROR_NOT_FOUND, "in the set 'd'");
    assert_refused(test, qn_system_set_add(world, NULL), QN_ERROR_INVALID, "a set needs a name");
    assert_refused(test, qn_system_set_run(world, "x", 1), QN_ERROR_NOT_FOUND, "unknown set 'x'");
    assert_true(qn_system_set_fraction(world, "a") == 0);
    assert_reported(test, QN_ERROR_INVALID, "neither `fixed` nor `every`");
    assert_runs(qn_step(world, 1), "x");

    char names[2][8] = {"a"};
    for (int depth = 2; depth <= QN_MAX_SET_DEPTH + 1; depth++) {
        char *inner = names[(depth + 1) % 2];
        (void)snprintf(inner, sizeof names[0], "s%d", depth);
        assert_status(SET(world, inner, .set = names[depth % 2]),
                      depth <= QN_MAX_SET_DEPTH ? QN_OK : QN_ERROR_LIMIT);
    }
    assert_reported(test, QN_ERROR_LIMIT, "32 sets deep");
}

static void a_fixed_set_catches_up_as_far_as_its_cap(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(QN_REGISTER(world, Paused));
    assert_ok(SET(world, "physics", .fixed = 0.25, .max_passes = 3, .when = "!Paused"));
    assert_ok(SYSTEM(world, "solve", .set = "physics", .run = say_dt, .exclusive = true));
    assert_ok(SYSTEM(world, "draw", .run = say_dt));
    assert_runs(qn_step(world, 0.125), "draw:0.125");
    assert_true(qn_system_set_fraction(world, "physics") == 0.5);
    assert_int_equal(info_of(world, "physics").skipped, QN_SKIP_TIMER);
    assert_runs(qn_step(world, 0.5), "solve:0.25 solve:0.25 draw:0.5");
    assert_runs(qn_step(world, 2), "solve:0.25 solve:0.25 solve:0.25 draw:2");
    assert_int_equal(info_of(world, "physics").dropped_passes, 5);
    assert_int_equal(info_of(world, "physics").runs, 5);

    assert_ok(qn_set_resource(world, Paused));
    assert_runs(qn_step(world, 10), "draw:10");
    assert_int_equal(info_of(world, "physics").skipped, QN_SKIP_WHEN);
    assert_ok(qn_remove_resource(world, Paused));
    assert_runs(qn_step(world, -1), "draw:-1");
    assert_runs(qn_step(world, INFINITY), "draw:inf");
    assert_true(qn_system_set_fraction(world, "physics") == 0.5);
    qn_clock clock = qn_clock_read(world);
    assert_true(clock.steps == 6 && clock.passes == 11 && clock.seconds == 11.625);
}

static void timers_do_not_drift(void **state) {
    (void)state;
    static const struct {
        double dt;
        double period;
        long steps;
        long runs;
    } cases[] = {{0.1, 1, 10, 1},
                 {0.01F, 0.01, 20000, 20000},
                 {1.0F / 60, 1.0 / 60, 20000, 20000},
                 {0.7F, 0.1, 1000, 7000},
                 {1.0 / 144, 1.0 / 60, 14400, 6000},
                 {1.0 / 60, 0.001, 600, 10000},
                 {1e-9, 1e-5, 19999, 1},
                 {1e-9, 1e-5, 20000, 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fixture test;
        fixture_open(&test, NULL);
        long runs = 0;
        assert_ok(SET(test.world, "fixed", .fixed = cases[i].period));
        assert_ok(SYSTEM(test.world, "count", .set = "fixed", .run = count_run, .context = &runs));
        for (long step = 0; step < cases[i].steps; step++) {
            assert_ok(qn_step(test.world, cases[i].dt));
        }
        assert_int_equal(runs, cases[i].runs);
        // Once its buffers have grown, a step allocates nothing.
        allocator_fail(&test.allocator, 1, FAIL_FROM_THEN_ON);
        assert_ok(qn_step(test.world, cases[i].dt));
        allocator_recover(&test.allocator);
        fixture_close(&test);
    }
}

static void a_timer_stands_for_the_time_that_passed(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(SYSTEM(world, "save", .every = 1, .run = say_dt));
    assert_runs(qn_step(world, 0.75), "");
    assert_ok(SYSTEM(world, "save", .every = 1, .run = say_dt, .exclusive = true));
    assert_runs(qn_step(world, 0.5), "save:1");
    assert_runs(qn_step(world, 3), "save:3");
    assert_true(qn_system_set_fraction(world, "save") == 0.25);
    assert_ok(qn_system_remove(world, "save"));
    assert_runs(qn_step(world, 0), "");
    assert_ok(SYSTEM(world, "save", .every = 1));
    assert_runs(qn_step(world, 0.75), "");
}

static void replay(qn_iter *it, void *world) {
    (void)it;
    assert_ok(qn_system_set_run(world, "physics", 0));
    assert_ok(qn_system_set_run(world, "physics", 2));
    assert_status(qn_system_set_run(world, "network", 1), QN_ERROR_STATE);
}

static void a_set_runs_on_its_own_within_a_step(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(SET(world, "network"));
    assert_ok(SYSTEM(world, "replay", .set = "network", .run = replay, .context = world,
                     .exclusive = true));
    assert_ok(SET(world, "physics", .fixed = 1));
    assert_ok(SYSTEM(world, "solve", .set = "physics", .run = say_dt));
    assert_ok(SYSTEM(world, "draw"));
    assert_runs(qn_system_set_run(world, "physics", 0), "solve:1");
    assert_runs(qn_step(world, 1.5), "solve:1 solve:2 solve:1 draw");
    assert_reported(test, QN_ERROR_STATE, "'network' cannot run within itself");
    assert_true(qn_system_set_fraction(world, "physics") == 0.5);
}

static void count_heat(qn_iter *it, void *context) {
    (void)context;
    char text[32];
    (void)snprintf(text, sizeof text, "left:%zu", qn_query_count(qn_system_query(it, 0)));
    note(text);
}

static void states_are_entered_and_left_as_a_step_begins(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(QN_REGISTER(world, Heat));
    assert_ok(qn_state_add(world, "Mode", "menu play over"));
    assert_ok(SYSTEM(world, "title", .on_enter = "Mode.menu"));
    assert_ok(SYSTEM(world, "leave", .on_exit = "Mode.menu", .query = "Heat", .run = count_heat));
    assert_ok(SET(world, "begin", .on_enter = "Mode.play"));
    assert_ok(SYSTEM(world, "count", .set = "begin", .query = "Heat", .run = count_heat));
    assert_ok(SYSTEM(world, "move", .during = "Mode.play Mode.over"));
    assert_ok(SYSTEM(world, "query", .when = "Mode.value == play"));
    qn_entity button = qn_spawn(world, QN(Heat));
    qn_entity hidden = qn_spawn(world, QN(Disabled));
    qn_entity hero = qn_spawn(world, QN(Heat));
    assert_ok(qn_state_tie(world, button, "Mode", "menu"));
    assert_ok(qn_state_tie(world, hidden, "Mode", "menu"));
    assert_ok(qn_state_tie(world, hero, "Mode", "play"));
    assert_runs(qn_step(world, 1), "title");
    assert_runs(qn_step(world, 1), "");
    assert_int_equal(info_of(world, "move").skipped, QN_SKIP_STATE);

    assert_ok(qn_state_set(world, "Mode", "play"));
    qn_state_info info;
    assert_true(qn_state_at(world, 0, &info) && !qn_state_at(world, 1, &(qn_state_info){0}));
    assert_true(info.value_count == 3 && strcmp(info.value, "play") == 0);
    assert_string_equal(info.entered, "menu");
    assert_runs(qn_step(world, 1), "left:2 left:1 move query");
    assert_true(qn_alive(world, hero) && !qn_alive(world, hidden));

    // Its value outlasts a change of the numbers.
    assert_ok(qn_state_add(world, "Mode", "intro menu over play"));
    assert_runs(qn_step(world, 1), "move query");
    assert_ok(qn_state_set(world, "Mode", "over"));
    assert_runs(qn_step(world, 1), "move");
    assert_false(qn_alive(world, hero));
    assert_ok(qn_world_clear(world));
    assert_null(qn_state_get(world, "Mode"));
    assert_runs(qn_step(world, 1), "");
    assert_string_equal(qn_state_get(world, "Mode"), "intro");
}

static void make_dry(qn_iter *it, void *context) {
    (void)context;
    qn_set_resource(it->world, Sky, {Weather_dry});
}

static void make_wet(qn_iter *it, void *context) {
    (void)context;
    qn_state_set(it->world, "Sky", "wet");
}

static void start_afresh(qn_iter *it, void *world) {
    (void)it;
    note("afresh");
    assert_ok(qn_world_clear(world));
    assert_ok(qn_state_set(world, "Sky", "wet"));
}

static void a_transition_may_change_the_state_or_clear_the_world(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(QN_REGISTER(world, Sky));
    assert_ok(qn_state_add(world, "Sky", NULL));
    assert_ok(SYSTEM(world, "rain", .on_enter = "Sky.dry", .run = make_wet));
    assert_ok(SYSTEM(world, "load", .on_enter = "Sky.wet", .run = start_afresh, .context = world,
                     .exclusive = true));
    assert_ok(SYSTEM(world, "drip", .during = "Sky.wet"));
    assert_runs(qn_step(world, 1), "afresh drip");
    assert_runs(qn_step(world, 1), "drip");
    assert_ok(SYSTEM(world, "load", .on_enter = "Sky.wet", .run = make_dry));
    assert_ok(qn_state_set(world, "Sky", "dry"));
    assert_refused(test, qn_step(world, 1), QN_ERROR_CYCLE, "change the state Sky again and again");
}

static void bad_states_are_refused_by_name(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(QN_REGISTER(world, Sky, Heat));
    assert_ok(qn_state_add(world, "Mode", "menu play"));
    assert_refused(test, SYSTEM(world, "a", .during = "Mod.play"), QN_ERROR_NOT_FOUND,
                   "in `during` of the system 'a': unknown state 'Mod'; did you mean 'Mode'");
    assert_refused(test, SET(world, "a", .on_exit = "Mode.pay"), QN_ERROR_NOT_FOUND,
                   "of the set 'a': Mode has no value 'pay'; it has: menu, play");
    assert_refused(test, SYSTEM(world, "a", .on_enter = "play"), QN_ERROR_INVALID, "'Mode.play'");
    assert_refused(test, SYSTEM(world, "a", .during = ""), QN_ERROR_INVALID, "'Mode.play'");
    assert_refused(test, SYSTEM(world, "a", .on_enter = "Mode.play", .every = 1), QN_ERROR_INVALID,
                   "runs when a state changes");
    assert_refused(test, qn_state_set(world, "Mode", "won"), QN_ERROR_NOT_FOUND, "no value 'won'");
    assert_refused(test, qn_state_set(world, "Heat", "hot"), QN_ERROR_NOT_FOUND, "unknown state");
    assert_refused(test, qn_state_add(world, "Heat", NULL), QN_ERROR_CONFLICT,
                   "one field, an enum");
    assert_refused(test, qn_state_add(world, "Sky", "dry"), QN_ERROR_CONFLICT, "declared in C");
    assert_refused(test, qn_state_add(world, "Turn", " "), QN_ERROR_INVALID, "at least one");
    assert_int_not_equal(qn_state_add(world, "Turn", "me me"), QN_OK);
    assert_reported(test, qn_last_error(world)->status, "me");
    assert_refused(test, qn_schedule_run(world, QN_TRANSITIONS, 1), QN_ERROR_INVALID, "only when");
    assert_false(qn_state_at(world, 1, &(qn_state_info){0}));
}

static void the_explanation_shows_sets(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(QN_REGISTER(world, Heat));
    assert_ok(qn_state_add(world, "Mode", "menu play"));
    assert_ok(SYSTEM(world, "warm", .query = "mut Heat"));
    assert_ok(SET(world, "game", .when = "Heat.degrees > 1", .during = "Mode.play"));
    assert_ok(SYSTEM(world, "save", .set = "game", .every = 30));
    assert_ok(SET(world, "physics", .set = "game", .fixed = 0.02));
    assert_ok(SYSTEM(world, "solve", .set = "physics"));
    assert_ok(SYSTEM(world, "draw"));
    char text[1024];
    qn_schedule_explain(world, NULL, text, sizeof text);
    assert_same_text(text, "warm (wave 1)\n"
                           "  query: mut Heat\n"
                           "game (wave 2, set)\n"
                           "  when: Entity, Heat.degrees > 1\n"
                           "  during: Mode.play\n"
                           "  after warm: they conflict over Heat\n"
                           "  save (wave 2)\n"
                           "    every: 30 s\n"
                           "  physics (wave 2, set)\n"
                           "    fixed: 0.02 s\n"
                           "-- sync point: queued changes are applied\n"
                           "    solve (wave 1)\n"
                           "-- sync point: queued changes are applied\n"
                           "draw (wave 1)\n"
                           "-- sync point: queued changes are applied\n");
}

static qn_status define_game(qn_world *world, void *fails) {
    assert_ok(SET(world, "physics", .fixed = fails != NULL ? 0.5 : 1));
    assert_ok(SYSTEM(world, "begin", .on_enter = "Mode.menu"));
    return fails != NULL ? QN_ERROR_IO : QN_OK;
}

static void a_module_keeps_its_timers_and_states_when_it_is_replaced(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    qn_module_desc game = {.name = "game", .define = define_game};
    assert_ok(qn_state_add(world, "Mode", "menu"));
    assert_ok(qn_module_define(world, &game));
    assert_ok(SYSTEM(world, "guest", .set = "physics"));
    assert_runs(qn_step(world, 0.5), "begin");
    assert_ok(qn_module_define(world, &game));
    assert_runs(qn_step(world, 0.5), "guest");
    game.context = &game;
    assert_status(qn_module_define(world, &game), QN_ERROR_IO);
    assert_runs(qn_step(world, 1), "guest");
    assert_string_equal(info_of(world, "physics").module, "game");
    assert_ok(qn_module_enable(world, "game", false));
    assert_runs(qn_step(world, 1), "");
    assert_int_equal(info_of(world, "physics").skipped, QN_SKIP_MODULE);
    assert_ok(qn_module_remove(world, "game"));
    assert_runs(qn_step(world, 1), "");
}

enum {
    STAGES = 9
};

static qn_status play_stage(qn_world *world, int stage, qn_entity button, long *runs) {
    switch (stage) {
    case 0:
        return qn_state_add(world, "Mode", "menu play");
    case 1:
        return SET(world, "game", .during = "Mode.play");
    case 2:
        return SET(world, "physics", .set = "game", .fixed = 1, .before = "count");
    case 3:
        return SYSTEM(world, "count", .every = 1, .run = count_run, .context = &runs[0]);
    case 4:
        return SYSTEM(world, "begin", .on_enter = "Mode.play", .run = count_run,
                      .context = &runs[1]);
    case 5:
        return qn_state_tie(world, button, "Mode", "menu");
    case 7:
        return qn_state_set(world, "Mode", "play");
    default:
        return qn_step(world, 0);
    }
}

// What fails is done again, and must then have the same effect as if it had never failed.
static void any_allocation_may_fail(void **state) {
    (void)state;
    size_t nth = 0;
    for (bool reached = true; reached;) {
        fixture test;
        fixture_open(&test, NULL);
        long runs[2] = {0};
        qn_entity button = qn_spawn(test.world);
        allocator_fail(&test.allocator, ++nth, FAIL_ONCE);
        for (int stage = 0; stage < STAGES; stage++) {
            qn_status status = play_stage(test.world, stage, button, runs);
            if (status != QN_OK) {
                assert_refused(&test, status, QN_ERROR_MEMORY, "memory");
                assert_ok(play_stage(test.world, stage, button, runs));
            }
        }
        allocator_recover(&test.allocator);
        reached = test.allocator.refusals > 0;
        assert_ok(qn_step(test.world, 1));
        assert_int_equal(runs[0], 1);
        assert_int_equal(runs[1], 1);
        assert_false(qn_alive(test.world, button));
        assert_int_equal(info_of(test.world, "physics").runs, 1);
        fixture_close(&test);
    }
    assert_true(nth > 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(members_run_together_where_their_set_stands),
        WORLD_TEST(bad_sets_are_refused_by_name),
        WORLD_TEST(a_fixed_set_catches_up_as_far_as_its_cap),
        cmocka_unit_test(timers_do_not_drift),
        WORLD_TEST(a_timer_stands_for_the_time_that_passed),
        WORLD_TEST(a_set_runs_on_its_own_within_a_step),
        WORLD_TEST(states_are_entered_and_left_as_a_step_begins),
        WORLD_TEST(a_transition_may_change_the_state_or_clear_the_world),
        WORLD_TEST(bad_states_are_refused_by_name),
        WORLD_TEST(the_explanation_shows_sets),
        WORLD_TEST(a_module_keeps_its_timers_and_states_when_it_is_replaced),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
