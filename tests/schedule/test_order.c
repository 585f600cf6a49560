// The order of systems, their schedules, and adding and removing them.
#include "support/fixture.h"

#include <stdio.h>
#include <string.h>

QN_COMPONENT(Heat, (int32_t, level));
QN_TAG(Lit);

static char trace[64];

static void trace_word(void *word) {
    strncat(trace, word, sizeof trace - strlen(trace) - 1);
}

static void speak(qn_iter *it, void *word) {
    (void)it;
    trace_word(word);
}

static void release_speaker(void *word) {
    trace_word("~");
    trace_word(word);
}

// Unless told otherwise, a system puts its name into the trace.
static qn_status add(fixture *test, qn_system_desc desc) {
    desc.run = desc.run != NULL ? desc.run : speak;
    desc.context = desc.context != NULL ? desc.context : (void *)desc.name;
    return qn_system_add(test->world, &desc);
}
#define ADD(test, ...) add(test, (qn_system_desc){.name = __VA_ARGS__})

static const char *step(fixture *test) {
    trace[0] = '\0';
    assert_ok(qn_step(test->world, 1));
    return trace;
}

static void systems_run_as_added_but_for_before_and_after(void **state) {
    fixture *test = *state;
    assert_ok(ADD(test, "a", .after = "c"));
    assert_ok(ADD(test, "b"));
    assert_ok(ADD(test, "c"));
    assert_string_equal(step(test), "cab");
    assert_ok(ADD(test, "d", .before = "b a", .after = "c"));
    assert_ok(ADD(test, "e"));
    assert_string_equal(step(test), "cdabe");
}

static void a_cycle_is_refused_with_all_its_names_and_changes_nothing(void **state) {
    fixture *test = *state;
    assert_ok(ADD(test, "a"));
    assert_ok(ADD(test, "b", .after = "a"));
    assert_ok(ADD(test, "c", .after = "b"));
    assert_refused(test, ADD(test, "d", .after = "c", .before = "a"), QN_ERROR_CYCLE,
                   "'a' before 'b' before 'c' before 'd' before 'a'");
    assert_refused(test, ADD(test, "a", .after = "b", .release = release_speaker), QN_ERROR_CYCLE,
                   "'a' before 'b' before 'a'");
    assert_refused(test, ADD(test, "e", .after = "e"), QN_ERROR_CYCLE, "'e' before 'e'");
    assert_null(strchr(trace, '~'));
    assert_string_equal(step(test), "abc");
}

static void a_misspelt_name_is_reported_once_and_a_removed_one_never(void **state) {
    fixture *test = *state;
    assert_ok(ADD(test, "input"));
    assert_ok(ADD(test, "+", .after = "input"));
    assert_ok(ADD(test, "-", .after = "inpt"));
    trace[0] = '\0';
    assert_refused(test, qn_step(test->world, 1), QN_ERROR_NOT_FOUND, "`after` of the system '-'");
    assert_contains(test->error.message, "input");
    assert_string_equal(trace, "input+-");
    assert_ok(qn_system_remove(test->world, "input"));
    assert_string_equal(step(test), "+-");
}

static void a_system_is_replaced_disabled_and_removed_by_name(void **state) {
    fixture *test = *state;
    assert_ok(ADD(test, "a", .release = release_speaker));
    assert_ok(ADD(test, "b", .release = release_speaker));
    assert_string_equal(step(test), "ab");
    assert_ok(ADD(test, "a", .context = "A"));
    assert_string_equal(trace, "ab~a");
    assert_string_equal(step(test), "Ab");
    assert_ok(qn_system_enable(test->world, "a", false));
    assert_string_equal(step(test), "b");
    assert_ok(qn_system_enable(test->world, "a", true));
    assert_ok(qn_system_remove(test->world, "b"));
    assert_string_equal(trace, "b~b");
    assert_string_equal(step(test), "A");
    assert_refused(test, qn_system_remove(test->world, "b"), QN_ERROR_NOT_FOUND, "'b'");
}

static void reshuffle(qn_iter *it, void *context) {
    assert_ok(qn_system_remove(it->world, "boss"));
    assert_ok(qn_system_remove(it->world, "old"));
    assert_ok(ADD(context, "new"));
}

static void an_exclusive_system_changes_the_systems_under_way(void **state) {
    fixture *test = *state;
    assert_ok(ADD(test, "boss", .run = reshuffle, .context = test, .exclusive = true));
    assert_ok(ADD(test, "old", .release = release_speaker));
    assert_ok(ADD(test, "-"));
    assert_string_equal(step(test), "-~old");
    assert_string_equal(step(test), "-new");
}

static void add_up_time(qn_iter *it, void *seconds) {
    *(float *)seconds += it->dt;
}

static void run_physics_twice(qn_iter *it, void *context) {
    fixture *test = context;
    assert_ok(qn_schedule_run(test->world, "physics", it->dt / 4));
    assert_ok(qn_schedule_run(test->world, "physics", it->dt / 4));
    assert_refused(test, qn_step(test->world, 1), QN_ERROR_STATE, "within itself");
}

static void a_named_schedule_runs_at_its_own_rate(void **state) {
    fixture *test = *state;
    float seconds[2] = {0};
    assert_ok(ADD(test, "fall", .schedule = "physics", .run = add_up_time, .context = &seconds[0]));
    assert_ok(ADD(test, "pace", .run = run_physics_twice, .context = test, .exclusive = true));
    assert_ok(ADD(test, "draw", .run = add_up_time, .context = &seconds[1]));
    assert_ok(qn_schedule_run(test->world, "physics", 8));
    assert_ok(qn_step(test->world, 1));
    assert_exactly(seconds[0], 8.5);
    assert_exactly(seconds[1], 1);
    assert_refused(test, qn_schedule_run(test->world, "fysics", 1), QN_ERROR_NOT_FOUND, "physics");
}

static void kindle(qn_iter *it, void *context) {
    (void)context;
    qn_spawn(it->world, QN(Lit));
}

static void count_flames(qn_iter *it, void *context) {
    (void)context;
    trace_word((char[]){(char)('0' + qn_query_count(qn_system_query(it, 0))), '\0'});
}

static void queues_are_applied_at_edges_around_exclusive_systems_and_at_the_end(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Lit));
    assert_ok(ADD(test, "first", .run = kindle));
    assert_ok(ADD(test, "beside", .query = "Lit", .run = count_flames));
    assert_ok(ADD(test, "behind", .query = "Lit", .run = count_flames, .after = "first"));
    assert_ok(ADD(test, "second", .run = kindle));
    assert_ok(ADD(test, "alone", .query = "Lit", .run = count_flames, .exclusive = true));
    assert_ok(ADD(test, "third", .run = kindle, .exclusive = true));
    assert_ok(ADD(test, "then", .query = "Lit", .run = count_flames));
    assert_ok(ADD(test, "last", .run = kindle));
    assert_string_equal(step(test), "0123");
    assert_int_equal(qn_query_count(fixture_query(test, "Lit")), 4);
}

static void the_explanation_gives_a_reason_for_every_wait(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Heat, Lit));
    assert_ok(ADD(test, "warm", .query = "mut Heat, Lit", .spawns = true));
    assert_ok(ADD(test, "cool", .query = "mut Heat, !Lit", .when = "res Heat"));
    assert_ok(ADD(test, "glow", .query = "Heat, Lit"));
    assert_ok(ADD(test, "spark", .spawns = true));
    assert_ok(ADD(test, "draw", .after = "cool", .main_thread = true));
    assert_ok(ADD(test, "save", .exclusive = true));
    assert_ok(qn_system_enable(test->world, "save", false));
    char text[1024];
    const size_t length = qn_schedule_explain(test->world, NULL, text, sizeof text);
    assert_same_text(text, "warm (wave 1, spawns)\n"
                           "  query: mut Heat, Lit\n"
                           "cool (wave 1)\n"
                           "  query: mut Heat, !Lit\n"
                           "  when: res Heat\n"
                           "glow (wave 2)\n"
                           "  query: Heat, Lit\n"
                           "  after warm: they conflict over Heat\n"
                           "spark (wave 2, spawns)\n"
                           "  after warm: both spawn\n"
                           "-- sync point: queued changes are applied\n"
                           "draw (wave 1, main thread)\n"
                           "  after cool: ordered by `before` or `after`\n"
                           "-- sync point: queued changes are applied\n"
                           "save (wave 1, exclusive, disabled)\n"
                           "  after draw: an exclusive system runs alone\n"
                           "-- sync point: queued changes are applied\n");
    assert_int_equal(length, strlen(text));
    assert_int_equal(qn_schedule_explain(test->world, NULL, NULL, 0), length);
}

static void note_node(const qn_schedule_node *node, void *context) {
    (void)context;
    char word[32];
    (void)snprintf(word, sizeof word, " %s@%u.%u", node->system.name, (unsigned)node->segment,
                   (unsigned)node->wave);
    trace_word(word);
}

static void note_wait(const char *earlier, const char *reason, void *context) {
    (void)reason;
    (void)context;
    trace_word("<");
    trace_word((void *)earlier);
}

static void the_graph_follows_the_systems(void **state) {
    fixture *test = *state;
    const qn_schedule_visitor visitor = {note_node, note_wait, NULL};
    assert_ok(QN_REGISTER(test->world, Heat));
    assert_ok(ADD(test, "a", .query = "mut Heat"));
    assert_ok(ADD(test, "b", .query = "Heat"));
    assert_ok(ADD(test, "c", .after = "b"));
    trace[0] = '\0';
    assert_ok(qn_schedule_visit(test->world, NULL, &visitor));
    assert_string_equal(trace, " a@0.0 b@0.1<a c@1.0<b");
    assert_ok(qn_system_remove(test->world, "a"));
    trace[0] = '\0';
    assert_ok(qn_schedule_visit(test->world, NULL, &visitor));
    assert_string_equal(trace, " b@0.0 c@1.0<b");
    assert_refused(test, qn_schedule_visit(test->world, "draw", &visitor), QN_ERROR_NOT_FOUND,
                   "draw");
}

static void take_a_while(qn_iter *it, void *context) {
    (void)it;
    (void)context;
    for (volatile int turns = 0; turns < 100000; turns++) {
    }
}

static void runs_are_counted_always_and_timed_on_request(void **state) {
    fixture *test = *state;
    qn_system_info info;
    assert_ok(ADD(test, "slow", .run = take_a_while));
    assert_ok(ADD(test, "idle", .schedule = "other"));
    step(test);
    assert_true(qn_system_at(test->world, 0, &info));
    assert_exactly(info.total_seconds, 0);
    assert_ok(qn_world_set_timing(test->world, true));
    step(test);
    step(test);
    assert_true(qn_system_at(test->world, 0, &info));
    assert_int_equal(info.runs, 3);
    assert_true(info.last_seconds > 0 && info.total_seconds > info.last_seconds);
    assert_true(qn_system_at(test->world, 1, &info));
    assert_string_equal(info.schedule, "other");
    assert_int_equal(info.runs, 0);
    assert_false(qn_system_at(test->world, 2, &info));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(systems_run_as_added_but_for_before_and_after),
        WORLD_TEST(a_cycle_is_refused_with_all_its_names_and_changes_nothing),
        WORLD_TEST(a_misspelt_name_is_reported_once_and_a_removed_one_never),
        WORLD_TEST(a_system_is_replaced_disabled_and_removed_by_name),
        WORLD_TEST(an_exclusive_system_changes_the_systems_under_way),
        WORLD_TEST(a_named_schedule_runs_at_its_own_rate),
        WORLD_TEST(queues_are_applied_at_edges_around_exclusive_systems_and_at_the_end),
        WORLD_TEST(the_explanation_gives_a_reason_for_every_wait),
        WORLD_TEST(the_graph_follows_the_systems),
        WORLD_TEST(runs_are_counted_always_and_timed_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
