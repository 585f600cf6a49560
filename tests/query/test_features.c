// Comparisons, parameters, late names, `*`, sorting, despawning, and the use of memory.
#include "sample.h"

#include <math.h>

QN_COMPONENT(Serial, (uint64_t, number), (bool, valid));

static size_t count_of(fixture *test, const char *text) {
    return sample_run(fixture_query(test, text));
}

static void comparisons_are_exact_and_false_on_what_is_missing(void **state) {
    static const struct {
        const char *text;
        size_t count;
    } cases[] = {
        {"Armor.rating == 0.1", 1},
        {"Armor.rating != 0.1", 1},
        {"Armor.rating <= inf", 1},
        {"Armor.rating == nan", 0},
        {"!Armor.rating > 0", 2},
        {"Health.hp > 16777216.5 Health.hp < 16777218", 1},
        {"Health.feeling == angry Health.feeling > calm", 1},
        {"Serial.number == 18446744073709551615", 1},
        {"Serial.number == 18446744073709551614", 0},
        {"Serial.number > -1 Serial.valid == true", 1},
        {"Title.text > 'king' Title.text < \"kinh\" Title.giver == null", 1},
        {"Title.years[0] == 1066", 1},
        {"Title.years[1] != 1066", 0},
    };
    qn_world *world = sample_world(*state);
    QN_REGISTER(world, Serial);
    int32_t year = 1066;
    qn_spawn(world, QN(Armor, {0.1f}), QN(Health, {.hp = 16777217, .feeling = Feeling_angry}));
    qn_spawn(world, QN(Armor, {NAN}), QN(Serial, {UINT64_MAX, true}));
    qn_spawn(world, QN(Title, {"kingmaker", 0, {&year, 1, 0}}));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (count_of(*state, cases[i].text) != cases[i].count) {
            fail_test("\"%s\" does not match %zu", cases[i].text, cases[i].count);
        }
    }
}

static void a_run_needs_every_parameter_to_have_a_value_that_suits(void **state) {
    fixture *test = *state;
    qn_entity sir = qn_spawn(sample_world(test), QN(Health, {.hp = 3}), QN(Title, {.text = "sir"}));
    qn_query *query = fixture_query(test, "Health.hp < $most Title.text == $title");
    assert_string_equal(qn_query_parameter(query, 1), "title");
    assert_null(qn_query_parameter(query, 2));
    assert_refused(test, qn_query_bind(query, "mots", qn_scalar_int(4)), QN_ERROR_NOT_FOUND,
                   "did you mean 'most'");
    assert_ok(qn_query_bind(query, "most", qn_scalar_real(3.5)));
    assert_refused(test, qn_query_iter(query).status, QN_ERROR_STATE, "$title has not been given");
    assert_ok(qn_query_bind(query, "title", qn_scalar_int(1)));
    assert_refused(test, qn_query_iter(query).status, QN_ERROR_INVALID, "the parameter $title");
    char title[] = "sir";
    assert_ok(qn_query_bind(query, "$title", qn_scalar_string(title)));
    title[0] = 'f';
    assert_visits(query, sir);

    qn_iter it = qn_query_iter(query);
    assert_ok(qn_query_bind(query, "most", qn_scalar_int(3)));
    assert_false(qn_next(&it));
    assert_refused(test, it.status, QN_ERROR_STATE, "its parameters");
    assert_visits_none(query);
}

static void a_late_name_is_absent_until_it_is_registered(void **state) {
    static const struct {
        const char *text;
        size_t before;
        size_t after;
    } cases[] = {{"Armor", 0, 1},           {"?Armor has(Player)", 2, 2}, {"!Armor", 2, 1},
                 {">Armor", 0, 1},          {"Armor.rating > 1", 0, 1},   {"Follows:Armor", 0, 1},
                 {"!Follows+{Armor}", 2, 1}};
    fixture *test = *state;
    qn_entity leader = qn_spawn(test->world);
    qn_entity follower = qn_spawn(test->world);
    qn_query *queries[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        queries[i] = sample_query(test, (qn_query_desc){.text = cases[i].text, .late = true});
        assert_int_equal(sample_run(queries[i]), cases[i].before);
    }
    qn_query *wrong = sample_query(test, (qn_query_desc){.text = "Armor.ratng > 1", .late = true});
    qn_world *world = sample_world(test);
    assert_ok(qn_set(world, leader, Armor, {2}));
    assert_ok(qn_link(world, follower, Follows, leader));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(sample_run(queries[i]), cases[i].after);
    }
    assert_refused(test, qn_query_iter(wrong).status, QN_ERROR_NOT_FOUND, "did you mean 'rating'");
}

static void a_star_gives_every_component_but_those_excepted(void **state) {
    fixture *test = *state;
    qn_world *world = sample_world(test);
    qn_query *query = fixture_query(test, "mut * except(Title) has(Title)");
    qn_register(world, Serial, .is.sparse = test->sparse);
    qn_entity entities[70];
    assert_ok(qn_spawn_many(world, COUNT_OF(entities), entities, QN(Title)));
    for (size_t i = COUNT_OF(entities); i > 0; i -= 2) {
        assert_ok(qn_add(world, entities[i - 1], Serial));
    }
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        Serial *serials = qn_write(&it, Serial);
        for (size_t row = 0; serials != NULL && row < it.count; row++) {
            serials[row].number = it.entities[row];
        }
        assert_null(qn_read(&it, Health));
        assert_true(qn_batch_has(&it, Title));
        (void)qn_read(&it, Title);
        assert_status(it.status, QN_ERROR_INVALID);
    }
    assert_reported(test, QN_ERROR_INVALID, "does not fetch Title");
    for (size_t i = 1; i < COUNT_OF(entities); i += 2) {
        assert_int_equal(qn_get(world, entities[i], Serial)->number, entities[i]);
    }
}

static void sorting_is_stable_in_both_directions_and_follows_the_values(void **state) {
    fixture *test = *state;
    qn_world *world = sample_world(test);
    const Armor armors[] = {{2}, {NAN}, {1}, {2}, {-1}};
    qn_entity e[COUNT_OF(armors)];
    assert_ok(qn_spawn_many(world, COUNT_OF(e), e, QN_ARRAY(Armor, armors)));
    qn_spawn(world);
    qn_query_desc desc = {.text = "Entity", .sort_by = "Armor.rating"};
    qn_query *rising = sample_query(test, desc);
    desc.descending = true;
    assert_visits(rising, e[4], e[2], e[0], e[3], e[1]);
    assert_visits(sample_query(test, desc), e[0], e[3], e[2], e[4], e[1]);
    qn_get_mut(world, e[3], Armor)->rating = 0;
    assert_visits(rising, e[4], e[3], e[2], e[0], e[1]);

    desc.sort_by = "Armor";
    assert_null(qn_query_create(world, &desc));
    assert_reported(test, QN_ERROR_INVALID, "name one field");
    desc = (qn_query_desc){.text = "mut Armor ChildOf:Armor", .sort_by = "Armor.rating"};
    assert_null(qn_query_create(world, &desc));
    assert_reported(test, QN_ERROR_CONFLICT, "cannot also be sorted");
}

static void despawning_takes_every_match_with_what_it_owns(void **state) {
    qn_world *world = sample_world(*state);
    qn_entity parent = qn_spawn(world, QN(Health));
    qn_entity child = qn_spawn(world, QN(Health));
    qn_entity grandchild = qn_spawn(world);
    qn_entity well = qn_spawn(world, QN(Health, {.hp = 1}));
    assert_ok(qn_link(world, child, ChildOf, parent));
    assert_ok(qn_link(world, grandchild, ChildOf, child));
    assert_ok(qn_set_resource(world, Health, {.hp = 0}));
    qn_query *dying = fixture_query(*state, "Health.hp <= 0");
    assert_ok(qn_query_despawn(dying));
    assert_ok(qn_query_despawn(fixture_query(*state, "res Health")));
    assert_visits(fixture_query(*state, "Entity"), well);
    assert_non_null(qn_get_resource(world, Health));
    assert_int_equal(qn_query_match(dying, child, NULL), QN_MATCH_DEAD);
    assert_int_equal(qn_query_match(dying, well, NULL), QN_MATCH_NO);
}

static void raise_family(qn_world *world, int size) {
    qn_entity parent = qn_spawn(world, QN(Name, {"root"}), QN(Armor));
    for (int i = 0; i < size; i++) {
        qn_entity child = qn_spawn(world, QN(Health, {.hp = i % 7}));
        assert_ok(qn_link(world, child, ChildOf, parent));
        assert_ok(qn_link(world, child, Likes, parent));
        assert_ok(i % 2 == 0 ? qn_add(world, child, Player) : QN_OK);
        assert_ok(i % 3 == 0 ? qn_add(world, child, Enemy) : QN_OK);
        parent = i % 5 == 0 ? child : parent;
    }
    assert_ok(qn_set_resource(world, Armor, {1}));
}

static const qn_query_desc plain_queries[] = {
    {.text = "mut Health ?Armor has(Enemy) res Armor"},
    {.text = "mut *, Player | Enemy !Health.hp > 2"},
    {.text = "any(mut Health Armor), +Health | >Armor | >sources(ChildOf)"},
    {.text = "mut Health Likes, Likes{Player} >ChildOf"},
};

static const qn_query_desc buffered_queries[] = {
    {.text = "mut Health, Player", .sort_by = "Health.hp"},
    {.text = "mut Health ?ChildOf:Health ChildOf+:Armor"},
    {.text = "mut Health, ChildOf+[\"root\"] Likes{Likes{Health.hp >= 0}}"},
};

static size_t write_all(qn_query *query) {
    size_t visited = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it); visited += it.count) {
        qn_write(&it, Health);
    }
    return visited;
}

static void iteration_allocates_nothing_even_in_tables_made_since_the_query(void **state) {
    fixture *test = *state;
    qn_world *world = sample_world(test);
    qn_query *queries[COUNT_OF(plain_queries)];
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        queries[i] = sample_query(test, plain_queries[i]);
    }
    raise_family(world, 5000);
    const size_t allocations = test->allocator.allocations;
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        size_t count = qn_query_count(queries[i]);
        assert_true(count > 1000);
        assert_int_equal(write_all(queries[i]), count);
    }
    assert_int_equal(test->allocator.allocations, allocations);
}

static void a_query_with_buffers_allocates_nothing_once_they_have_grown(void **state) {
    fixture *test = *state;
    qn_world *world = sample_world(test);
    raise_family(world, 5000);
    for (size_t i = 0; i < COUNT_OF(buffered_queries); i++) {
        qn_query *query = sample_query(test, buffered_queries[i]);
        size_t count = write_all(query);
        assert_true(count > 1000);
        assert_ok(qn_despawn(world, qn_spawn(world, QN(Health))));
        const size_t allocations = test->allocator.allocations;
        assert_int_equal(write_all(query), count);
        assert_int_equal(test->allocator.allocations, allocations);
    }
}

// Returns false once the allocation to fail is past the last.
static bool starve(qn_query_desc desc, size_t nth, bool sparse) {
    fixture test;
    fixture_open(&test, NULL);
    test.sparse = sparse;
    raise_family(sample_world(&test), 40);
    allocator_fail(&test.allocator, nth, FAIL_ONCE);
    qn_query *query = qn_query_create(test.world, &desc);
    if (qn_query_iter(query).status != QN_OK) {
        assert_reported(&test, QN_ERROR_MEMORY, "memory");
    }
    bool starved = test.allocator.refusals > 0;
    allocator_recover(&test.allocator);
    if (query != NULL) {
        assert_int_equal(sample_run(query), sample_run(sample_query(&test, desc)));
    }
    fixture_close(&test);
    return starved;
}

static void a_query_survives_the_failure_of_any_allocation(void **state) {
    const fixture *test = *state;
    for (size_t i = 0; i < COUNT_OF(plain_queries) + COUNT_OF(buffered_queries); i++) {
        qn_query_desc desc = i < COUNT_OF(plain_queries)
                                 ? plain_queries[i]
                                 : buffered_queries[i - COUNT_OF(plain_queries)];
        size_t nth = 1;
        while (starve(desc, nth, test->sparse)) {
            nth++;
        }
        assert_true(nth > 5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(comparisons_are_exact_and_false_on_what_is_missing),
        WORLD_TEST(a_run_needs_every_parameter_to_have_a_value_that_suits),
        STORAGE_TESTS(a_late_name_is_absent_until_it_is_registered),
        STORAGE_TESTS(a_star_gives_every_component_but_those_excepted),
        STORAGE_TESTS(sorting_is_stable_in_both_directions_and_follows_the_values),
        STORAGE_TESTS(despawning_takes_every_match_with_what_it_owns),
        STORAGE_TESTS(iteration_allocates_nothing_even_in_tables_made_since_the_query),
        STORAGE_TESTS(a_query_with_buffers_allocates_nothing_once_they_have_grown),
        STORAGE_TESTS(a_query_survives_the_failure_of_any_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
