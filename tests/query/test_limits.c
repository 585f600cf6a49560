// Queries at their limits, and those for which a naive engine would need exponential time.
#include "sample.h"

#include <string.h>

static char text[QN_MAX_QUERY_TEXT + 64];
static size_t length;

static void put(const char *part) {
    assert_true(length + strlen(part) < sizeof text);
    memcpy(text + length, part, strlen(part) + 1);
    length += strlen(part);
}

static void begin(const char *part) {
    length = 0;
    put(part);
}

static void repeat(const char *part, int times) {
    for (int i = 0; i < times; i++) {
        put(part);
    }
}

// A distinct name of three letters for each number.
static const char *short_name(int number) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    static char name[4];
    name[0] = letters[number % 26];
    name[1] = letters[number / 26 % 52];
    name[2] = letters[number / 26 / 52];
    return name;
}

static void put_names(const char *before, int count) {
    for (int i = 0; i < count; i++) {
        put(before);
        put(short_name(i));
    }
}

static qn_query *accepted(fixture *test) {
    return sample_query(test, (qn_query_desc){.text = text, .late = true});
}

static void assert_over_limit(fixture *test, const char *says) {
    assert_null(qn_query_create(test->world, &(qn_query_desc){.text = text, .late = true}));
    assert_reported(test, QN_ERROR_LIMIT, says);
}

static qn_component register_tag(qn_world *world, int number) {
    qn_type type = {.name = short_name(number)};
    return (qn_component){qn_component_register(world, &(qn_component_desc){.type = &type}).id, 0};
}

static void a_query_may_have_64_fetches(void **state) {
    fixture *test = *state;
    qn_entity entity = qn_spawn(test->world);
    for (int i = 0; i < QN_MAX_FETCHES; i++) {
        assert_ok(qn_add_id(test->world, entity, register_tag(test->world, i)));
    }
    begin("");
    put_names(" ", QN_MAX_FETCHES);
    put_names(" ", QN_MAX_FETCHES);
    size_t count;
    qn_query_fetches(accepted(test), &count);
    assert_int_equal(count, QN_MAX_FETCHES);
    assert_visits(accepted(test), entity);
    put(" Name");
    assert_over_limit(test, "at most 64 fetches");
    put(" has(Disabled), !Disabled");
    assert_over_limit(test, "at most 64 fetches");

    begin("");
    put_names(" ?ChildOf:", QN_MAX_TARGET_FETCHES);
    assert_visits(accepted(test), entity);
    put(" ChildOf:Name");
    assert_over_limit(test, "8 from the targets");
}

static void a_filter_alone_may_begin_with_more_names_than_there_may_be_fetches(void **state) {
    fixture *test = *state;
    qn_entity named = qn_spawn(test->world, QN(Name));
    begin("");
    put_names(" ", QN_MAX_FETCHES + 1);
    put(" | Name");
    assert_visits(accepted(test), named);
}

static void brackets_of_every_kind_may_nest_64_deep(void **state) {
    static const char *const forms[][5] = {
        {"Entity, ", "!(Player ", "Enemy", ")", ""},
        {"Entity, ", "Follows{", "Enemy", "}", ""},
        {"Entity, ", "Likes+{Player | ", "Enemy", "}", ""},
        {"", "any(", "Enemy", ")", ""},
        {"Query<", "(", "&Enemy", ",)", ">"},
        {"Query<", "Option<", "&Enemy", ">", ">"},
        {"Query<Entity, ", "Or<(", "With<Enemy>", ",)>", ">"},
    };
    qn_spawn(sample_world(*state), QN(Enemy));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const int depths[] = {QN_MAX_QUERY_DEPTH, QN_MAX_QUERY_DEPTH + 1, 3000};
        for (size_t j = 0; j < COUNT_OF(depths); j++) {
            begin(forms[i][0]);
            repeat(forms[i][1], depths[j]);
            put(forms[i][2]);
            repeat(forms[i][3], depths[j]);
            put(forms[i][4]);
            if (j == 0) {
                qn_query *query = accepted(*state);
                assert_int_equal(sample_run(fixture_query(*state, qn_query_text(query))),
                                 sample_run(query));
            } else {
                assert_over_limit(*state, "at most 64 deep");
            }
        }
    }
}

static void a_built_filter_may_nest_as_deep_as_its_text_and_a_cycle_is_refused(void **state) {
    fixture *test = *state;
    sample_world(test);
    qn_term without = QN_WITHOUT(Enemy);
    qn_term terms[QN_MAX_QUERY_DEPTH + 1];
    for (int i = 0; i <= QN_MAX_QUERY_DEPTH; i++) {
        terms[i] = (qn_term){.kind = QN_TERM_LINKS_IF,
                             .name = "Follows",
                             .terms = i == 0 ? &without : &terms[i - 1],
                             .count = 1};
    }
    sample_query(test, (qn_query_desc){.filter = &terms[QN_MAX_QUERY_DEPTH - 1]});
    assert_null(
        qn_query_create(test->world, &(qn_query_desc){.filter = &terms[QN_MAX_QUERY_DEPTH]}));
    assert_reported(test, QN_ERROR_LIMIT, "at most 64 deep");
    terms[0] = terms[1] = (qn_term){.kind = QN_TERM_ALL, .terms = terms, .count = 2};
    assert_null(qn_query_create(test->world, &(qn_query_desc){.filter = terms}));
    assert_reported(test, QN_ERROR_LIMIT, "at most 64 deep");
}

static void a_query_may_have_64_kilobytes_of_text(void **state) {
    fixture *test = *state;
    qn_entity named = qn_spawn(test->world, QN(Name));
    begin("");
    repeat("!", QN_MAX_QUERY_TEXT - 4);
    put("Name");
    assert_visits(accepted(test), named);
    put(" ");
    assert_over_limit(test, "at most 65536 bytes");

    begin("");
    repeat("n", QN_MAX_NAME);
    accepted(test);
    put("n");
    assert_over_limit(test, "at most 64 bytes");
}

// Each level takes over all the terms of the one within it.
static void the_whole_text_may_be_distinct_terms_at_any_depth(void **state) {
    fixture *test = *state;
    qn_entity named = qn_spawn(test->world, QN(Name));
    const int count = (QN_MAX_QUERY_TEXT - 600) / 4;
    begin("Entity, ");
    repeat("(Name|", QN_MAX_QUERY_DEPTH);
    put("Name");
    put_names("|", count);
    repeat(")", QN_MAX_QUERY_DEPTH);
    qn_query *query = accepted(test);
    assert_int_equal(strlen(qn_query_text(query)), strlen("Entity, Name") + 6 * (size_t)count);
    assert_visits(query, named);
    qn_entity tagged = qn_spawn(test->world);
    assert_ok(qn_add_id(test->world, tagged, register_tag(test->world, count - 1)));
    assert_int_equal(sample_run(query), 2);
}

static void forty_alternatives_joined_by_and_are_not_multiplied_out(void **state) {
    fixture *test = *state;
    qn_entity passes = qn_spawn(test->world);
    qn_entity fails = qn_spawn(test->world);
    begin("Entity,");
    for (int i = 0; i < 80; i++) {
        qn_component tag = register_tag(test->world, i);
        assert_ok(i % 4 == 0 || i % 4 == 3 ? qn_add_id(test->world, passes, tag) : QN_OK);
        assert_ok(i < 78 ? qn_add_id(test->world, fails, tag) : QN_OK);
        put(i % 2 == 0 ? " (" : " | ");
        put(short_name(i));
        put(i % 2 == 0 ? "" : ")");
    }
    qn_query *query = accepted(test);
    assert_visits(query, passes);
    assert_in_range(qn_query_explain(query, NULL, 0), 2 * length, 3 * length);
}

// There are 3 to the power of 64 ways to go from each of these entities.
static void nested_terms_on_many_targets_do_not_try_every_way(void **state) {
    qn_world *world = sample_world(*state);
    qn_entity friends[] = {qn_spawn(world), qn_spawn(world), qn_spawn(world)};
    for (int i = 0; i < 9; i++) {
        assert_ok(qn_link(world, friends[i / 3], Likes, friends[i % 3]));
    }
    begin("");
    repeat("Likes{", QN_MAX_QUERY_DEPTH);
    put("Enemy");
    repeat("}", QN_MAX_QUERY_DEPTH);
    qn_query *query = accepted(*state);
    assert_visits_none(query);
    assert_ok(qn_add(world, friends[2], Enemy));
    assert_int_equal(sample_run(query), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_query_may_have_64_fetches),
        WORLD_TEST(a_filter_alone_may_begin_with_more_names_than_there_may_be_fetches),
        WORLD_TEST(brackets_of_every_kind_may_nest_64_deep),
        WORLD_TEST(a_built_filter_may_nest_as_deep_as_its_text_and_a_cycle_is_refused),
        WORLD_TEST(a_query_may_have_64_kilobytes_of_text),
        WORLD_TEST(forty_alternatives_joined_by_and_are_not_multiplied_out),
        WORLD_TEST(the_whole_text_may_be_distinct_terms_at_any_depth),
        WORLD_TEST(nested_terms_on_many_targets_do_not_try_every_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
