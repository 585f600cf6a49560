// What one system may declare, what it is handed, and what becomes of its queue.
#include "support/dump.h"
#include "support/fixture.h"
#include "support/tracker.h"

#include <stdlib.h>

QN_COMPONENT(Heat, (int32_t, level));
QN_COMPONENT(Wind, (int32_t, speed));
QN_COMPONENT(Note, (qn_string, text));
QN_TAG(Lit);

#define ADD(test, ...) qn_system_add((test)->world, &(qn_system_desc){.name = __VA_ARGS__})

static qn_world *prepare(fixture *test, bool sparse) {
    assert_ok(QN_REGISTER(test->world, Heat, Note));
    qn_register(test->world, Wind, .is.sparse = sparse);
    qn_register(test->world, Lit, .is.sparse = sparse);
    return test->world;
}

static void count_calls(qn_iter *it, void *calls) {
    (void)it;
    ++*(int *)calls;
}

static void a_conflict_inside_a_system_names_both_queries_and_the_component(void **state) {
    fixture *test = *state;
    prepare(test, false);
    assert_refused(
        test,
        ADD(test, "twice", .query = "mut Heat, IsResource",
            .more_queries = {"Wind", "mut res Heat"}, .run = count_calls),
        QN_ERROR_CONFLICT,
        "'twice', the queries \"mut Heat, IsResource\" and \"mut res Heat\" conflict over Heat: "
        "one entity could match both. Exclude it");
    assert_false(qn_system_at(test->world, 0, &(qn_system_info){0}));
    assert_ok(ADD(test, "apart", .query = "mut Heat, Lit",
                  .more_queries = {"mut Heat, !Lit", "mut res Heat"}, .run = count_calls));
}

static void a_malformed_system_is_refused_by_name(void **state) {
    fixture *test = *state;
    prepare(test, false);
    const struct {
        qn_system_desc desc;
        qn_status status;
        const char *part;
    } cases[] = {
        {{.run = count_calls}, QN_ERROR_INVALID, "needs a name"},
        {{.name = "a b", .run = count_calls}, QN_ERROR_INVALID, "without spaces"},
        {{.name = "a"}, QN_ERROR_INVALID, "'a' needs either"},
        {{.name = "a", .batch = count_calls}, QN_ERROR_INVALID, "'a' needs a `query`"},
        {{.name = "a", .run = count_calls, .parallel = true}, QN_ERROR_INVALID, "`parallel`"},
        {{.name = "a", .run = count_calls, .when = "Haet"}, QN_ERROR_NOT_FOUND, "system 'a'"},
        {{.name = "a", .query = "mut Heat ChildOf:Heat", .batch = count_calls, .parallel = true},
         QN_ERROR_CONFLICT,
         "reads from other entities"},
        {{.name = "a",
          .query = "Heat",
          .more_queries = {"mut Wind"},
          .batch = count_calls,
          .parallel = true},
         QN_ERROR_CONFLICT,
         "is not its first, and writes Wind"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(test, qn_system_add(test->world, &cases[i].desc), cases[i].status,
                       cases[i].part);
    }
}

static void a_conflict_that_a_late_component_brings_stops_that_system_alone(void **state) {
    fixture *test = *state;
    int calls[2] = {0};
    assert_ok(ADD(test, "late", .query = "?mut Heat", .more_queries = {"?Heat"}, .late = true,
                  .run = count_calls, .context = &calls[0]));
    assert_ok(ADD(test, "other", .run = count_calls, .context = &calls[1]));
    assert_ok(qn_step(test->world, 0));
    prepare(test, false);
    assert_refused(test, qn_step(test->world, 0), QN_ERROR_CONFLICT, "'late'");
    assert_refused(test, qn_step(test->world, 0), QN_ERROR_CONFLICT, "over Heat");
    assert_int_equal(calls[0], 1);
    assert_int_equal(calls[1], 3);
    assert_ok(qn_system_remove(test->world, "late"));
    assert_ok(qn_step(test->world, 0));
}

static void when_skips_a_system_and_its_changes_wait(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, false);
    int calls[2] = {0};
    assert_ok(ADD(test, "gated", .query = ">Heat", .when = "res Lit", .batch = count_calls,
                  .context = &calls[0]));
    assert_ok(
        ADD(test, "on_gust", .when = "IsResource >Wind", .run = count_calls, .context = &calls[1]));
    qn_spawn(world, QN(Heat));
    assert_ok(qn_step(world, 0));
    assert_int_equal(calls[0] + calls[1], 0);
    assert_ok(qn_set_resource(world, Lit));
    assert_ok(qn_set_resource(world, Wind));
    assert_ok(qn_step(world, 0));
    assert_ok(qn_step(world, 0));
    assert_int_equal(calls[0], 1);
    assert_int_equal(calls[1], 1);
}

static void read_the_weather(qn_iter *it, void *seen) {
    const Heat *heat = qn_read_resource(it, Heat);
    const Wind *wind = qn_write_resource(it, Wind);
    *(int *)seen += 100 + (heat != NULL ? heat->level : 0) + (wind != NULL ? wind->speed : 0);
}

static void two_optional_resources_are_seen_in_all_four_combinations(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, test->sparse);
    const char *both = "?res Heat ?mut res Wind";
    int seen[3];
    assert_ok(ADD(test, "batch", .query = both, .batch = read_the_weather, .context = &seen[0]));
    assert_ok(ADD(test, "run", .query = both, .run = read_the_weather, .context = &seen[1]));
    assert_ok(ADD(test, "strict", .query = "res Heat mut res Wind", .run = read_the_weather,
                  .context = &seen[2]));
    // The second time round, the absent ones have entities.
    for (int round = 0; round < 8; round++) {
        const int present = round % 4;
        assert_ok(present & 1 ? qn_set_resource(world, Heat, {1})
                              : qn_remove_resource(world, Heat));
        assert_ok(present & 2 ? qn_set_resource(world, Wind, {2})
                              : qn_remove_resource(world, Wind));
        seen[0] = seen[1] = seen[2] = 0;
        assert_ok(qn_step(world, 0));
        assert_int_equal(seen[0], 100 + present);
        assert_int_equal(seen[1], 100 + present);
        assert_int_equal(seen[2], present == 3 ? 103 : 0);
    }
}

static void spread_heat(qn_iter *it, void *context) {
    (void)context;
    int32_t sum = 0;
    for (qn_iter fire = qn_query_iter(qn_system_query(it, 1)); qn_next(&fire);) {
        for (size_t i = 0; i < fire.count; i++) {
            sum += qn_read(&fire, Heat)[i].level;
        }
    }
    while (qn_next(it)) {
        qn_write(it, Heat)->level += sum;
    }
}

static void a_run_system_walks_several_queries_with_their_parameters(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, test->sparse);
    const qn_entity pot = qn_spawn(world, QN(Heat, {100}));
    for (int32_t level = 1; level <= 4; level++) {
        qn_spawn(world, QN(Heat, {level}), QN(Lit));
    }
    assert_ok(ADD(test, "spread", .query = "mut Heat, !Lit",
                  .more_queries = {"Heat, Lit Heat.level > $least"}, .run = spread_heat));
    assert_refused(test, qn_step(world, 0), QN_ERROR_STATE, "$least");
    assert_refused(test, qn_system_bind(world, "spread", "most", qn_scalar_int(2)),
                   QN_ERROR_NOT_FOUND, "$most");
    assert_ok(qn_system_bind(world, "spread", "least", qn_scalar_int(2)));
    assert_ok(qn_step(world, 0));
    assert_int_equal(qn_get(world, pot, Heat)->level, 107);
}

static void spawn_a_child(qn_iter *it, void *handle) {
    const qn_entity child = qn_spawn(it->world, QN(Note, {"child"}));
    *(qn_entity *)handle = child;
    assert_false(qn_alive(it->world, child));
    assert_ok(qn_link(it->world, child, ChildOf, it->entities[0]));
}

static void a_system_gets_handles_whether_or_not_it_declares_spawns(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, false);
    const qn_entity parent = qn_spawn(world, QN(Heat));
    qn_entity handles[2];
    assert_ok(ADD(test, "blind", .query = "Heat", .batch = spawn_a_child, .context = &handles[0]));
    assert_ok(ADD(test, "aware", .query = "Heat", .batch = spawn_a_child, .context = &handles[1],
                  .spawns = true));
    assert_ok(qn_step(world, 0));
    assert_int_equal(qn_target(world, handles[0], ChildOf), parent);
    assert_int_equal(qn_target(world, handles[1], ChildOf), parent);
    assert_int_equal(qn_query_count(fixture_query(test, "Note")), 2);
}

static void add_then_remove(qn_iter *it, void *context) {
    (void)context;
    assert_ok(qn_set(it->world, it->entities[0], Wind, {5}));
    assert_ok(qn_remove(it->world, it->entities[0], Note));
}

static void remove_then_add(qn_iter *it, void *context) {
    (void)context;
    assert_ok(qn_remove(it->world, it->entities[0], Note));
    assert_ok(qn_set(it->world, it->entities[0], Wind, {5}));
}

static void an_add_and_a_removal_give_the_same_entity_in_either_order(void **state) {
    fixture *test = *state;
    fixture other;
    fixture_open(&other, NULL);
    const qn_entity entity = qn_spawn(prepare(test, test->sparse), QN(Heat, {1}), QN(Note, {"n"}));
    qn_spawn(prepare(&other, test->sparse), QN(Heat, {1}), QN(Note, {"n"}));
    assert_ok(ADD(test, "swap", .query = "Heat", .batch = add_then_remove));
    assert_ok(ADD(&other, "swap", .query = "Heat", .batch = remove_then_add));
    assert_ok(qn_step(test->world, 0));
    assert_ok(qn_step(other.world, 0));
    assert_int_equal(qn_get(test->world, entity, Heat)->level, 1);
    assert_int_equal(qn_get(test->world, entity, Wind)->speed, 5);
    assert_false(qn_has(test->world, entity, Note));
    char *expected = dump_world(test->world);
    assert_dump(other.world, expected);
    free(expected);
    fixture_close(&other);
}

static void douse_the_first(qn_iter *it, void *context) {
    (void)context;
    assert_ok(qn_despawn(it->world, it->entities[0]));
}

static void label_all(qn_iter *it, void *context) {
    (void)context;
    for (size_t i = 0; i < it->count; i++) {
        assert_ok(qn_set(it->world, it->entities[i], Tracked, {.number = 1}));
        assert_ok(qn_set(it->world, it->entities[i], Note, {"labelled"}));
    }
}

static void a_change_to_an_entity_that_died_is_dropped_and_the_rest_runs(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, false);
    static tracker lives;
    qn_register(world, Tracked, .hooks = tracker_hooks(&lives));
    const qn_entity doomed = qn_spawn(world, QN(Heat));
    const qn_entity spared = qn_spawn(world, QN(Heat));
    assert_ok(ADD(test, "douse", .query = "Heat", .batch = douse_the_first));
    assert_ok(ADD(test, "label", .query = "Heat", .batch = label_all));
    assert_ok(qn_step(world, 0));
    assert_false(qn_alive(world, doomed));
    assert_string_equal(qn_get(world, spared, Note)->text, "labelled");
    assert_int_equal(lives.living, 1);
    assert_int_equal(lives.faults, 0);
}

static void adopt_oneself(qn_iter *it, void *context) {
    (void)context;
    assert_ok(qn_link(it->world, it->entities[0], ChildOf, it->entities[0]));
    assert_ok(qn_add(it->world, it->entities[0], Lit));
}

static void a_queued_change_that_fails_is_reported_under_its_system(void **state) {
    fixture *test = *state;
    qn_world *world = prepare(test, false);
    const qn_entity entity = qn_spawn(world, QN(Heat));
    assert_ok(ADD(test, "adopt", .query = "Heat", .batch = adopt_oneself));
    assert_refused(test, qn_step(world, 0), QN_ERROR_CYCLE, "in system 'adopt': a ChildOf link");
    assert_true(qn_has(world, entity, Lit));
    assert_status(qn_link(world, entity, ChildOf, entity), QN_ERROR_CYCLE);
    assert_reported(test, QN_ERROR_CYCLE, "");
    assert_memory_equal(test->error.message, "a ChildOf", 9);
}

static void rearrange_the_world(qn_iter *it, void *statuses) {
    qn_status *status = statuses;
    status[0] = qn_system_enable(it->world, "meddler", true);
    status[1] = qn_observer_remove(it->world, "none");
    status[2] = qn_world_set_timing(it->world, false);
    status[3] = qn_step(it->world, 0);
}

static void a_system_that_is_not_exclusive_may_not_rearrange_the_world(void **state) {
    fixture *test = *state;
    qn_status statuses[4];
    assert_ok(ADD(test, "meddler", .run = rearrange_the_world, .context = statuses));
    assert_refused(test, qn_step(test->world, 0), QN_ERROR_STATE, "in system 'meddler'");
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        assert_status(statuses[i], QN_ERROR_STATE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_conflict_inside_a_system_names_both_queries_and_the_component),
        WORLD_TEST(a_malformed_system_is_refused_by_name),
        WORLD_TEST(a_conflict_that_a_late_component_brings_stops_that_system_alone),
        WORLD_TEST(when_skips_a_system_and_its_changes_wait),
        STORAGE_TESTS(two_optional_resources_are_seen_in_all_four_combinations),
        STORAGE_TESTS(a_run_system_walks_several_queries_with_their_parameters),
        WORLD_TEST(a_system_gets_handles_whether_or_not_it_declares_spawns),
        STORAGE_TESTS(an_add_and_a_removal_give_the_same_entity_in_either_order),
        WORLD_TEST(a_change_to_an_entity_that_died_is_dropped_and_the_rest_runs),
        WORLD_TEST(a_queued_change_that_fails_is_reported_under_its_system),
        WORLD_TEST(a_system_that_is_not_exclusive_may_not_rearrange_the_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
