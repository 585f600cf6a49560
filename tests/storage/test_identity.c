#include "support/fixture.h"

QN_COMPONENT(Count, (int32_t, n));

static void assert_stale(fixture *test, qn_entity entity) {
    qn_world *world = test->world;
    assert_false(qn_alive(world, entity));
    assert_false(qn_has(world, entity, Count));
    assert_null(qn_get(world, entity, Count));
    assert_reported(test, QN_ERROR_DEAD, "");
    assert_null(qn_access(qn_accessor_of(world, Count), entity, Count));
    assert_reported(test, QN_ERROR_DEAD, "");
    assert_refused(test, qn_set(world, entity, Count, {-1}), QN_ERROR_DEAD, "");
    assert_refused(test, qn_despawn(world, entity), QN_ERROR_DEAD, "");
}

static qn_entity handle(uint32_t slot, uint32_t generation) {
    return (qn_entity)generation << 32 | slot;
}

static void a_dead_handle_stays_dead_while_its_slot_is_used_70000_times(void **state) {
    fixture *test = *state;
    qn_register(test->world, Count, .is.sparse = test->sparse);
    const qn_entity first = qn_spawn(test->world, QN(Count));
    assert_ok(qn_despawn(test->world, first));
    for (int32_t i = 0; i < 70000; i++) {
        const qn_entity next = qn_spawn(test->world, QN(Count, {i}));
        assert_int_equal(qn_entity_slot(next), qn_entity_slot(first));
        assert_stale(test, first);
        assert_int_equal(qn_get(test->world, next, Count)->n, i);
        assert_ok(qn_despawn(test->world, next));
    }
}

// Ages a free slot, as four thousand million spawns would.
static void force_generation(const qn_world *world, uint32_t slot, uint32_t generation) {
    ((qn_record_ *)world->index_->records)[slot].generation = generation;
}

static void a_slot_is_retired_rather_than_let_its_generation_wrap(void **state) {
    fixture *test = *state;
    qn_register(test->world, Count, .is.sparse = test->sparse);
    qn_entity dead[10] = {qn_spawn(test->world, QN(Count))};
    const uint32_t slot = qn_entity_slot(dead[0]);
    assert_ok(qn_despawn(test->world, dead[0]));
    force_generation(test->world, slot, UINT32_MAX - 3);

    for (size_t i = 1; i < COUNT_OF(dead); i++) {
        dead[i] = qn_spawn(test->world, QN(Count));
        assert_true(qn_alive(test->world, dead[i]));
        for (size_t j = 0; j < i; j++) {
            assert_stale(test, dead[j]);
        }
        assert_ok(i % 2 == 0 ? qn_despawn(test->world, dead[i]) : qn_world_clear(test->world));
    }
    assert_int_equal(qn_entity_slot(dead[1]), slot);
    assert_int_not_equal(qn_entity_slot(dead[COUNT_OF(dead) - 1]), slot);
    assert_stale(test, handle(slot, 0));
    assert_stale(test, handle(slot, UINT32_MAX));
    assert_int_equal(qn_world_get_stats(test->world).entities, 0);
}

static void null_and_invented_handles_are_dead(void **state) {
    fixture *test = *state;
    qn_register(test->world, Count, .is.sparse = test->sparse);
    const qn_entity living = qn_spawn(test->world, QN(Count));
    const qn_entity gone = qn_spawn(test->world, QN(Count));
    assert_ok(qn_despawn(test->world, gone));
    assert_stale(test, 0);
    assert_stale(test, UINT64_MAX);
    assert_stale(test, handle(qn_entity_slot(living), qn_entity_generation(living) + 1));
    assert_stale(test, handle(qn_entity_slot(gone), qn_entity_generation(gone) + 1));
    for (uint32_t generation = 0; generation < 2; generation++) {

        assert_stale(test, handle(qn_entity_slot(gone) + 1, generation));
    }
}

static void clearing_the_world_brings_no_handle_back(void **state) {
    fixture *test = *state;
    qn_register(test->world, Count, .is.sparse = test->sparse);
    qn_entity before[100];
    assert_ok(qn_spawn_many(test->world, COUNT_OF(before), before, QN(Count)));
    assert_ok(qn_world_clear(test->world));
    assert_ok(qn_spawn_many(test->world, 2 * COUNT_OF(before), NULL, QN(Count)));
    for (size_t i = 0; i < COUNT_OF(before); i++) {
        assert_stale(test, before[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_dead_handle_stays_dead_while_its_slot_is_used_70000_times),
        STORAGE_TESTS(a_slot_is_retired_rather_than_let_its_generation_wrap),
        STORAGE_TESTS(null_and_invented_handles_are_dead),
        STORAGE_TESTS(clearing_the_world_brings_no_handle_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
