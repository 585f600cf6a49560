// A parallel system gives the same values, parts and queued order on any number of threads.
#include "support/dump.h"
#include "support/fixture.h"

#include <stdatomic.h>
#include <stdlib.h>

QN_COMPONENT(Mass, (float, value), (int32_t, number));
QN_COMPONENT(Drag, (float, factor));
QN_COMPONENT(Spark, (int32_t, from), (qn_string, note));
QN_TAG(Odd);
QN_TAG(Frozen);

enum {
    POPULATION = 3000,
    GRAIN = 100, // rounded up to 128
    MAX_PARTS = 256,
    STEPS = 4,
};

// Each part writes its own record alone.
typedef struct part_record {
    uint32_t part_count;
    uint32_t rows;
    int32_t first_number;
    float sum;
} part_record;

typedef struct outcome {
    part_record parts[STEPS][MAX_PARTS];
    int step;
    qn_entity sink;
    char *dump;
} outcome;

static void populate(qn_world *world, bool sparse) {
    assert_ok(QN_REGISTER(world, Mass, Spark, Odd));
    qn_register(world, Drag, .is.sparse = sparse);
    qn_register(world, Frozen, .is.sparse = sparse);
    for (int32_t i = 0; i < POPULATION; i++) {
        const qn_entity entity = qn_spawn(world, QN(Mass, {1 / (float)(i + 1), i}));
        assert_ok(i % 3 == 0 ? qn_set(world, entity, Drag, {0.9F}) : QN_OK);
        assert_ok(i % 2 == 1 ? qn_add(world, entity, Odd) : QN_OK);
        assert_ok(i % 50 == 0 ? qn_add(world, entity, Frozen) : QN_OK);
    }
}

// Every kind of change here would show a different order in the dump.
static void queue_changes(qn_iter *it, qn_entity entity, int32_t number, const outcome *result) {
    const int32_t turn = (number + result->step) % 40;
    if (turn == 0) {
        qn_spawn(it->world, QN(Spark, {number, "struck"}));
    } else if (turn == 10) {
        qn_link(it->world, entity, ChildOf, result->sink);
        qn_set(it->world, result->sink, Spark, {number, "latest"});
    } else if (turn == 20) {
        qn_despawn(it->world, entity);
    } else if (turn == 30) {
        qn_remove(it->world, entity, Odd);
    }
}

static void slow_down(qn_iter *it, void *context) {
    outcome *result = context;
    Mass *mass = qn_write(it, Mass);
    const Drag *drag = qn_read(it, Drag);
    part_record *record = &result->parts[result->step][it->part % MAX_PARTS];
    record->first_number = record->rows == 0 ? mass[0].number : record->first_number;
    record->part_count = it->part_count;
    record->rows += (uint32_t)it->count;
    for (size_t i = 0; i < it->count; i++) {
        mass[i].value = mass[i].value * (drag != NULL ? drag[i].factor : 1) + it->dt;
        record->sum += mass[i].value;
        queue_changes(it, it->entities[i], mass[i].number, result);
    }
}

static void assert_parts_cover(const part_record *parts, size_t matches) {
    const uint32_t part_count = parts[0].part_count;
    assert_in_range(part_count, matches / 128, MAX_PARTS - 1);
    size_t rows = 0;
    for (uint32_t part = 0; part < part_count; part++) {
        assert_true(parts[part].rows == 0 || parts[part].part_count == part_count);
        rows += parts[part].rows;
    }
    assert_int_equal(rows, matches);
}

static outcome *simulate(qn_world_desc desc, bool sparse, bool parallel) {
    outcome *result = calloc(1, sizeof *result);
    assert_non_null(result);
    fixture test;
    fixture_open(&test, &desc);
    populate(test.world, sparse);
    result->sink = qn_spawn(test.world);
    const qn_system_desc system = {.name = "slow_down",
                                   .query = "mut Mass ?Drag, !Frozen",
                                   .batch = slow_down,
                                   .context = result,
                                   .parallel = parallel,
                                   .grain = parallel ? GRAIN : 0};
    assert_ok(qn_system_add(test.world, &system));
    qn_query *moving = fixture_query(&test, "Mass, !Frozen");
    for (; result->step < STEPS; result->step++) {
        const size_t matches = qn_query_count(moving);
        assert_ok(qn_step(test.world, 0.125F));
        if (parallel) {
            assert_parts_cover(result->parts[result->step], matches);
        }
    }
    assert_true(qn_source_count(test.world, result->sink, ChildOf) > 100);
    result->dump = dump_world(test.world);
    fixture_close(&test);
    return result;
}

static void outcome_destroy(outcome *result) {
    free(result->dump);
    free(result);
}

static void assert_same_as_one_thread(qn_world_desc desc, bool sparse) {
    outcome *expected = simulate((qn_world_desc){.threads = 1}, sparse, true);
    outcome *actual = simulate(desc, sparse, true);
    assert_same_text(actual->dump, expected->dump);
    assert_memory_equal(actual->parts, expected->parts, sizeof actual->parts);
    outcome_destroy(actual);
    outcome_destroy(expected);
}

static void any_number_of_threads_gives_the_same_world_and_the_same_parts(void **state) {
    (void)state;
    const uint32_t counts[] = {2, 3, 8};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        assert_same_as_one_thread((qn_world_desc){.threads = counts[i]}, false);
        assert_same_as_one_thread((qn_world_desc){.threads = counts[i]}, true);
    }
}

static void a_split_system_gives_what_it_gives_whole(void **state) {
    (void)state;
    for (int sparse = 0; sparse < 2; sparse++) {
        outcome *whole = simulate((qn_world_desc){.threads = 1}, sparse, false);
        outcome *split = simulate((qn_world_desc){.threads = 3}, sparse, true);
        assert_same_text(split->dump, whole->dump);
        outcome_destroy(split);
        outcome_destroy(whole);
    }
}

static void *start_nothing(void (*work)(void *job), void *job, uint32_t count, void *context) {
    (void)work;
    (void)job;
    (void)count;
    ++*(int *)context;
    return context;
}

static void finish_nothing(void *started, void *context) {
    assert_ptr_equal(started, context);
    *(int *)context += 1000;
}

static void a_job_system_that_never_helps_changes_nothing(void **state) {
    (void)state;
    int calls = 0;
    assert_same_as_one_thread(
        (qn_world_desc){.threads = 4, .jobs = {start_nothing, finish_nothing, &calls}}, false);
    assert_true(calls > 0);
    assert_int_equal(calls / 1000, calls % 1000);
}

// No part ends until a second has begun, so on one thread this would never return.
static void meet_another_part(qn_iter *it, void *context) {
    (void)it;
    atomic_int *arrived = context;
    atomic_fetch_add(arrived, 1);
    while (atomic_load(arrived) < 2) {
    }
}

static void parts_do_run_at_once(void **state) {
    (void)state;
    fixture test;
    fixture_open(&test, &(qn_world_desc){.threads = 2});
    assert_ok(QN_REGISTER(test.world, Mass));
    assert_ok(qn_spawn_many(test.world, 128, NULL, QN(Mass)));
    atomic_int arrived = 0;
    const qn_system_desc system = {.name = "meet",
                                   .query = "Mass",
                                   .batch = meet_another_part,
                                   .context = &arrived,
                                   .parallel = true,
                                   .grain = 1};
    assert_ok(qn_system_add(test.world, &system));
    assert_ok(qn_step(test.world, 0));
    assert_int_equal(atomic_load(&arrived), 2);
    fixture_close(&test);
}

static void misuse_each_row(qn_iter *it, void *context) {
    (void)context;
    for (size_t i = 0; i < it->count; i++) {
        qn_fail(it->world, QN_ERROR_IO, "row %d", (int)qn_read(it, Mass)[i].number);
    }
}

static void failures_on_many_threads_all_reach_the_handler(void **state) {
    (void)state;
    fixture test;
    fixture_open(&test, &(qn_world_desc){.threads = 8});
    populate(test.world, false);
    const qn_system_desc system = {.name = "misuse",
                                   .query = "Mass",
                                   .batch = misuse_each_row,
                                   .parallel = true,
                                   .grain = GRAIN};
    assert_ok(qn_system_add(test.world, &system));
    assert_status(qn_step(test.world, 0), QN_ERROR_IO);
    assert_int_equal(test.unclaimed_errors, POPULATION);
    assert_reported(&test, QN_ERROR_IO, "row");
    fixture_close(&test);
}

static void drag_along(qn_iter *it, void *context) {
    (void)context;
    for (size_t i = 0; i < it->count; i++) {
        const qn_entity entity = it->entities[i];
        if (qn_entity_slot(entity) % 3 == 0) {
            qn_get_link_mut(it->world, entity, Drag, qn_target(it->world, entity, Drag))->factor++;
            qn_get_mut(it->world, entity, Spark)->from++;
        }
    }
}

// Those stamps do not lie by table row, so every block of them is shared among the parts.
static void parts_mark_links_and_sparse_values_exactly(void **state) {
    (void)state;
    fixture test;
    fixture_open(&test, &(qn_world_desc){.threads = 4});
    qn_world *world = test.world;
    assert_ok(QN_REGISTER(world, Odd));
    qn_register(world, Drag, .is.relation = true);
    qn_register(world, Spark, .is.sparse = true);
    for (int i = 0; i < POPULATION; i++) {
        const qn_entity entity = qn_spawn(world, QN(Spark));
        assert_ok(qn_link(world, entity, Drag, entity));
        assert_ok(i % 2 == 1 ? qn_add(world, entity, Odd) : QN_OK);
    }
    qn_query *readers[] = {fixture_query(&test, ">Drag"), fixture_query(&test, ">Spark")};
    const qn_system_desc system = {.name = "drag",
                                   .query = "mut Drag mut Spark",
                                   .batch = drag_along,
                                   .parallel = true,
                                   .grain = 1};
    assert_ok(qn_system_add(world, &system));
    for (int step = 0; step <= STEPS; step++) {
        for (size_t i = 0; i < COUNT_OF(readers); i++) {
            assert_int_equal(qn_query_count(readers[i]), step == 0 ? POPULATION : POPULATION / 3);
            for (qn_iter it = qn_query_iter(readers[i]); qn_next(&it);) {
            }
        }
        assert_ok(qn_step(world, 0));
    }
    fixture_close(&test);
}

static void a_parallel_system_may_not_write_a_resource(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Mass, Drag));
    const qn_system_desc system = {
        .name = "greedy", .query = "Mass mut res Drag", .batch = slow_down, .parallel = true};
    assert_refused(test, qn_system_add(test->world, &system), QN_ERROR_CONFLICT, "greedy");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_threads_gives_the_same_world_and_the_same_parts),
        cmocka_unit_test(a_split_system_gives_what_it_gives_whole),
        cmocka_unit_test(a_job_system_that_never_helps_changes_nothing),
        cmocka_unit_test(parts_do_run_at_once),
        cmocka_unit_test(failures_on_many_threads_all_reach_the_handler),
        cmocka_unit_test(parts_mark_links_and_sparse_values_exactly),
        WORLD_TEST(a_parallel_system_may_not_write_a_resource),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
