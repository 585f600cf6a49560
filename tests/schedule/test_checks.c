// The debug checks: access that a system did not declare, and writes that it never marked.
#define _POSIX_C_SOURCE 200809L
#include "support/fixture.h"

#include <stdlib.h>

QN_COMPONENT(Heat, (int32_t, level));
QN_COMPONENT(Warms, (int32_t, rate));
QN_TAG(Lit);

enum {
    CROWD = 200
};

// The crowd's entities are lit; `cold` is not, and it warms the first of them.
typedef struct scene {
    fixture test;
    qn_entity crowd[CROWD];
    qn_entity cold;
} scene;

static void set_scene(scene *on, const qn_world_desc *desc, bool sparse) {
    fixture_open(&on->test, desc);
    qn_world *world = on->test.world;
    qn_register(world, Heat, .is.sparse = sparse);
    qn_register(world, Warms, .is.relation = true);
    assert_ok(QN_REGISTER(world, Lit));
    assert_ok(qn_spawn_many(world, CROWD, on->crowd, QN(Heat), QN(Lit)));
    on->cold = qn_spawn(world, QN(Heat));
    assert_ok(qn_link(world, on->cold, Warms, on->crowd[0]));
    assert_ok(qn_set_resource(world, Heat));
    // A reader that has seen all so far is one that an unmarked write would get past.
    for (qn_iter it = qn_query_iter(fixture_query(&on->test, ">Heat")); qn_next(&it);) {
    }
}

// Steps one system twice, and fails unless the checks report `finding` once, or nothing if that is
// null.
static void try_system(qn_checks checks, qn_system_desc desc, qn_status status,
                       const char *finding) {
    for (int sparse = 0; sparse < 2; sparse++) {
        scene on;
        set_scene(&on, &(qn_world_desc){.checks = checks}, sparse);
        qn_world *world = on.test.world;
        desc.name = "suspect";
        desc.context = &on;
        assert_ok(qn_system_add(world, &desc));
        assert_status(qn_step(world, 0), status);
        assert_status(qn_step(world, 0), status);
        if (finding != NULL) {
            assert_int_equal(on.test.unclaimed_errors, 1);
            assert_reported(&on.test, status, finding);
        }
        assert_non_null(qn_get(world, on.cold, Heat));
        fixture_close(&on.test);
    }
}

#define assert_clean(...) try_system(QN_CHECKS_ON, (qn_system_desc){__VA_ARGS__}, QN_OK, NULL)
#define assert_finds(status, finding, ...) \
    try_system(QN_CHECKS_ON, (qn_system_desc){__VA_ARGS__}, status, finding)

static void read_cold(qn_iter *it, void *on) {
    assert_non_null(qn_get(it->world, ((scene *)on)->cold, Heat));
}

static void access_cold(qn_iter *it, void *on) {
    assert_non_null(qn_access(qn_accessor_of(it->world, Heat), ((scene *)on)->cold, Heat));
}

static void write_cold(qn_iter *it, void *on) {
    qn_get_mut(it->world, ((scene *)on)->cold, Heat)->level++;
}

static void a_value_is_declared_only_by_a_query_that_could_match_its_entity(void **state) {
    (void)state;
    const char *reads = "in system 'suspect': undeclared access: none of its queries reads Heat";
    assert_finds(QN_ERROR_CONFLICT, reads, .run = read_cold);
    assert_finds(QN_ERROR_CONFLICT, reads, .run = access_cold);
    assert_finds(QN_ERROR_CONFLICT, reads, .query = "Heat, Lit", .run = read_cold);
    assert_finds(QN_ERROR_CONFLICT, reads, .query = "res Heat", .run = read_cold);
    assert_finds(QN_ERROR_CONFLICT, reads, .query = "* except(Heat)", .run = read_cold);
    assert_finds(QN_ERROR_CONFLICT, "writes Heat", .query = "Heat", .run = write_cold);
    assert_clean(.query = "Heat, Lit", .more_queries = {"Heat, !Lit"}, .run = read_cold);
    assert_clean(.query = "ChildOf:Heat, Lit", .run = read_cold);
    assert_clean(.query = "mut *", .run = write_cold);
    assert_clean(.exclusive = true, .run = write_cold);
}

static void read_resource(qn_iter *it, void *on) {
    (void)on;
    assert_non_null(qn_get_resource(it->world, Heat));
}

static void write_link(qn_iter *it, void *context) {
    const scene *on = context;
    qn_get_link_mut(it->world, on->cold, Warms, on->crowd[0])->rate++;
}

static void resources_and_the_data_of_links_are_checked_too(void **state) {
    (void)state;
    assert_finds(QN_ERROR_CONFLICT, "reads Heat", .query = "Heat", .run = read_resource);
    assert_clean(.query = "res Heat", .run = read_resource);
    assert_finds(QN_ERROR_CONFLICT, "writes Warms", .query = "Warms", .run = write_link);
    assert_clean(.query = "mut Warms", .run = write_link);
}

static void read_own_row(qn_iter *it, void *on) {
    (void)on;
    assert_non_null(qn_get(it->world, it->entities[it->count - 1], Heat));
}

static void a_part_may_not_reach_what_another_part_writes(void **state) {
    (void)state;
    assert_finds(QN_ERROR_CONFLICT, "outside the batch", .query = "mut Heat", .batch = read_cold,
                 .parallel = true, .grain = 64);
    assert_clean(.query = "mut Heat", .batch = read_own_row, .parallel = true, .grain = 64);
    assert_clean(.query = "Heat", .batch = read_cold, .parallel = true, .grain = 64);
    assert_clean(.query = "mut Heat", .batch = read_cold);
}

static void read_past_the_iterator(qn_iter *it, void *context) {
    (void)it;
    const scene *on = context;
    assert_non_null(qn_get(on->test.world, on->cold, Heat));
}

static void reading_through_the_world_itself_is_for_exclusive_systems(void **state) {
    (void)state;
    assert_finds(QN_ERROR_STATE, "through the world itself", .query = "Heat",
                 .run = read_past_the_iterator);
    assert_clean(.exclusive = true, .run = read_past_the_iterator);
}

static void mark_what_changes(qn_iter *it, void *on) {
    (void)on;
    for (size_t i = 0; i < it->count; i += 3) {
        qn_write_unmarked(it, Heat)[i].level++;
        assert_ok(qn_mark(it, Heat, i));
    }
}

static void forget_one_mark(qn_iter *it, void *context) {
    const scene *on = context;
    for (size_t i = 0; i < it->count; i++) {
        qn_write_unmarked(it, Heat)[i].level++;
        assert_ok(it->entities[i] != on->crowd[70] ? qn_mark(it, Heat, i) : QN_OK);
    }
}

static void a_changed_row_without_a_mark_is_named(void **state) {
    (void)state;
    const char *finding = "in system 'suspect': a write to Heat of the entity #70.";
    assert_finds(QN_ERROR_INVALID, finding, .query = "mut Heat", .batch = forget_one_mark);
    assert_finds(QN_ERROR_INVALID, finding, .query = "mut Heat", .batch = forget_one_mark,
                 .parallel = true, .grain = 64);
    assert_clean(.query = "mut Heat", .batch = mark_what_changes);
}

static void without_the_checks_nothing_is_reported(void **state) {
    (void)state;
    const qn_system_desc systems[] = {{.run = write_cold},
                                      {.run = read_past_the_iterator},
                                      {.query = "mut Heat", .batch = forget_one_mark}};
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        try_system(QN_CHECKS_OFF, systems[i], QN_OK, NULL);
    }
}

static void reach_everywhere(qn_iter *it, void *context) {
    const scene *on = context;
    for (size_t i = 0; i < it->count; i++) {
        assert_non_null(qn_get(it->world, it->entities[i], Heat));
        assert_non_null(qn_get_mut(it->world, it->entities[i], Heat));
        assert_non_null(qn_get_link(it->world, on->cold, Warms, on->crowd[0]));
    }
}

static void each_system_reports_each_mistake_once_on_any_number_of_threads(void **state) {
    (void)state;
    for (uint32_t threads = 1; threads <= 3; threads++) {
        scene on;
        set_scene(&on, &(qn_world_desc){.checks = QN_CHECKS_ON, .threads = threads}, false);
        qn_system_desc desc = {.name = "first",
                               .query = "Lit",
                               .batch = reach_everywhere,
                               .context = &on,
                               .parallel = true,
                               .grain = 64};
        assert_ok(qn_system_add(on.test.world, &desc));
        for (int step = 0; step < 3; step++) {
            assert_status(qn_step(on.test.world, 0), QN_ERROR_CONFLICT);
            assert_contains(qn_last_error(on.test.world)->message, "undeclared access");
            assert_int_equal(on.test.unclaimed_errors, 3);
        }
        // The system that replaces it is other code.
        assert_ok(qn_system_add(on.test.world, &desc));
        assert_status(qn_step(on.test.world, 0), QN_ERROR_CONFLICT);
        assert_int_equal(on.test.unclaimed_errors, 6);
        assert_reported(&on.test, QN_ERROR_CONFLICT, "undeclared access");
        fixture_close(&on.test);
    }
}

static void set_variable(const char *value) {
#ifdef _WIN32
    assert_int_equal(_putenv_s("QUOIN_CHECKS", value), 0);
#else
    assert_int_equal(setenv("QUOIN_CHECKS", value, 1), 0);
#endif
}

static void the_environment_decides_unless_the_program_does(void **state) {
    (void)state;
    const qn_system_desc suspect = {.run = write_cold};
    set_variable("1");
    try_system(QN_CHECKS_DEFAULT, suspect, QN_ERROR_CONFLICT, "writes Heat");
    try_system(QN_CHECKS_OFF, suspect, QN_OK, NULL);
    set_variable("0");
    try_system(QN_CHECKS_DEFAULT, suspect, QN_OK, NULL);
    try_system(QN_CHECKS_ON, suspect, QN_ERROR_CONFLICT, "writes Heat");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_declared_only_by_a_query_that_could_match_its_entity),
        cmocka_unit_test(resources_and_the_data_of_links_are_checked_too),
        cmocka_unit_test(a_part_may_not_reach_what_another_part_writes),
        cmocka_unit_test(reading_through_the_world_itself_is_for_exclusive_systems),
        cmocka_unit_test(a_changed_row_without_a_mark_is_named),
        cmocka_unit_test(without_the_checks_nothing_is_reported),
        cmocka_unit_test(each_system_reports_each_mistake_once_on_any_number_of_threads),
        cmocka_unit_test(the_environment_decides_unless_the_program_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
