// YAML 1.2 and JSON, and the forms beyond them that scenes may have.
#include "loading.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Words, (qn_string, items, QN_LIST));

#define ENTITY "entities:\n  e:\n    "

typedef struct spelling {
    const char *written;
    const char *meant;
} spelling;

// Each spelling is tried at the end of a file, and before a key that must not be lost.
static void check_names(fixture *test, const spelling *names, size_t count) {
    for (size_t i = 0; i < 2 * count; i++) {
        bool followed = i % 2 == 1;
        draft text = {0};
        draft_add(&text, ENTITY "Name: %s%s", names[i / 2].written,
                  followed ? "    id: x\n  f:" : "");
        qn_scene scene = load(test, text.text);
        const char *name = qn_get(test->world, find(test, scene, "e"), Name)->value;
        assert_string_equal(name != NULL ? name : "", names[i / 2].meant);
        assert_int_equal(qn_scene_find(test->world, scene, "f") != 0, followed);
        free(text.text);
    }
}

static void quoted_and_plain_text_is_folded_and_unescaped(void **state) {
    static const spelling names[] = {
        {"one\n      two\n\n      three # note\n", "one two\nthree"},
        {"'''''a'''\n", "''a'"},
        {"'one \r\n      two\r\n\r\n      three'\r\n", "one two\nthree"},
        {"\"a\\ \n\n      b\\\\\t\n      c\"\n", "a \nb\\ c"},
        {"\"un\\\n      broken\\\n\n      \\ x\"\n", "unbroken\n x"},
        {"\"\\a\\b\\t\\\t\\n\\v\\f\\r\\e\\\"\\/\"\n", "\a\b\t\t\n\v\f\r\x1B\"/"},
        {"\"\\N\\_\\xe9\\u20AC\\U0001F600\"\n", "\xC2\x85\u00A0é€😀"},
        {"\"\\L\\P\\L\\P\"\n", "\u2028\u2029\u2028\u2029"},
        {"a\xC2\x85 b \u2028 c\n", "a\xC2\x85 b \u2028 c"},
    };
    check_names(*state, names, COUNT_OF(names));
}

static void a_block_of_text_follows_its_header(void **state) {
    static const spelling names[] = {
        {"| # note\r\n      a\r\n\r\n       b\r\n\r\n", "a\n\n b\n"},
        {"|-\n      a\n\n", "a"},
        {"|+\n\n      a\n\n", "\na\n\n"},
        {"!!str |2-\n        a\n      b\n", "  a\nb"},
        {">\n      a\n      b\n\n      c\n", "a b\nc\n"},
        {">\n      a\n\n        indented\n      b\n", "a\n\n  indented\nb\n"},
        {"\n      >-\n       a\n       b\n", "a b"},
        {"\n    |\n      a\n", "a\n"},
        {"|\n", ""},
        {">+\n\n", "\n"},
    };
    check_names(*state, names, COUNT_OF(names));
}

// As PyYAML writes them with allow_unicode, and reads them.
static void a_unicode_line_break_is_followed_by_indentation(void **state) {
    static const spelling names[] = {
        {"'a\u2028      b'\n", "a\u2028b"},
        {"'a\n\n\u2029      b\u2028\u2028      '\n", "a\n\u2029b\u2028\u2028"},
        {"'a\xC2\x85      b'\n", "a b"},
        {"|-\n      a\u2028      b\n\u2029      c\n", "a\u2028b\n\u2029c"},
        {">\n      a\u2028      b\u2029", "a\u2028b\u2029"},
        // Before a word, one is a character of the text.
        {"'a \u2028b'\n", "a \u2028b"},
        {"|\n      a\u2028b\n", "a\u2028b\n"},
    };
    check_names(*state, names, COUNT_OF(names));
}

static void what_libfyaml_is_spared_stays_in_a_text(void **state) {
    static const spelling names[] = {
        {"a\t-, *b:c [#d\n", "a\t-, *b:c [#d"},
        {"'[-] *a: \t\"#'\n", "[-] *a: \t\"#"},
        {"|\n      \t# a\n      *b: [-]\n", "\t# a\n*b: [-]\n"},
        {"it's\n      \"a\"#b |\n", "it's \"a\"#b |"},
        {"|\n      it's\n      a: |\n      {?b,# c\n", "it's\na: |\n{?b,# c\n"},
        {"\"#a\\\"#b\"# it's\n", "#a\"#b"},
    };
    check_names(*state, names, COUNT_OF(names));
}

static void check_words(fixture *test, const spelling *scenes, size_t count) {
    QN_REGISTER(test->world, Words);
    for (size_t i = 0; i < count; i++) {
        assert_component(test, find(test, load(test, scenes[i].written), "e"), "Words",
                         scenes[i].meant);
    }
}

static void yaml_1_2_loads(void **state) {
    static const spelling scenes[] = {
        {"entities: {e: {Name:, Words:[a]}}", "{items: [\"a\"]}"},
        {"entities: {e: {Words:}}", "{items: []}"},
        {ENTITY "Words: [&élan.vital a, *élan.vital]", "{items: [\"a\", \"a\"]}"},
        {ENTITY "Words:\n    -\ta\n    - \t|-\n      b\n", "{items: [\"a\", \"b\"]}"},
        {ENTITY "Words:\n    - |\n    - a\n    -\n    id: 1", "{items: [\"\", \"a\", \"\"]}"},
        {ENTITY "id: a > b\n    \t\n\t\t# note\n \t\n    Words: [?a, :b]",
         "{items: [\"?a\", \":b\"]}"},
        {ENTITY "? Words\n    : {? items : [a,]}\n    ? Name", "{items: [\"a\"]}"},
        {"%TAG !y! tag:yaml.org,2002:\n---\n" ENTITY "Words: [!y!binary YQ==, ! b]",
         "{items: [\"a\", \"b\"]}"},
        {"# note\n {\"entities\"\n:{\"e\":{\"Words\":[\"a\"]}}}\n...\n", "{items: [\"a\"]}"},
    };
    check_words(*state, scenes, COUNT_OF(scenes));
}

static void what_is_not_quite_yaml_loads_too(void **state) {
    static const spelling scenes[] = {
        {ENTITY "Words: [\na,\n\t\"b\nc\"\n]", "{items: [\"a\", \"b c\"]}"},
        {ENTITY "Words: [+, -, -]", "{items: [\"+\", \"-\", \"-\"]}"},
        {ENTITY "Words: [# one\n 'a'# two\n,# three\n b]# four", "{items: [\"a\", \"b\"]}"},
        {ENTITY "Words:\n    - >-# note\n      a\n    - 'b\n\t\tc'", "{items: [\"a\", \"b c\"]}"},
        {ENTITY "Words:\n    - # note:\n    |-\n      a\n    - b", "{items: [\"a\", \"b\"]}"},
        {ENTITY "id: &key Words\n    *key: [a]", "{items: [\"a\"]}"},
        {"entities: {?e: {?\"Words\": [?a]}}", "{items: [\"?a\"]}"},
        {ENTITY "Words:\n    - |-\n      a\u2028resources: {}", "{items: [\"a\"]}"},
        {"entities:\n  d:\n    Name: |\n      a\u2028  e:\n    Words:\n    - |2-\n       b",
         "{items: [\" b\"]}"},
        {"entities:\n  ? |-\n    e\u2028  : Words:\n    - |2-\n       b", "{items: [\" b\"]}"},
        {ENTITY "Words:\n    -\n          |-\n      a", "{items: [\"a\"]}"},
    };
    check_words(*state, scenes, COUNT_OF(scenes));
}

static void odd_characters_load_as_they_were_saved(void **state) {
    static const spelling names[] = {
        {"\"a\\u0085 \\u2028 \\u2029 b\"\n", "a\xC2\x85 \u2028 \u2029 b"},
        {"\"\\u0001\\u007F\\u00A0\\u202E\\uFEFF\\uFFFF\"\n", "\x01\x7F\u00A0\u202E\uFEFF\uFFFF"},
        {"\u3000a\u200B (b)-\n", "\u3000a\u200B (b)-"},
    };
    check_names(*state, names, COUNT_OF(names));
}

static void any_json_string_keeps_its_characters(void **state) {
    fixture *test = *state;
    static const spelling pieces[] = {
        {"a", "a"},
        {" ", " "},
        {"\xC2\x85", "\xC2\x85"},
        {"\u2028", "\u2028"},
        {"\x7F", "\x7F"},
        {"\uFEFF", "\uFEFF"},
        {"\u2029", "\u2029"},
        {"\xC2\x9F", "\xC2\x9F"},
        {"\\\"", "\""},
        {"\\\\", "\\"},
        {"\\ud83d\\ude00", "😀"},
        {"\\u0085", "\xC2\x85"},
        {"\\/", "/"},
        {"\\n", "\n"},
        {"0d83d", "0d83d"},
        {"#", "#"},
        {"-,", "-,"},
        {"*a: ", "*a: "},
        {"''", "''"},
        {"--- ", "--- "},
    };
    random_source random = {1};
    for (int round = 0; round < 300; round++) {
        draft text = {0};
        draft meant = {0};
        draft_add(&text, "{\"entities\":{\"e\":{\"Name\":%s\"", round % 2 == 0 ? "" : "\r\n\t");
        for (int i = 0; i < 6; i++) {
            const spelling *piece = &pieces[random_below(&random, COUNT_OF(pieces))];
            draft_add(&text, "%s", piece->written);
            draft_add(&meant, "%s", piece->meant);
        }
        draft_add(&text, "\"}}}");
        qn_entity entity = find(test, load(test, text.text), "e");
        assert_string_equal(qn_get(test->world, entity, Name)->value, meant.text);
        free(text.text);
        free(meant.text);
    }
}

static void any_number_of_lines_may_need_lenience(void **state) {
    fixture *test = *state;
    draft text = {0};
    draft_add(&text, "entities:\n");
    for (int i = 0; i < 3000; i++) {
        draft_add(&text, "  a%d:\n    Name: \"x\"# note\n  b%d:\n    Name: |\n", i, i);
        draft_add(&text, "  c%d:\n    Name:\n    |-\n     y\n  d%d:\n    Name: 'z\n\tz'\n", i, i);
    }
    qn_scene scene = load(test, text.text);
    assert_string_equal(qn_get(test->world, find(test, scene, "a2999"), Name)->value, "x");
    assert_string_equal(qn_get(test->world, find(test, scene, "c2999"), Name)->value, "y");
    assert_string_equal(qn_get(test->world, find(test, scene, "d2999"), Name)->value, "z z");
    draft_add(&text, "  e: *missing");
    assert_rejected(test, text.text, QN_ERROR_NOT_FOUND, ":33002:6: no anchor &missing");
    free(text.text);
}

static void a_long_row_keeps_its_items(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Words);
    draft text = {0};
    draft meant = {0};
    draft_add(&text, ENTITY "Words: [");
    draft_add(&meant, "{items: [");
    for (int i = 0; i < 500; i++) {
        draft_add(&text, "--- %d,',[',", i);
        draft_add(&meant, "\"--- %d\", \",[\", ", i);
    }
    draft_add(&text, "z]");
    draft_add(&meant, "\"z\"]}");
    assert_component(test, find(test, load(test, text.text), "e"), "Words", meant.text);
    free(text.text);
    free(meant.text);
}

// A parser that held back every token until the line's end would meet the last error first.
static void a_long_row_is_not_read_ahead(void **state) {
    static const char *const starts[] = {"[", "{\"a\":[[", "a:\n- [", "a:\n  - &row !!seq [",
                                         "a:\n  {b: [{c: ["};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        draft text = {0};
        draft_add(&text, "%s*missing", starts[i]);
        for (int item = 0; item < 1000; item++) {
            draft_add(&text, ",1");
        }
        draft_add(&text, ",\"\\q\"");
        assert_rejected(*state, text.text, QN_ERROR_NOT_FOUND, "no anchor &missing");
        free(text.text);
    }
}

static void parsing_fails_cleanly_at_every_allocation(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Words);
    static const char text[] = ENTITY "Name: |\n    Words: [&a !!str \"\\n\", *a]# note\n";
    // In UTF-16, with the low byte first.
    char wide[2 * sizeof text] = "";
    for (size_t i = 0; i < sizeof text; i++) {
        wide[2 * i] = text[i];
    }
    qn_scene_desc desc = {.text = wide, .length = 2 * strlen(text)};
    size_t nth = 1;
    for (bool refused = true; refused; nth++) {
        size_t before = qn_world_get_stats(test->world).entities;
        size_t refusals = test->allocator.refusals;
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        qn_status status = qn_scene_load(test->world, &desc, NULL);
        refused = test->allocator.refusals > refusals;
        allocator_recover(&test->allocator);
        if (status != QN_OK) {
            assert_refused(test, status, QN_ERROR_MEMORY, "memory");
            assert_int_equal(qn_world_get_stats(test->world).entities, before);
        }
    }
    assert_true(nth > 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(quoted_and_plain_text_is_folded_and_unescaped),
        WORLD_TEST(a_block_of_text_follows_its_header),
        WORLD_TEST(a_unicode_line_break_is_followed_by_indentation),
        WORLD_TEST(what_libfyaml_is_spared_stays_in_a_text),
        WORLD_TEST(yaml_1_2_loads),
        WORLD_TEST(what_is_not_quite_yaml_loads_too),
        WORLD_TEST(odd_characters_load_as_they_were_saved),
        WORLD_TEST(any_json_string_keeps_its_characters),
        WORLD_TEST(any_number_of_lines_may_need_lenience),
        WORLD_TEST(a_long_row_keeps_its_items),
        WORLD_TEST(a_long_row_is_not_read_ahead),
        WORLD_TEST(parsing_fails_cleanly_at_every_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
