// Memory runs out in a world with workers: as it is created, and on whichever thread allocates.
#include "support/fixture.h"

QN_COMPONENT(Seed, (int32_t, steps));
QN_COMPONENT(Sprout, (qn_string, kind));

enum {
    SEEDS = 200
};

static void sow(qn_iter *it, void *context) {
    (void)context;
    Seed *seeds = qn_write(it, Seed);
    for (size_t i = 0; i < it->count; i++) {
        seeds[i].steps++;
        if (qn_entity_slot(it->entities[i]) % 20 == 0) {
            qn_spawn(it->world, QN(Sprout, {"cress"}));
        }
    }
}

static void reap(qn_iter *it, void *context) {
    (void)context;
    qn_despawn_many(it->world, it->entities, it->count);
}

static const qn_system_desc systems[] = {
    {.name = "sow", .query = "mut Seed", .batch = sow, .parallel = true, .grain = 64},
    {.name = "reap", .query = "Sprout", .sort_by = "Sprout.kind", .batch = reap, .after = "sow"},
};

// Returns whether the allocation was reached.
static bool starve(size_t nth, failure_mode mode) {
    fixture test = {0};
    const qn_world_desc desc = fixture_describe(&test, &(qn_world_desc){.threads = 3});
    allocator_fail(&test.allocator, nth, mode);
    qn_world *world = test.world = qn_world_create(&desc);
    const bool ready = world != NULL && QN_REGISTER(world, Seed, Sprout) == QN_OK &&
                       qn_spawn_many(world, SEEDS, NULL, QN(Seed)) == QN_OK &&
                       qn_system_add(world, &systems[0]) == QN_OK &&
                       qn_system_add(world, &systems[1]) == QN_OK;
    const qn_status status = ready ? qn_step(world, 1) : QN_ERROR_MEMORY;
    allocator_recover(&test.allocator);
    if (status != QN_OK) {
        assert_refused(&test, status, QN_ERROR_MEMORY, "memory");
    }
    if (ready) {
        assert_ok(qn_step(world, 1));
        assert_int_equal(qn_world_get_stats(world).entities, SEEDS);
        const size_t twice = qn_query_count(fixture_query(&test, "Seed, Seed.steps == 2"));
        assert_true(twice == SEEDS || status != QN_OK);
    }
    fixture_close(&test);
    return test.allocator.refusals > 0;
}

static void a_step_on_several_threads_survives_any_failed_allocation(void **state) {
    (void)state;
    size_t nth = 1;
    while (starve(nth, FAIL_ONCE)) {
        starve(nth++, FAIL_FROM_THEN_ON);
    }
    assert_true(nth > 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_on_several_threads_survives_any_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
