// Text queries over reads, writes, optionals and nested filters, on both storages.
#include "support/fixture.h"
#include "support/random.h"

#include <string.h>

QN_COMPONENT(A, (int32_t, n));
QN_COMPONENT(B, (int32_t, n));
QN_COMPONENT(C, (int32_t, n));
QN_COMPONENT(D, (int32_t, n));
QN_TAG(Hidden);

// Entity number i has the components whose bits are set in i, each with the value i. Within a
// table, runs of several rows alternate with gaps in the sparse components.
enum {
    KINDS = 4,
    MIXES = 1 << KINDS,
    POPULATION = 20 * MIXES,
    EVERY_MIX = (1 << MIXES) - 1,
};

static qn_entity entities[POPULATION];

static qn_component kind_id(int kind) {
    return qn_component_id(&"ABCD"[kind], 1);
}

static bool mix_has(int number, int kind) {
    return (number >> kind & 1) != 0;
}

static qn_world *populate(const fixture *test, unsigned sparse) {
    const qn_type *types[KINDS] = {QN_TYPE(A), QN_TYPE(B), QN_TYPE(C), QN_TYPE(D)};
    for (int kind = 0; kind < KINDS; kind++) {
        qn_component_register(
            test->world,
            &(qn_component_desc){.type = types[kind], .is.sparse = (sparse >> kind & 1) != 0});
    }
    for (int32_t i = 0; i < POPULATION; i++) {
        entities[i] = qn_spawn(test->world);
        for (int kind = 0; kind < KINDS; kind++) {
            if (mix_has(i, kind)) {
                assert_ok(qn_set_id(test->world, entities[i], kind_id(kind), sizeof i, &i));
            }
        }
    }
    return test->world;
}

// On the sparse run, B and D are sparse.
static qn_world *prepared(const fixture *test) {
    return populate(test, test->sparse ? 0xa : 0);
}

static int number_of(qn_entity entity) {
    const int number = (int)(entity - entities[0]);
    assert_in_range(number, 0, POPULATION - 1);
    assert_int_equal(entities[number], entity);
    return number;
}

// A bit for each mix of components.
typedef unsigned mix_set;

static mix_set with(int kind) {
    mix_set mixes = 0;
    for (int mix = 0; mix < MIXES; mix++) {
        mixes |= mix_has(mix, kind) ? 1U << mix : 0;
    }
    return mixes;
}

static void check_values(const qn_query *query, const qn_iter *it) {
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(query, &count);
    for (size_t i = 0; i < count; i++) {
        if (fetches[i].kind != QN_FETCH_VALUE) {
            continue;
        }
        const int32_t *values = qn_read_id(it, fetches[i].component, sizeof *values);
        assert_int_equal(qn_batch_has_id(it, fetches[i].component), values != NULL);
        for (size_t row = 0; row < it->count; row++) {
            const int number = number_of(it->entities[row]);
            assert_int_equal(values != NULL, mix_has(number, fetches[i].name[0] - 'A'));
            assert_true(values == NULL || values[row] == number);
            assert_ptr_equal(qn_iter_item(it, i, row), values != NULL ? values + row : NULL);
        }
    }
}

static void assert_matches(fixture *test, const char *text, mix_set mixes) {
    qn_query *query = fixture_query(test, text);
    int seen[POPULATION] = {0};
    size_t total = 0;
    qn_iter it = qn_query_iter(query);
    for (; qn_next(&it); total += it.count) {
        assert_true(it.count > 0);
        check_values(query, &it);
        for (size_t row = 0; row < it.count; row++) {
            seen[number_of(it.entities[row])]++;
        }
    }
    assert_ok(it.status);
    assert_int_equal(qn_query_count(query), total);
    for (int i = 0; i < POPULATION; i++) {
        const bool matches = (mixes >> i % MIXES & 1) != 0;
        if (seen[i] != matches ||
            (qn_query_match(query, entities[i], NULL) == QN_MATCH_YES) != matches) {
            fail_test("`%s` is wrong about mix %#x, which came %d times", text, i % MIXES, seen[i]);
        }
    }
    qn_query_destroy(query);
}

static void not_and_optional_give_the_same_in_either_storage(void **state) {
    prepared(*state);
    assert_matches(*state, "A, !B", with(0) & ~with(1));
    assert_matches(*state, "A ?B", with(0));
    assert_matches(*state, "B, !A", with(1) & ~with(0));
    assert_matches(*state, "B ?D ?A", with(1));
    assert_matches(*state, "?B", EVERY_MIX);
    assert_matches(*state, "!B", ~with(1));
}

static void and_binds_tighter_than_or_and_an_entity_matches_once(void **state) {
    prepared(*state);
    assert_matches(*state, "Entity, A B | C !D", (with(0) & with(1)) | (with(2) & ~with(3)));
    assert_matches(*state, "A (B | C)", with(0) & (with(1) | with(2)));
    assert_matches(*state, "A | B | D | A", with(0) | with(1) | with(3));
    assert_matches(*state, "B, !B", 0);
    assert_matches(*state, "any(B C)", with(1) | with(2));
}

typedef struct query_text {
    char bytes[4096];
    size_t length;
} query_text;

static void put(query_text *text, const char *part) {
    assert_true(text->length + strlen(part) < sizeof text->bytes);
    memcpy(text->bytes + text->length, part, strlen(part) + 1);
    text->length += strlen(part);
}

static mix_set put_filter(query_text *text, random_source *random, int depth) {
    const int form = depth == 0 ? 0 : random_below(random, 5);
    if (form == 0) {
        const int kind = random_below(random, KINDS);
        put(text, (char[]){(char)('A' + kind), '\0'});
        return with(kind);
    }
    if (form == 1) {
        put(text, "!");
        return ~put_filter(text, random, depth - 1);
    }
    put(text, "(");
    mix_set mixes = put_filter(text, random, depth - 1);
    for (int more = 1 + random_below(random, 2); more > 0; more--) {
        put(text, form == 2 ? " " : " | ");
        const mix_set next = put_filter(text, random, depth - 1);
        mixes = form == 2 ? mixes & next : mixes | next;
    }
    put(text, ")");
    return mixes;
}

static mix_set put_fetches(query_text *text, random_source *random) {
    static const char *const forms[] = {" ", " mut ", " ?", " ?mut "};
    mix_set mixes = EVERY_MIX;
    put(text, "Entity");
    for (int kind = 0; kind < KINDS; kind++) {
        const int form = random_below(random, 8);
        if (form < (int)COUNT_OF(forms)) {
            put(text, forms[form]);
            put(text, (char[]){(char)('A' + kind), '\0'});
            mixes &= form < 2 ? with(kind) : EVERY_MIX;
        }
    }
    return mixes;
}

static void random_queries_agree_with_their_truth_tables_in_every_mix_of_storages(void **state) {
    (void)state;
    random_source random = {1};
    for (unsigned sparse = 0; sparse < MIXES; sparse++) {
        fixture test;
        fixture_open(&test, NULL);
        populate(&test, sparse);
        for (int trial = 0; trial < 150; trial++) {
            query_text text = {0};
            mix_set mixes = put_fetches(&text, &random);
            put(&text, ", ");
            mixes &= put_filter(&text, &random, 4);
            assert_matches(&test, text.bytes, mixes);
        }
        fixture_close(&test);
    }
}

static void writes_reach_the_matching_entities_and_no_others(void **state) {
    qn_world *world = prepared(*state);
    for (qn_iter it = qn_query_iter(fixture_query(*state, "mut A ?mut B, !D")); qn_next(&it);) {
        A *a = qn_write(&it, A);
        B *b = qn_write(&it, B);
        for (size_t i = 0; i < it.count; i++) {
            a[i].n += 1000;
            if (b != NULL) {
                b[i].n += 2000;
            }
        }
    }
    for (int i = 0; i < POPULATION; i++) {
        const bool matched = mix_has(i, 0) && !mix_has(i, 3);
        assert_true(!mix_has(i, 0) || qn_get(world, entities[i], A)->n == i + 1000 * matched);
        assert_true(!mix_has(i, 1) || qn_get(world, entities[i], B)->n == i + 2000 * matched);
    }
}

static void a_table_comes_as_one_batch(void **state) {
    prepared(*state);
    size_t batches = 0;
    for (qn_iter it = qn_query_iter(fixture_query(*state, "A ?B")); qn_next(&it); batches++) {
        assert_int_equal(it.count, POPULATION / MIXES);
    }
    assert_int_equal(batches, MIXES / 2);
}

static void hiding_tags_hide_unless_named_or_allowed(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    qn_query *early = fixture_query(test, "A");
    qn_register(world, Hidden, .is.hides = true, .is.sparse = test->sparse);
    assert_ok(qn_add(world, entities[1], Hidden));
    assert_ok(qn_add(world, entities[3], Disabled));
    assert_ok(qn_set_resource(world, A, {0}));
    const size_t shown = POPULATION / 2 - 2;
    assert_int_equal(qn_query_count(early), shown);
    assert_int_equal(qn_query_count(fixture_query(test, "A, Hidden")), 1);
    assert_int_equal(qn_query_count(fixture_query(test, "A, allow(Hidden)")), shown + 1);
    assert_int_equal(qn_query_count(fixture_query(test, "A ?Disabled")), shown + 1);
    assert_int_equal(qn_query_count(fixture_query(test, "A, IsResource")), 1);
}

static void a_missing_resource_matches_nothing_and_resources_alone_run_once(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    qn_query *both = fixture_query(test, "A res B");
    assert_int_equal(qn_query_count(both), 0);
    assert_ok(qn_set_resource(world, B, {-7}));
    assert_int_equal(qn_query_count(both), POPULATION / 2);
    qn_iter it = qn_query_iter(fixture_query(test, "res B ?res D"));
    assert_true(qn_next(&it));
    assert_int_equal(it.count, 1);
    assert_int_equal(qn_read_resource(&it, B)->n, -7);
    assert_null(qn_read_resource(&it, D));
    assert_false(qn_next(&it));
}

static void a_malformed_query_is_shown_with_a_caret(void **state) {
    fixture *test = *state;
    prepared(test);
    const char *texts[] = {"A, (B", "A, B |", "A, B)", "mut", "A, mut B", "A, !", "A,, B", "A & B"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_null(qn_query_of(test->world, texts[i]));
        assert_reported(test, QN_ERROR_INVALID, texts[i]);
        assert_contains(test->error.message, "^");
    }
    assert_null(qn_query_create(test->world, &(qn_query_desc){.text = "A, !Disabld"}));
    assert_reported(test, QN_ERROR_NOT_FOUND, "Disabled");
}

static void a_loops_changes_wait_for_its_end(void **state) {
    qn_world *world = prepared(*state);
    qn_query *query = fixture_query(*state, "B");
    size_t visited = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it); visited += it.count) {
        for (size_t i = 0; i < it.count; i++) {
            assert_ok(qn_despawn(it.world, it.entities[i]));
            assert_true(qn_alive(world, it.entities[i]));
            assert_int_not_equal(qn_spawn(it.world, QN(B, {-1}), QN(Name)), 0);
        }
    }
    assert_int_equal(visited, POPULATION / 2);
    assert_int_equal(qn_query_match(query, entities[2], NULL), QN_MATCH_DEAD);
    assert_int_equal(qn_query_count(fixture_query(*state, "B, Name")), visited);
    assert_int_equal(qn_query_count(query), visited);
}

static void a_loop_left_early_applies_its_changes_at_its_end_or_the_next_step(void **state) {
    qn_world *world = prepared(*state);
    qn_query *query = fixture_query(*state, "B");
    qn_iter it = qn_query_iter(query);
    assert_true(qn_next(&it));
    assert_ok(qn_despawn(it.world, entities[0]));
    assert_ok(qn_iter_end(&it));
    assert_false(qn_alive(world, entities[0]));
    assert_ok(qn_iter_end(&it));

    it = qn_query_iter(query);
    assert_true(qn_next(&it));
    assert_ok(qn_despawn(it.world, entities[1]));
    assert_true(qn_alive(world, entities[1]));
    assert_ok(qn_step(world, 0));
    assert_false(qn_alive(world, entities[1]));
}

static void a_direct_structural_change_fails_the_next_batch(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    qn_iter it = qn_query_iter(fixture_query(test, "B"));
    assert_true(qn_next(&it));
    assert_ok(qn_set(world, entities[2], B, {5}));
    assert_true(qn_next(&it));
    assert_ok(qn_remove(world, entities[2], B));
    assert_false(qn_next(&it));
    assert_refused(test, it.status, QN_ERROR_STATE, "");
}

static void nested_runs_of_one_query_are_independent_and_allocate_nothing(void **state) {
    fixture *test = *state;
    prepared(test);
    qn_query *query = fixture_query(test, "A ?B, C | D");
    const size_t allocations = test->allocator.allocations;
    size_t pairs = 0;
    for (qn_iter outer = qn_query_iter(query); qn_next(&outer);) {
        for (qn_iter inner = qn_query_iter(query); qn_next(&inner);) {
            pairs += outer.count * inner.count;
        }
    }
    const size_t matches = POPULATION * 3 / 8;
    assert_int_equal(pairs, matches * matches);
    assert_int_equal(test->allocator.allocations, allocations);
}

static void the_first_match_follows_the_order_and_consumes_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = prepared(test);
    qn_query *greatest = qn_query_create(
        world, &(qn_query_desc){.text = "B, !A", .sort_by = "B.n", .descending = true});
    assert_int_equal(qn_query_first(greatest), entities[POPULATION - 2]);
    assert_int_equal(qn_query_first(fixture_query(test, "B.n < 0")), 0);

    qn_query *changed = fixture_query(test, ">B");
    for (qn_iter it = qn_query_iter(changed); qn_next(&it);) {
    }
    assert_int_equal(qn_query_first(changed), 0);
    assert_ok(qn_set(world, entities[7], B, {1}));
    for (int again = 0; again < 2; again++) {
        assert_int_equal(qn_query_first(changed), entities[7]);
    }
    assert_int_equal(qn_query_first(fixture_query(test, "B.n < $unbound")), 0);
    assert_reported(test, QN_ERROR_STATE, "$unbound");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(not_and_optional_give_the_same_in_either_storage),
        STORAGE_TESTS(and_binds_tighter_than_or_and_an_entity_matches_once),
        cmocka_unit_test(random_queries_agree_with_their_truth_tables_in_every_mix_of_storages),
        STORAGE_TESTS(writes_reach_the_matching_entities_and_no_others),
        STORAGE_TESTS(the_first_match_follows_the_order_and_consumes_nothing),
        WORLD_TEST(a_table_comes_as_one_batch),
        STORAGE_TESTS(hiding_tags_hide_unless_named_or_allowed),
        STORAGE_TESTS(a_missing_resource_matches_nothing_and_resources_alone_run_once),
        WORLD_TEST(a_malformed_query_is_shown_with_a_caret),
        STORAGE_TESTS(a_loops_changes_wait_for_its_end),
        STORAGE_TESTS(a_loop_left_early_applies_its_changes_at_its_end_or_the_next_step),
        STORAGE_TESTS(a_direct_structural_change_fails_the_next_batch),
        STORAGE_TESTS(nested_runs_of_one_query_are_independent_and_allocate_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
