#include "base/text.h"
#include "support/check.h"

#include <quoin/type.h>

#include <string.h>

static bool is_identifier(const char *text) {
    return qn_text_is_identifier(text, strlen(text));
}

static const char *nearest(const char *wanted, const char *const *names, size_t count) {
    qn_suggestion suggestion = {.wanted = wanted, .length = strcspn(wanted, " ")};
    for (size_t i = 0; i < count; i++) {
        qn_suggestion_offer(&suggestion, names[i]);
    }
    return suggestion.nearest != NULL ? suggestion.nearest : "(none)";
}

static void identifiers_are_letters_digits_underscores_and_other_scripts(void **state) {
    (void)state;
    const char *good[] = {"a", "_", "Vec3", "hit_points", "Ma\xc3\x9f", "\xe4\xbd\x8d"};
    const char *bad[] = {"", "3d", "a b", "a-b", "a.b", "a/b", "$a", "a\n", "a\x7f"};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(is_identifier(good[i]));
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(is_identifier(bad[i]));
    }
}

static void an_identifier_is_judged_by_its_given_length(void **state) {
    (void)state;
    char text[QN_MAX_NAME + 1];
    memset(text, 'a', sizeof text);
    assert_true(qn_text_is_identifier(text, QN_MAX_NAME));
    assert_false(qn_text_is_identifier(text, QN_MAX_NAME + 1));
    assert_true(qn_text_is_identifier("a b", 1));
    assert_false(qn_text_is_identifier("a\0b", 3));
}

static void a_slip_of_the_fingers_finds_its_name(void **state) {
    (void)state;
    const char *names[] = {"Velocity", "Position", "Health"};
    const char *slips[] = {"Postion", "Positon", "Posiiton", "Possition", "position", "Pozition x"};
    for (size_t i = 0; i < COUNT_OF(slips); i++) {
        assert_string_equal(nearest(slips[i], names, COUNT_OF(names)), "Position");
    }
}

static void the_nearer_name_wins_in_either_order(void **state) {
    (void)state;
    const char *names[] = {"Transforms2", "Transform", "Transforms2"};
    assert_string_equal(nearest("Transfrm", names, 2), "Transform");
    assert_string_equal(nearest("Transfrm", names + 1, 2), "Transform");
}

static void nothing_is_suggested_for_a_word_unlike_any_name(void **state) {
    (void)state;
    const char *names[] = {"Velocity", "Position"};
    char endless[5000] = {0};
    memset(endless, 'P', sizeof endless - 1);
    assert_string_equal(nearest("Banana", names, COUNT_OF(names)), "(none)");
    assert_string_equal(nearest("", names, COUNT_OF(names)), "(none)");
    assert_string_equal(nearest(endless, names, COUNT_OF(names)), "(none)");
}

static void only_strict_utf8_decodes_or_can_be_a_name(void **state) {
    (void)state;
    uint32_t code = 0;
    assert_true(qn_text_decode("\xf4\x8f\xbf\xbf!", 5, &code) == 4 && code == 0x10FFFF);
    assert_true(qn_text_decode("\xc2\x80", 2, &code) == 2 && code == 0x80);
    assert_int_equal(qn_text_decode("\xc2\x80", 1, &code) + qn_text_decode("a", 0, &code), 0);
    const char *bad[] = {
        "\x80", "\xc3", "\xc3z", "\xc1\xbf", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
        "\xff"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(qn_text_decode(bad[i], SIZE_MAX, &code), 0);
        assert_false(is_identifier(bad[i]));
    }
}

static void a_character_of_each_length_decodes_as_it_was_encoded(void **state) {
    (void)state;
    const uint32_t edges[] = {0x01, 0x7F, 0x80, 0x7FF, 0x800, 0xFFFF, 0x10000, 0x10FFFF};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        char text[4];
        uint32_t code = 0;
        const size_t length = qn_text_encode(edges[i], text);
        assert_int_equal(length, 1 + i / 2);
        assert_int_equal(qn_text_decode(text, length, &code), length);
        assert_int_equal(code, edges[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(identifiers_are_letters_digits_underscores_and_other_scripts),
        cmocka_unit_test(an_identifier_is_judged_by_its_given_length),
        cmocka_unit_test(a_slip_of_the_fingers_finds_its_name),
        cmocka_unit_test(the_nearer_name_wins_in_either_order),
        cmocka_unit_test(nothing_is_suggested_for_a_word_unlike_any_name),
        cmocka_unit_test(only_strict_utf8_decodes_or_can_be_a_name),
        cmocka_unit_test(a_character_of_each_length_decodes_as_it_was_encoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
