#include "loading.h"

#include <uchar.h>

static void assert_name(fixture *test, qn_scene_desc desc, const char *expected) {
    qn_entity entity = find(test, load_with(test, desc), "e");
    assert_string_equal(qn_get(test->world, entity, Name)->value, expected);
}

static void a_file_loads_however_it_was_saved(void **state) {
    static const char *const texts[] = {
        "entities:\n  e:\n    Name: é😀\n",
        "\uFEFFentities:\r\n  e:\r\n    Name: é😀\r\n",
        "entities:\r  e:\r    Name: é😀",
        "%YAML 1.2\n---\n# A note\nentities:  \n\n  e: #bad idea\n    Name: !!str é😀\t\n...\n---\n",
        "entities:\n\t\n  e:\n  \t \n\t# A note\n    Name: é😀\n\t",
        "{\"entities\":{\"e\":{\"Name\":{\"value\":\"\\u00e9\\ud83d\\uDE00\"}}}}",
        "{\n\t\"entities\": {\n\t\t\"e\": {\"Name\": \"é😀\"}\n\t}\n}\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_name(*state, (qn_scene_desc){.text = texts[i]}, "é😀");
    }
}

static void utf16_loads_in_either_order_with_or_without_a_mark(void **state) {
    static const char16_t units[] = u"\uFEFFentities:\r\n  e: {Name: \"é😀\\ud83d\\ude00\"}";
    for (size_t form = 0; form < 4; form++) {
        char bytes[sizeof units];
        size_t length = 0;
        for (size_t i = form / 2; units[i] != 0; i++, length += 2) {
            bytes[length + form % 2] = (char)(units[i] & 0xFF);
            bytes[length + 1 - form % 2] = (char)(units[i] >> 8);
        }
        assert_name(*state, (qn_scene_desc){.text = bytes, .length = length}, "é😀😀");
        qn_scene_desc cut = {.text = bytes, .length = length - 1};
        assert_rejected_with(*state, cut, QN_ERROR_INVALID, ":2:");
    }
}

static void a_surrogate_pair_is_an_escape_only_in_double_quotes(void **state) {
    assert_name(*state, (qn_scene_desc){.text = "entities: {e: {Name: '\\uD83D\\ude00'}}"},
                "\\uD83D\\ude00");
    assert_name(*state, (qn_scene_desc){.text = "entities: {e: {Name: \"\\\\\\ud83d\\ude00\"}}"},
                "\\😀");
    assert_name(*state,
                (qn_scene_desc){.text = "entities: {e: {Name: \\0d83d\\0de00 \\ud83d\\ude00}}"},
                "\\0d83d\\0de00 \\ud83d\\ude00");
    assert_rejected(*state, "entities: {e: {Name: \"\\ud83d\"}}", QN_ERROR_INVALID, "escape");
    assert_rejected(*state, "entities: {\"\\ud83d\\ude00\": {No: }}", QN_ERROR_NOT_FOUND, ":1:29:");
}

static void tabs_inside_a_block_of_text_are_kept(void **state) {
    assert_name(
        *state,
        (qn_scene_desc){.text = "entities:\n  e:\n    Name: |\n      a\n      \t\n      \t# b\n"},
        "a\n\t\n\t# b\n");
}

static void a_stray_byte_does_not_cut_the_file_short(void **state) {
    assert_rejected(*state, "entities:\n  a: # caf\xE9\n  b:\n", QN_ERROR_INVALID,
                    ":2:11: unexpected byte 0xE9");
    static const char zero[] = "entities:\n  a:\n\0  b:\n";
    qn_scene_desc desc = {.text = zero, .length = sizeof zero - 1};
    assert_rejected_with(*state, desc, QN_ERROR_INVALID, ":3:1: unexpected byte 0x00");
}

static void an_empty_file_is_an_empty_scene(void **state) {
    fixture *test = *state;
    assert_int_equal(qn_scene_find(test->world, load(test, ""), "e"), 0);
    assert_int_equal(qn_scene_find(test->world, load(test, "# Later\nentities:\n"), ""), 0);
    assert_int_equal(qn_query_count(fixture_query(test, "Entity")), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_file_loads_however_it_was_saved),
        WORLD_TEST(utf16_loads_in_either_order_with_or_without_a_mark),
        WORLD_TEST(a_surrogate_pair_is_an_escape_only_in_double_quotes),
        WORLD_TEST(tabs_inside_a_block_of_text_are_kept),
        WORLD_TEST(a_stray_byte_does_not_cut_the_file_short),
        WORLD_TEST(an_empty_file_is_an_empty_scene),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
