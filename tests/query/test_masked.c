// Masked runs: in loops, in systems and under updates.
#include "sample.h"

#include <string.h>

enum {
    CROWD = 2 * QN_MAX_MASKED_ROWS + 100
};

static qn_entity crowd[CROWD];

// Every third has no health, and is the only kind to have an Armor rating of 1.
static qn_world *with_crowd(const fixture *test) {
    qn_world *world = sample_world(test);
    for (int32_t i = 0; i < CROWD; i++) {
        crowd[i] = qn_spawn(world, QN(Health, {.hp = i % 3}), QN(Armor, {i % 3 == 0 ? 1.0F : 0}));
    }
    return world;
}

static qn_query *caught_up_reader(fixture *test) {
    qn_query *reader = fixture_query(test, "Entity, >Armor");
    assert_int_equal(sample_run(reader), CROWD);
    return reader;
}

static void assert_every_third_is_repaired(const fixture *test, qn_query *reader) {
    for (int i = 0; i < CROWD; i++) {
        bool selected = i % 3 == 0;
        assert_true(qn_get(test->world, crowd[i], Armor)->rating == (selected ? 2.0F : 0));
        assert_int_equal(qn_query_match(reader, crowd[i], NULL),
                         selected ? QN_MATCH_YES : QN_MATCH_NO);
    }
}

static void repair(qn_iter *it, void *context) {
    (void)context;
    Armor *armor = qn_write(it, Armor);
    qn_mask mask;
    qn_batch_mask(it, &mask);
    for (size_t i = 0; i < it->count; i++) {
        armor[i].rating += (float)mask.selected[i];
    }
}

static void a_write_marks_only_the_selected_rows(void **state) {
    fixture *test = *state;
    with_crowd(test);
    qn_query *reader = caught_up_reader(test);
    qn_query *query = fixture_query(test, "mut Armor, Health.hp == 0");
    size_t batches = 0;
    for (qn_iter it = qn_query_iter_masked(query); qn_next(&it); batches++) {
        repair(&it, NULL);
    }
    assert_every_third_is_repaired(test, reader);
    // A sparse value lies apart from its neighbours' in the table.
    assert_int_equal(batches, test->sparse ? (CROWD + 2) / 3 : 3);
}

static void an_update_writes_marks_and_counts_only_its_matches(void **state) {
    fixture *test = *state;
    with_crowd(test);
    qn_query *reader = caught_up_reader(test);
    qn_update *update =
        qn_update_create(fixture_query(test, "mut Armor, Health.hp == 0"), "Armor.rating += 1");
    size_t matches;
    assert_ok(qn_update_run(update, &matches));
    assert_int_equal(matches, (CROWD + 2) / 3);
    assert_every_third_is_repaired(test, reader);
}

static void an_update_skips_the_gaps_with_strings_and_lists_too(void **state) {
    fixture *test = *state;
    qn_world *world = with_crowd(test);
    for (int i = 0; i < CROWD; i++) {
        assert_ok(qn_add(world, crowd[i], Title));
        if (i % 2 == 0) {
            int32_t year = 1;
            assert_ok(qn_set(world, crowd[i], Title, {.years = {.items = &year, .count = 1}}));
        }
    }
    qn_update *update = qn_update_create(fixture_query(test, "mut Title Armor, Health.hp == 0"),
                                         "Title.text = 'fallen', Title.years[0] += Armor.rating");
    assert_ok(qn_update_run(update, NULL));
    for (int i = 0; i < CROWD; i++) {
        const Title *title = qn_get(world, crowd[i], Title);
        bool selected = i % 3 == 0;
        assert_string_equal(title->text, selected ? "fallen" : "");
        if (i % 2 == 0) {
            assert_int_equal(title->years.items[0], 1 + selected);
        }
    }
}

static void a_masked_system_gives_one_result_on_any_number_of_threads(void **state) {
    (void)state;
    for (uint32_t threads = 1; threads <= 3; threads++) {
        fixture test = {0};
        fixture_open(&test,
                     &(qn_world_desc){.threads = threads,
                                      .checks = threads == 2 ? QN_CHECKS_ON : QN_CHECKS_OFF});
        with_crowd(&test);
        qn_query *reader = caught_up_reader(&test);
        assert_ok(qn_system_add(test.world,
                                &(qn_system_desc){"repair", .query = "mut Armor, Health.hp == 0",
                                                  .masked = true, .batch = repair, .parallel = true,
                                                  .grain = 192}));
        assert_ok(qn_step(test.world, 1));
        assert_every_third_is_repaired(&test, reader);
        fixture_close(&test);
    }
}

static void count_rows(qn_iter *it, void *context) {
    *(size_t *)context += it->count;
}

static void a_system_is_handed_no_row_that_another_may_be_writing(void **state) {
    fixture *test = *state;
    qn_world *world = with_crowd(test);
    for (int i = 0; i < CROWD; i += 2) {
        assert_ok(qn_link(world, crowd[i], Follows, crowd[1]));
    }
    size_t rows[2] = {0};
    assert_ok(qn_system_add(world,
                            &(qn_system_desc){"with", .query = "mut Armor, Follows", .masked = true,
                                              .batch = count_rows, .context = &rows[0]}));
    assert_ok(qn_system_add(world, &(qn_system_desc){"without", .query = "mut Armor, !Follows",
                                                     .masked = true, .batch = count_rows,
                                                     .context = &rows[1]}));
    assert_ok(qn_step(world, 1));
    assert_int_equal(rows[0], CROWD / 2);
    assert_int_equal(rows[1], CROWD / 2);
}

static void repair_all(qn_iter *it, void *context) {
    (void)context;
    Armor *armor = qn_write(it, Armor);
    for (size_t i = 0; i < it->count; i++) {
        armor[i].rating++;
    }
}

static void the_checks_find_a_write_to_a_row_that_is_not_selected(void **state) {
    (void)state;
    fixture test = {0};
    fixture_open(&test, &(qn_world_desc){.checks = QN_CHECKS_ON});
    with_crowd(&test);
    caught_up_reader(&test);
    assert_ok(
        qn_system_add(test.world, &(qn_system_desc){"repair", .query = "mut Armor, Health.hp == 0",
                                                    .masked = true, .batch = repair_all}));
    assert_refused(&test, qn_step(test.world, 1), QN_ERROR_INVALID, "marks the selected rows");
    fixture_close(&test);
}

static void any_other_run_has_no_selected_rows(void **state) {
    fixture *test = *state;
    with_crowd(test);
    qn_query *query = fixture_query(test, "Armor");
    qn_iter it = qn_query_iter(query);
    assert_true(qn_next(&it));
    qn_mask mask;
    memset(&mask, 1, sizeof mask);
    qn_batch_mask(&it, &mask);
    assert_refused(test, it.status, QN_ERROR_INVALID, "is not masked");
    assert_int_equal(it.count, 0);
    assert_null(memchr(mask.selected, 1, sizeof mask.selected));

    it = qn_query_iter_masked(query);
    qn_row_list list = {.count = 1};
    qn_batch_rows(&it, &list);
    assert_refused(test, it.status, QN_ERROR_STATE, "at no batch");
    assert_int_equal(list.count, 0);

    it = qn_query_iter_masked(NULL);
    assert_false(qn_next(&it));
    assert_status(it.status, QN_ERROR_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_write_marks_only_the_selected_rows),
        STORAGE_TESTS(an_update_writes_marks_and_counts_only_its_matches),
        STORAGE_TESTS(an_update_skips_the_gaps_with_strings_and_lists_too),
        cmocka_unit_test(a_masked_system_gives_one_result_on_any_number_of_threads),
        WORLD_TEST(a_system_is_handed_no_row_that_another_may_be_writing),
        cmocka_unit_test(the_checks_find_a_write_to_a_row_that_is_not_selected),
        WORLD_TEST(any_other_run_has_no_selected_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
