// Sets of some fields that have to wait, and a queue that is dropped.
#include "support/fixture.h"
#include "world/binding.h"

QN_COMPONENT(Label, (int32_t, size), (qn_string, text));

static qn_status set_size(qn_world *world, qn_entity entity, int32_t size) {
    uint8_t given[sizeof(Label)] = {0};
    memset(given + offsetof(Label, size), 1, sizeof size);
    return qn_set_fields_id(world, entity, QN_ID(Label), sizeof(Label), &(Label){.size = size},
                            given);
}

static void the_other_fields_stay_whichever_allocation_fails(void **state) {
    fixture *test = *state;
    qn_register(test->world, Label, .is.sparse = test->sparse);
    qn_status status = QN_ERROR_MEMORY;
    for (size_t nth = 1; status != QN_OK; nth++) {
        qn_defer_begin(test->world);
        qn_entity entity = qn_spawn(test->world, QN(Label, {1, "kept"}));
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        status = set_size(test->world, entity, 2);
        qn_status applied = qn_defer_end(test->world);
        allocator_recover(&test->allocator);
        status = status != QN_OK ? status : applied;
        if (status == QN_OK || qn_alive(test->world, entity)) {
            const Label *label = qn_get(test->world, entity, Label);
            assert_int_equal(label->size, status == QN_OK ? 2 : 1);
            assert_string_equal(label->text, "kept");
        }
        if (status != QN_OK) {
            assert_reported(test, QN_ERROR_MEMORY, "memory");
        }
    }
}

static void a_cancelled_queue_changes_nothing(void **state) {
    fixture *test = *state;
    qn_register(test->world, Label, .is.sparse = test->sparse);
    qn_entity old = qn_spawn(test->world, QN(Label, {1, "old"}));
    assert_refused(test, qn_defer_cancel(test->world), QN_ERROR_STATE, "outermost");

    qn_defer_begin(test->world);
    qn_entity unborn = qn_spawn(test->world, QN(Label, {2, "new"}));
    assert_ok(set_size(test->world, unborn, 3));
    assert_ok(qn_set_resource(test->world, Label, {4, "dropped"}));
    assert_ok(qn_despawn(test->world, old));
    assert_ok(qn_defer_cancel(test->world));

    assert_false(qn_is_deferred(test->world));
    assert_false(qn_alive(test->world, unborn));
    assert_string_equal(qn_get(test->world, old, Label)->text, "old");
    assert_null(qn_get_resource(test->world, Label));
    assert_ok(qn_set_resource(test->world, Label, {5, "set"}));
    assert_int_equal(qn_get_resource(test->world, Label)->size, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(the_other_fields_stay_whichever_allocation_fails),
        STORAGE_TESTS(a_cancelled_queue_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
