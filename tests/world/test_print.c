// Values as text.
#include "sdk/core.h"
#include "support/fixture.h"

#include <math.h>
#include <string.h>

QN_ENUM(Mood, calm, angry);
QN_COMPONENT(Mixed, (float, ratio), (uint64_t, seed), (Mood, mood), (qn_entity, foe),
             (qn_string, note), (int8_t, pair, 2));
QN_COMPONENT(Likes, (float, weight));

static char text[2 * QN_MAX_PRINTED_PATH];

static const char *shown(fixture *test, qn_entity entity, qn_component component,
                         qn_print_style style) {
    size_t length = qn_print_component(test->world, entity, component, style, text, sizeof text);
    assert_int_equal(length, strlen(text));
    assert_int_equal(qn_print_component(test->world, entity, component, style, NULL, 0), length);
    return text;
}

static void each_style_spells_every_kind(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Mixed));
    qn_entity foe = qn_spawn(test->world, QN(Name, {"imp"}));
    qn_entity own =
        qn_spawn(test->world, QN(Mixed, {-INFINITY, UINT64_MAX, Mood_angry, foe, "a, b", {1, -2}}));
    assert_string_equal(shown(test, own, QN_ID(Mixed), QN_PRINT_PLAIN),
                        "{ratio: -inf, seed: 18446744073709551615, mood: angry, foe: imp, "
                        "note: \"a, b\", pair: [1, -2]}");
    assert_string_equal(shown(test, own, QN_ID(Mixed), QN_PRINT_JSON),
                        "{\"ratio\":\"-Infinity\",\"seed\":18446744073709551615,\"mood\":\"angry\","
                        "\"foe\":\"imp\",\"note\":\"a, b\",\"pair\":[1,-2]}");
    assert_contains(shown(test, own, QN_ID(Mixed), QN_PRINT_EXACT),
                    "\"seed\":\"18446744073709551615\",\"mood\":\"angry\",\"foe\":\"#");
    assert_string_equal(shown(test, foe, QN_ID(Mixed), QN_PRINT_JSON), "null");
}

static void links_come_in_order_with_their_data(void **state) {
    fixture *test = *state;
    qn_register(test->world, Likes, .is.relation = true, .is.many = true);
    qn_entity ann = qn_spawn(test->world, QN(Name, {"ann"}));
    qn_entity bob = qn_spawn(test->world, QN(Name, {"bob"}));
    assert_ok(qn_link(test->world, bob, Likes, bob, {2}));
    assert_ok(qn_link(test->world, bob, Likes, ann, {0.1f}));
    assert_ok(qn_link(test->world, bob, ChildOf, ann));
    assert_string_equal(shown(test, bob, QN_ID(Likes), QN_PRINT_PLAIN),
                        "[{to: ann/bob, weight: 2}, {to: ann, weight: 0.1}]");
    assert_string_equal(shown(test, bob, QN_ID(ChildOf), QN_PRINT_PLAIN), "ann");
    assert_string_equal(shown(test, bob, QN_ID(ChildOf), QN_PRINT_JSON), "{\"to\":\"ann\"}");
}

static void a_path_past_the_limit_gives_way_to_the_handle(void **state) {
    fixture *test = *state;
    static char name[QN_MAX_PRINTED_PATH + 2];
    for (size_t length = QN_MAX_PRINTED_PATH; length <= QN_MAX_PRINTED_PATH + 1; length++) {
        memset(name, 'x', length);
        qn_entity entity = qn_spawn(test->world, QN(Name, {name}));
        qn_print_value(test->world, qn_type_primitive(QN_KIND_ENTITY), &entity, QN_PRINT_PLAIN,
                       text, sizeof text);
        assert_int_equal(text[0], length == QN_MAX_PRINTED_PATH ? 'x' : '#');
        assert_int_equal(qn_lookup(test->world, 0, text), entity);
    }
}

static void text_is_made_safe_and_never_read_past_its_length(void **state) {
    (void)state;
    const char raw[] = "\"\x1b\n\xff\xc3\xa9\xe2\x82\xac";
    qn_print_text(raw, sizeof raw - 2, QN_PRINT_JSON, text, sizeof text);
    assert_string_equal(text, "\"\\\"\\u001b\\n\\ufffd\xc3\xa9\\ufffd\\ufffd\"");
    assert_int_equal(qn_print_text(raw, 3, QN_PRINT_PLAIN, text, 4), 9);
    assert_string_equal(text, "\"\\u");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(each_style_spells_every_kind),
        WORLD_TEST(links_come_in_order_with_their_data),
        WORLD_TEST(a_path_past_the_limit_gives_way_to_the_handle),
        cmocka_unit_test(text_is_made_safe_and_never_read_past_its_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
