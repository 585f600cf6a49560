// Marking and detaching a column that a binding has lent out.
#include "support/fixture.h"
#include "world/binding.h"

QN_COMPONENT(Heat, (int32_t, degrees));
QN_TAG(Cold);

enum {
    COUNT = 200
};

static void spawn_warm(const fixture *test, qn_entity *entities) {
    qn_register(test->world, Heat, .is.sparse = test->sparse);
    assert_ok(QN_REGISTER(test->world, Cold));
    for (int32_t i = 0; i < COUNT; i++) {
        entities[i] = qn_spawn(test->world, QN(Heat, {i}));
    }
}

static int64_t sum_of_matches(qn_query *query) {
    int64_t sum = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        const Heat *heat = qn_read(&it, Heat);
        for (size_t i = 0; i < it.count; i++) {
            sum += heat[i].degrees;
        }
    }
    return sum;
}

static void a_mark_reaches_just_its_rows(void **state) {
    fixture *test = *state;
    qn_entity entities[COUNT];
    spawn_warm(test, entities);
    qn_query *changed = fixture_query(test, "Heat, >Heat");
    sum_of_matches(changed);

    assert_ok(qn_column_mark_id(test->world, entities[63], QN_ID(Heat), 3));
    assert_int_equal(sum_of_matches(changed), 63 + 64 + 65);
    assert_refused(test, qn_column_mark_id(test->world, entities[1], QN_ID(Heat), COUNT),
                   QN_ERROR_INVALID, "199 lie in that row");
    assert_refused(test, qn_column_mark_id(test->world, entities[0], QN_ID(Cold), 1),
                   QN_ERROR_NOT_FOUND, "has no Cold");
    assert_int_equal(qn_query_count(changed), 0);
}

static void a_detached_block_keeps_its_values_and_is_no_part_of_the_world(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_entity entities[COUNT];
    spawn_warm(test, entities);
    qn_query *all = fixture_query(test, "Heat");
    qn_query *changed = fixture_query(test, "Heat, >Heat");
    const int64_t sum = sum_of_matches(changed);
    assert_int_equal(sum_of_matches(all), sum);
    Heat *old = (Heat *)qn_get(world, entities[0], Heat);

    qn_detached_block block;
    assert_ok(qn_column_detach_id(world, entities[7], QN_ID(Heat), &block));
    assert_true((char *)old >= (char *)block.memory);
    assert_true((char *)(old + COUNT) <= (char *)block.memory + block.size);
    old[1].degrees = -1;
    assert_int_equal(sum_of_matches(all), sum);
    assert_int_equal(qn_get(world, entities[1], Heat)->degrees, 1);
    assert_int_equal(qn_query_count(changed), 0);

    assert_ok(qn_despawn(world, entities[0]));
    assert_int_equal(old[0].degrees, 0);
    assert_int_equal(old[COUNT - 1].degrees, COUNT - 1);
    qn_memory_resize(world, block.memory, 0);
}

static void without_memory_the_column_stays_where_it_is(void **state) {
    fixture *test = *state;
    qn_entity entities[COUNT];
    spawn_warm(test, entities);
    const Heat *before = qn_get(test->world, entities[0], Heat);

    qn_detached_block block;
    allocator_fail(&test->allocator, 1, FAIL_ONCE);
    assert_refused(test, qn_column_detach_id(test->world, entities[0], QN_ID(Heat), &block),
                   QN_ERROR_MEMORY, "memory");
    assert_null(block.memory);
    assert_ptr_equal(qn_get(test->world, entities[0], Heat), before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_mark_reaches_just_its_rows),
        STORAGE_TESTS(a_detached_block_keeps_its_values_and_is_no_part_of_the_world),
        STORAGE_TESTS(without_memory_the_column_stays_where_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
