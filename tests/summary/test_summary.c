// Summaries, rule by rule.
#include "query/sample.h"
#include "type/scalar.h"

#include <math.h>
#include <string.h>

QN_COMPONENT(Team, (int32_t, id));
QN_COMPONENT(Wide, (int64_t, large), (uint64_t, huge), (double, real), (bool, flag));
QN_COMPONENT(Owes, (float, gold)); // a relation with one target

static qn_world *prepared(const fixture *test) {
    qn_world *world = sample_world(test);
    qn_register(world, Team, .is.sparse = test->sparse);
    QN_REGISTER(world, Wide);
    qn_register(world, Owes, .is.relation = true);
    return world;
}

static qn_summary *make(fixture *test, qn_query *query, qn_summary_desc desc) {
    qn_summary *summary = qn_summary_create(query, &desc);
    if (summary == NULL) {
        fail_test("no summary: %s", test->error.message);
    }
    return summary;
}

// The rows of the last run, as "1 2; 3 4". It lasts until the next call.
static const char *spell(const qn_summary *summary, size_t rows) {
    static char text[1024];
    qn_writer out = qn_writer_make(text, sizeof text);
    size_t columns = 0;
    qn_summary_columns(summary, &columns);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            qn_write_text(&out, row > 0 && column == 0 ? ";" : "");
            qn_write_text(&out, row + column > 0 ? " " : "");
            qn_write_scalar(&out, qn_summary_get(summary, row, column));
        }
    }
    return text;
}

static const char *run(qn_summary *summary) {
    size_t rows = 0;
    assert_ok(qn_summary_run(summary, &rows));
    return spell(summary, rows);
}

#define SUMMARY(query, ...) \
    run(make(*state, fixture_query(*state, query), (qn_summary_desc){.text = __VA_ARGS__}))

static void spawn_teams(qn_world *world) {
    qn_spawn(world, QN(Health, {.hp = 7}), QN(Team, {2}));
    qn_spawn(world, QN(Health, {.hp = 10}), QN(Team, {1}), QN(Armor, {0.5f}));
    qn_spawn(world, QN(Health, {.hp = 25, .feeling = Feeling_angry}), QN(Team, {1}), QN(Player));
    qn_spawn(world, QN(Health, {.hp = -4}));
}

static void each_measure_works_on_all_matches_and_on_groups(void **state) {
    spawn_teams(prepared(*state));
    const char *all = "count, sum(Health.hp), mean(Health.hp), min(Health.hp), max(Health.hp)";
    assert_string_equal(SUMMARY("Health", all), "4 38 9.5 -4 25");
    assert_string_equal(SUMMARY("Health Team", all, .by = "Team.id"),
                        "1 2 35 17.5 10 25; 2 1 7 7 7 7");
    assert_string_equal(SUMMARY("*, Health.hp > 7", all), "2 35 17.5 10 25");
}

static void absent_values_are_left_out_and_absent_keys_make_the_last_group(void **state) {
    spawn_teams(prepared(*state));
    assert_string_equal(
        SUMMARY("?Team ?Armor, Health",
                "count(Armor.rating), count, sum(Armor.rating), mean(Armor.rating), "
                "min(Armor.rating)",
                .by = "Team.id"),
        "1 1 2 0.5 0.5 0.5; 2 0 1 0 null null; null 0 1 0 null null");
}

static void without_matches_there_is_one_row_unless_there_are_keys(void **state) {
    prepared(*state);
    assert_string_equal(SUMMARY("Health", "count, sum(Health.hp), mean(Health.hp), max(Health.hp)"),
                        "0 0 null null");
    assert_string_equal(SUMMARY("Health", "count", .by = "Health.hp"), "");
}

static void a_nan_spoils_its_measures_and_all_nans_are_one_key(void **state) {
    qn_world *world = prepared(*state);
    const double reals[] = {(double)NAN, -0.0, HUGE_VAL, 0.0, -(double)NAN, -2};
    for (size_t i = 0; i < COUNT_OF(reals); i++) {
        qn_spawn(world, QN(Wide, {.real = reals[i], .flag = i == 0}));
    }
    assert_string_equal(SUMMARY("Wide", "count", .by = "Wide.real"), "-2 1; 0 2; inf 1; nan 2");
    assert_string_equal(SUMMARY("Wide", "count", .by = "Wide.real", .descending = true),
                        "inf 1; 0 2; -2 1; nan 2");
    const char *all = "count(Wide.real), sum(Wide.real), min(Wide.real), max(Wide.real)";
    assert_string_equal(SUMMARY("Wide", all), "6 nan nan nan");
    assert_string_equal(SUMMARY("Wide, Wide.real >= -2", all), "4 inf -2 inf");
    assert_string_equal(SUMMARY("Wide", "sum(Wide.flag), max(Wide.flag)"), "1 true");
}

static void integers_stay_exact_and_reals_lose_nothing_on_the_way(void **state) {
    qn_world *world = prepared(*state);
    qn_spawn(world, QN(Wide, {INT64_MAX, UINT64_MAX - 1, 1e100, true}));
    qn_spawn(world, QN(Wide, {INT64_MAX, 1, 1, true}));
    qn_spawn(world, QN(Wide, {INT64_MIN, 0, -1e100, true}));
    const char *sums = "sum(Wide.large), sum(Wide.huge), sum(Wide.real)";
    assert_string_equal(SUMMARY("Wide", sums), "9223372036854775806 18446744073709551615 1");
    assert_string_equal(SUMMARY("Wide", sums, .by = "Wide.flag"),
                        "true 9223372036854775806 18446744073709551615 1");
    assert_string_equal(SUMMARY("Wide", "min(Wide.large), max(Wide.huge)"),
                        "-9223372036854775808 18446744073709551614");

    qn_spawn(world, QN(Wide, {INT64_MIN, 1, 0, true}));
    qn_spawn(world, QN(Wide, {INT64_MIN, 0, 0, true}));
    qn_summary *beyond =
        make(*state, fixture_query(*state, "Wide"), (qn_summary_desc){.text = sums});
    run(beyond);
    assert_int_equal(qn_summary_get(beyond, 0, 0).kind, QN_SCALAR_REAL);
    assert_exactly(qn_summary_get(beyond, 0, 0).as.real, -0x1p63);
    assert_exactly(qn_summary_get(beyond, 0, 1).as.real, 0x1p64);
}

static void floats_in_long_batches_lose_nothing_either(void **state) {
    qn_world *world = prepared(*state);
    // Each lies a little, or far, beyond what a double can add to the others exactly.
    const float smalls[] = {0x1.000002p-22f, 0x1.000002p-60f, 0x1p-149f};
    for (size_t i = 0; i < COUNT_OF(smalls); i++) {
        assert_ok(qn_world_clear(world));
        for (int row = 0; row < 3072; row++) {
            const float large = row < 2048 ? 0x1.fffffep0f : -0x1.fffffep1f;
            const bool is_small = row == 1000 || row == 1001 || row == 3000;
            qn_spawn(world, QN(Team, {1}),
                     QN(Armor, {is_small ? smalls[i] * (float)(row != 1001) : large}));
        }
        qn_summary *summary = make(*state, fixture_query(*state, "Team Armor"),
                                   (qn_summary_desc){.text = "sum(Armor.rating)", .by = "Team.id"});
        run(summary);
        assert_exactly(qn_summary_get(summary, 0, 1).as.real, 2 * (double)smalls[i]);
    }
}

static void keys_may_be_enums_strings_flags_and_several_at_once(void **state) {
    qn_world *world = prepared(*state);
    spawn_teams(world);
    assert_string_equal(SUMMARY("Health ?Team", "count", .by = "Health.feeling, Team.id"),
                        "\"calm\" 1 1; \"calm\" 2 1; \"calm\" null 1; \"angry\" 1 1");
    assert_string_equal(
        SUMMARY("has(Player) ?Armor, Health", "mean(has(Armor))", .by = "has(Player)"),
        "false 0.3333333333333333; true 0");

    qn_spawn(world, QN(Title, {.text = "sir"}));
    qn_spawn(world, QN(Title, {.text = "dame", .years = {(int32_t[]){4, 9}, 2, 0}}));
    qn_spawn(world, QN(Title, {.text = "sir", .years = {(int32_t[]){5}, 1, 0}}));
    qn_summary *titles =
        make(*state, fixture_query(*state, "Title"),
             (qn_summary_desc){.text = "count, sum(Title.years[0]), max(Title.years[1])",
                               .by = "Title.text"});
    run(titles);
    assert_ok(qn_world_clear(world));
    assert_string_equal(spell(titles, 2), "\"dame\" 1 4 9; \"sir\" 2 5 null");
}

static void it_follows_links_and_reads_resources(void **state) {
    qn_world *world = prepared(*state);
    qn_entity bank = qn_spawn(world, QN(Team, {7}));
    for (int i = 1; i <= 3; i++) {
        qn_entity debtor =
            qn_spawn(world, QN(Health, {.hp = i}), QN(Title, {.giver = i > 1 ? 0 : bank}));
        if (i < 3) {
            assert_ok(qn_link(world, debtor, Owes, bank, {(float)i}));
        }
    }
    qn_summary *debts =
        make(*state, fixture_query(*state, "Health Title ?Owes"),
             (qn_summary_desc){.text = "sum(Owes.gold), count(Title.giver), count", .by = "Owes"});
    run(debts);
    assert_int_equal(qn_summary_get(debts, 0, 0).as.entity, bank);
    assert_contains(spell(debts, 2), " 3 1 2; null 0 0 1");
    assert_string_equal(SUMMARY("Health ?Owes:Team", "sum(Health.hp)", .by = "Owes:Team.id"),
                        "7 3; null 3");
    assert_ok(qn_set_resource(world, Armor, {2}));
    assert_string_equal(SUMMARY("Health res Armor", "sum(res  Armor.rating)"), "6");
}

static void over_a_join_it_takes_each_result_once(void **state) {
    qn_world *world = prepared(*state);
    qn_entity ann = qn_spawn(world, QN(Health, {.hp = 10}), QN(Team, {1}));
    qn_entity bob = qn_spawn(world, QN(Health, {.hp = 20}), QN(Team, {2}));
    qn_entity cat = qn_spawn(world, QN(Health, {.hp = 5}));
    assert_ok(qn_link(world, ann, Likes, bob));
    assert_ok(qn_link(world, ann, Likes, cat));
    assert_ok(qn_link(world, bob, Likes, cat));
    const char *pairs = "@friend:Health Health @friend ?@friend:Team, Likes[@friend]";
    assert_string_equal(
        SUMMARY(pairs, "count, sum(Health.hp), sum(@friend:Health.hp), count(@friend:Team.id)"),
        "3 40 30 1");
    assert_string_equal(SUMMARY(pairs, "max(@this:Health.hp)", .by = "@friend:Team.id"),
                        "2 10; null 20");
    assert_string_equal(SUMMARY("Health, Likes[@friend]", "count, sum(Health.hp)"), "2 30");

    const char *const keys[] = {"@friend", "@this"};
    const qn_entity busiest[] = {cat, ann};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        qn_summary *summary =
            make(*state, fixture_query(*state, pairs),
                 (qn_summary_desc){.text = "count", .by = keys[i], .sort_by = "count"});
        run(summary);
        assert_int_equal(qn_summary_get(summary, 1, 0).as.entity, busiest[i]);
        assert_int_equal(qn_summary_get(summary, 1, 1).as.integer, 2);
    }
}

static void it_reads_what_is_inherited(void **state) {
    qn_world *world = prepared(*state);
    qn_entity base = qn_spawn(world, QN(Health, {.hp = 100}));
    assert_ok(qn_link(world, qn_spawn(world), ChildOf, base));
    assert_ok(qn_link(world, qn_spawn(world, QN(Health, {.hp = 1})), ChildOf, base));
    assert_string_equal(SUMMARY("?ChildOf+:Health ChildOf*:Health",
                                "sum(ChildOf*:Health.hp), sum(ChildOf+:Health.hp)"),
                        "201 200");
}

static void rows_can_be_sorted_by_any_column(void **state) {
    spawn_teams(prepared(*state));
    const char *query = "Health ?Team ?Armor";
    assert_string_equal(SUMMARY(query, "count", .by = "Team.id", .sort_by = "count"),
                        "2 1; null 1; 1 2");
    assert_string_equal(SUMMARY(query, "max(Armor.rating)", .by = "Team.id",
                                .sort_by = " max( Armor.rating )", .descending = true),
                        "1 0.5; 2 null; null null");
}

static void columns_have_labels_and_kinds(void **state) {
    prepared(*state);
    qn_summary *summary = make(
        *state, fixture_query(*state, "Health res Armor"),
        (qn_summary_desc){.text = " count ,min ( res\tArmor.rating ),", .by = "Health.feeling"});
    size_t count = 0;
    const qn_summary_column *columns = qn_summary_columns(summary, &count);
    assert_int_equal(count, 3);
    assert_true(columns[0].is_key && columns[0].kind == QN_KIND_ENUM);
    assert_string_equal(columns[1].label, "count");
    assert_string_equal(columns[2].label, "min(res Armor.rating)");
    assert_true(!columns[2].is_key && columns[2].kind == QN_KIND_F32);
    assert_int_equal(qn_summary_get(summary, 0, 0).kind, QN_SCALAR_NULL);
    assert_reported(*state, QN_ERROR_INVALID, "it has 3 columns and 0 rows");
}

static void it_consumes_changes_and_marks_nothing(void **state) {
    spawn_teams(prepared(*state));
    qn_query *watcher = fixture_query(*state, "Entity, >Health");
    sample_run(watcher);
    qn_summary *summary = make(*state, fixture_query(*state, "mut Health, >Health"),
                               (qn_summary_desc){.text = "sum(.hp)"});
    assert_string_equal(run(summary), "38");
    assert_string_equal(run(summary), "0");
    assert_visits_none(watcher);
}

static void it_follows_a_late_component_and_its_migrations(void **state) {
    fixture *test = *state;
    qn_entity entity = qn_spawn(test->world);
    qn_query *query = sample_query(test, (qn_query_desc){.text = "?Armor", .late = true});
    qn_summary *summary =
        make(test, query,
             (qn_summary_desc){.text = "count, sum(Armor.rating), min(Armor.rating)",
                               .by = "Armor.rating"});
    assert_string_equal(run(summary), "null 1 0 null");
    qn_world *world = prepared(test);
    assert_ok(qn_set(world, entity, Armor, {3}));
    assert_string_equal(run(summary), "3 1 3 3");

    qn_field fields[] = {{.name = "weight", .type = qn_type_primitive(QN_KIND_F64)},
                         {.name = "rating", .type = qn_type_primitive(QN_KIND_U8)}};
    qn_type type = {.name = "Armor", .fields = fields, .count = 2};
    assert_ok(qn_component_migrate(world, &(qn_component_desc){.type = &type}));
    assert_string_equal(run(summary), "3 1 3 3");
    assert_int_equal(qn_summary_get(summary, 0, 2).kind, QN_SCALAR_INT);
    type.count = 1;
    assert_ok(qn_component_migrate(world, &(qn_component_desc){.type = &type}));
    assert_refused(test, qn_summary_run(summary, NULL), QN_ERROR_NOT_FOUND, "rating");
}

static void each_mistake_is_named_with_its_column_and_a_caret(void **state) {
    static const mistake measures[] = {
        {"", "", QN_ERROR_INVALID, "expected a measure"},
        {"count, ", "avg(Health.hp)", QN_ERROR_NOT_FOUND,
         "there are count, sum, mean, min and max"},
        {"sum", "", QN_ERROR_INVALID, "expected '('"},
        {"sum(", "Helth.hp)", QN_ERROR_NOT_FOUND, "did you mean 'Health'"},
        {"sum(Health.", "ph)", QN_ERROR_NOT_FOUND, "did you mean 'hp'"},
        {"sum(Health", ")", QN_ERROR_INVALID, "name one field"},
        {"sum(Health.hp ", "* 2)", QN_ERROR_INVALID, "expected ')'"},
        {"sum(", "Armor.rating)", QN_ERROR_INVALID, "does not fetch Armor"},
        {"max(", "Title.text)", QN_ERROR_INVALID, "expected a number or a bool"},
        {"count ", "count", QN_ERROR_INVALID, "expected ','"},
        {"count, ", "count", QN_ERROR_INVALID, "has this column already"},
    };
    static const mistake keys[] = {
        {"Health.hp, ", "Likes", QN_ERROR_INVALID, "Likes[@target]"},
        {"", "Follows", QN_ERROR_INVALID, "does not fetch Follows"},
        {"", "@friend", QN_ERROR_INVALID, "does not fetch @friend"},
        {"", "@friend:Health.hp", QN_ERROR_INVALID, "does not fetch @friend:Health"},
        {"", "ChildOf*:Health.hp", QN_ERROR_INVALID, "does not fetch ChildOf*:Health"},
        {"", "has(Player)", QN_ERROR_INVALID, "does not fetch has(Player)"},
    };
    static const mistake order = {" ", "cuont", QN_ERROR_NOT_FOUND, "did you mean 'count'"};
    prepared(*state);
    qn_query *query = fixture_query(*state, "Health Title Likes");
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        assert_null(
            qn_summary_create(query, &(qn_summary_desc){.text = mistake_text(&measures[i])}));
        assert_pointed_out(*state, &measures[i]);
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        qn_summary_desc desc = {.text = "count", .by = mistake_text(&keys[i])};
        assert_null(qn_summary_create(query, &desc));
        assert_pointed_out(*state, &keys[i]);
    }
    qn_summary_desc desc = {.text = "count", .sort_by = mistake_text(&order)};
    assert_null(qn_summary_create(query, &desc));
    assert_pointed_out(*state, &order);
}

static size_t bytes_for_groups(fixture *test, int matches, int groups) {
    assert_ok(qn_world_clear(test->world));
    for (int i = 0; i < matches; i++) {
        qn_spawn(test->world, QN(Team, {i % groups * 1000}), QN(Health, {.hp = i}));
    }
    qn_query *query = fixture_query(test, "Team Health, Health.hp != 5");
    sample_run(query);
    const size_t before = test->allocator.live_bytes;
    qn_summary *summary =
        make(test, query, (qn_summary_desc){.text = "mean(Health.hp)", .by = "Team.id"});
    assert_ok(qn_summary_run(summary, NULL));
    const size_t allocations = test->allocator.allocations;
    assert_ok(qn_summary_run(summary, NULL));
    assert_int_equal(test->allocator.allocations, allocations);
    return test->allocator.live_bytes - before;
}

static void memory_follows_the_groups_and_a_second_run_takes_none(void **state) {
    prepared(*state);
    const size_t few = bytes_for_groups(*state, 200, 10);
    assert_int_equal(bytes_for_groups(*state, 20000, 10), few);
    assert_in_range(bytes_for_groups(*state, 20000, 20000), few, few + (size_t)20000 * 256);
}

static void any_allocation_may_fail_and_then_no_change_is_consumed(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    for (int i = 0; i < 1500; i++) {
        char text[] = {(char)('a' + i % 26), '\0'};
        qn_spawn(world, QN(Health, {.hp = i}), QN(Title, {.text = text}));
    }
    qn_query *query = fixture_query(test, "Health Title, >Health");
    const qn_summary_desc desc = {.text = "count, max(Health.hp)",
                                  .by = "Title.text, Health.feeling, Health.hp",
                                  .sort_by = "count"};
    size_t rows = 0;
    size_t nth = 1;
    for (qn_status status = QN_ERROR_MEMORY; status != QN_OK; nth++) {
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        qn_summary *summary = qn_summary_create(query, &desc);
        status = qn_summary_run(summary, &rows);
        if (status != QN_OK) {
            assert_reported(test, QN_ERROR_MEMORY, "memory");
            assert_int_equal(rows, 0);
        }
        qn_summary_destroy(summary);
    }
    allocator_recover(&test->allocator);
    assert_true(nth > 20);
    assert_int_equal(rows, 1500);
}

static void take_census(qn_iter *it, void *context) {
    qn_summary **summary = context;
    if (*summary == NULL) {
        *summary = qn_summary_create(qn_system_query(it, 0),
                                     &(qn_summary_desc){.text = "sum(Health.hp)", .by = "Team.id"});
    }
    qn_summary_run(*summary, NULL);
}

static void heal_all(qn_iter *it, void *context) {
    (void)context;
    Health *health = qn_write(it, Health);
    for (size_t i = 0; i < it->count; i++) {
        health[i].hp++;
    }
}

static void a_system_may_use_the_summaries_of_its_own_queries_alone(void **state) {
    (void)state;
    fixture test = {0};
    fixture_open(&test, &(qn_world_desc){.threads = 2});
    qn_world *world = prepared(&test);
    spawn_teams(world);
    qn_summary *summary = NULL;
    qn_system_desc census = {
        .name = "census", .query = "Health Team", .run = take_census, .context = &summary};
    assert_ok(qn_system_add(
        world, &(qn_system_desc){.name = "heal", .query = "mut Health", .batch = heal_all}));
    assert_ok(qn_system_add(world, &census));
    assert_ok(qn_step(world, 1));
    assert_ok(qn_step(world, 1));
    assert_string_equal(spell(summary, 2), "1 39; 2 9");

    summary = make(&test, fixture_query(&test, "Health"), (qn_summary_desc){.text = "count"});
    qn_step(world, 1);
    assert_reported(&test, QN_ERROR_STATE, "only the summaries of its own queries");
    summary = NULL;
    census.run = NULL;
    census.batch = take_census;
    census.parallel = true;
    assert_ok(qn_system_add(world, &census));
    assert_refused(&test, qn_step(world, 1), QN_ERROR_STATE, "a parallel one none");
    fixture_close(&test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(each_measure_works_on_all_matches_and_on_groups),
        STORAGE_TESTS(absent_values_are_left_out_and_absent_keys_make_the_last_group),
        WORLD_TEST(without_matches_there_is_one_row_unless_there_are_keys),
        WORLD_TEST(a_nan_spoils_its_measures_and_all_nans_are_one_key),
        WORLD_TEST(integers_stay_exact_and_reals_lose_nothing_on_the_way),
        WORLD_TEST(floats_in_long_batches_lose_nothing_either),
        STORAGE_TESTS(keys_may_be_enums_strings_flags_and_several_at_once),
        STORAGE_TESTS(it_follows_links_and_reads_resources),
        STORAGE_TESTS(over_a_join_it_takes_each_result_once),
        STORAGE_TESTS(it_reads_what_is_inherited),
        WORLD_TEST(rows_can_be_sorted_by_any_column),
        WORLD_TEST(columns_have_labels_and_kinds),
        STORAGE_TESTS(it_consumes_changes_and_marks_nothing),
        STORAGE_TESTS(it_follows_a_late_component_and_its_migrations),
        WORLD_TEST(each_mistake_is_named_with_its_column_and_a_caret),
        WORLD_TEST(memory_follows_the_groups_and_a_second_run_takes_none),
        WORLD_TEST(any_allocation_may_fail_and_then_no_change_is_consumed),
        cmocka_unit_test(a_system_may_use_the_summaries_of_its_own_queries_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
