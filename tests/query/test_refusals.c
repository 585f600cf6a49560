// A loop that asks for more than its query fetches is told so, and harms nothing.
#include "support/fixture.h"

QN_COMPONENT(Fuel, (int32_t, litres));
QN_COMPONENT(Range, (int32_t, miles));
QN_COMPONENT(Plate, (qn_string, text), (int32_t, digits, QN_LIST));
QN_COMPONENT(Unheard, (double, value));

enum {
    CARS = 300
};

static qn_entity prepare(fixture *test) {
    qn_world *world = test->world;
    qn_register(world, Fuel, .is.sparse = test->sparse);
    qn_register(world, Plate, .is.sparse = test->sparse,
                .fields = {{.name = "text", QN_DEFAULT(qn_string, "unissued")}});
    assert_ok(QN_REGISTER(world, Range));
    qn_entity car = 0;
    for (int i = 0; i < CARS; i++) {
        car = qn_spawn(world, QN(Fuel, {40}), QN(Range, {500}), QN(Plate, {.text = "issued"}));
    }
    assert_ok(qn_set_resource(world, Range, {9}));
    return car;
}

static void assert_untouched(fixture *test) {
    const char *same = "Fuel.litres == 40 Range.miles == 500 Plate.text == \"issued\"";
    assert_int_equal(qn_query_count(fixture_query(test, same)), CARS);
    assert_int_equal(qn_get_resource(test->world, Range)->miles, 9);
}

static void burn(qn_iter *it, void *context) {
    (void)context;
    Fuel *fuel = qn_write(it, Fuel);
    Range *range = qn_write(it, Range);
    for (size_t i = 0; i < it->count; i++) {
        range[i].miles = --fuel[i].litres * 10;
    }
}

static void a_system_without_mut_fails_its_steps_and_is_reported_once(void **state) {
    (void)state;
    const char *queries[] = {"Fuel mut Range", "mut Range"};
    for (uint32_t i = 0; i < 8; i++) {
        fixture test = {0};
        fixture_open(&test, &(qn_world_desc){.threads = 1 + i % 2, .checks = QN_CHECKS_OFF});
        test.sparse = i / 2 % 2;
        prepare(&test);
        assert_ok(qn_system_add(test.world, &(qn_system_desc){.name = "burn",
                                                              .query = queries[i / 4],
                                                              .batch = burn,
                                                              .parallel = true,
                                                              .grain = 64}));
        assert_status(qn_step(test.world, 0), QN_ERROR_INVALID);
        assert_status(qn_step(test.world, 0), QN_ERROR_INVALID);
        assert_int_equal(test.unclaimed_errors, 1);
        assert_reported(&test, QN_ERROR_INVALID, "does not fetch mut Fuel");
        assert_untouched(&test);
        fixture_close(&test);
    }
}

// It notes the count first, and so goes through all the rows whatever becomes of the batch.
static qn_status overreach(fixture *test, qn_query *query) {
    qn_iter it = qn_query_iter(query);
    while (qn_next(&it)) {
        const size_t count = it.count;
        Fuel *fuel = qn_write(&it, Fuel);
        Plate *plate = qn_write_unmarked(&it, Plate);
        Unheard *unheard = qn_write(&it, Unheard);
        Range *best = qn_write_resource(&it, Range);
        const Range *range = qn_read(&it, Range);
        const Fuel *const *towed = qn_read_target(&it, ChildOf, Fuel);
        int64_t *wider = qn_write_id(&it, QN_ID(Fuel), sizeof *wider);
        assert_int_equal(it.count, 0);
        if (!fuel || !plate || !unheard || !best || !range || !towed || !wider) {
            assert_true(test->allocator.refusals > 0);
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            fuel[i].litres = range[i].miles + towed[i]->litres;
            best->miles = fuel[i].litres;
            unheard[i].value = 1;
            wider[i] = -1;
        }
        qn_string_set(it.world, &plate[count - 1].text, "forged");
    }
    return it.status;
}

static void every_refused_pointer_leads_to_spare_values(void **state) {
    fixture *test = *state;
    prepare(test);
    qn_query *query = fixture_query(test, "Fuel Plate res Range");
    assert_status(overreach(test, query), QN_ERROR_INVALID);
    assert_int_equal(test->unclaimed_errors, 6);
    assert_reported(test, QN_ERROR_INVALID, "does not fetch that relation");
    size_t bytes = test->allocator.live_bytes;
    assert_status(overreach(test, query), QN_ERROR_INVALID);
    assert_int_equal(test->allocator.live_bytes, bytes);
    assert_int_equal(test->unclaimed_errors, 0);
    assert_untouched(test);
}

static void what_it_may_write_is_still_marked(void **state) {
    fixture *test = *state;
    prepare(test);
    qn_query *changed = fixture_query(test, ">Fuel");
    for (qn_iter it = qn_query_iter(changed); qn_next(&it);) {
    }
    for (qn_iter it = qn_query_iter(fixture_query(test, "mut Fuel")); qn_next(&it);) {
        const size_t count = it.count;
        assert_non_null(qn_write(&it, Range));
        qn_write(&it, Fuel)[count - 1].litres = 0;
    }
    assert_reported(test, QN_ERROR_INVALID, "does not fetch mut Range");
    assert_int_equal(qn_query_count(changed), CARS);
}

static void another_size_is_refused(void **state) {
    fixture *test = *state;
    qn_entity car = prepare(test);
    qn_iter it;
    assert_int_equal(qn_query_match(fixture_query(test, "mut Fuel"), car, &it), QN_MATCH_YES);
    *(int64_t *)qn_write_id(&it, QN_ID(Fuel), sizeof(int64_t)) = -1;
    assert_refused(test, qn_iter_end(&it), QN_ERROR_INVALID, "Fuel has the size 4");
    assert_untouched(test);
}

static void spare_values_survive_every_failed_allocation(void **state) {
    (void)state;
    bool failed = true;
    for (size_t nth = 1; failed; nth++) {
        fixture test = {0};
        fixture_open(&test, NULL);
        prepare(&test);
        qn_query *query = fixture_query(&test, "Fuel Plate res Range, Fuel.litres == $few");
        assert_ok(qn_query_bind(query, "few", qn_scalar_int(1)));
        qn_entity few = qn_spawn(test.world, QN(Fuel, {1}), QN(Plate));
        assert_int_equal(qn_query_count(query), 1);
        allocator_fail(&test.allocator, nth, FAIL_ONCE);
        assert_status(overreach(&test, query), QN_ERROR_INVALID);
        failed = test.allocator.refusals > 0;
        allocator_recover(&test.allocator);
        assert_string_equal(qn_get(test.world, few, Plate)->text, "unissued");
        test.unclaimed_errors = 0;
        fixture_close(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_system_without_mut_fails_its_steps_and_is_reported_once),
        STORAGE_TESTS(every_refused_pointer_leads_to_spare_values),
        STORAGE_TESTS(what_it_may_write_is_still_marked),
        STORAGE_TESTS(another_size_is_refused),
        cmocka_unit_test(spare_values_survive_every_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
