// Brackets whose tokens come from a pattern read as they do where libfyaml sees them.
#include "loading.h"
#include "scene/parse/preprocess.h"
#include "scene/parse/yaml.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

#define PICK(random, choices) ((choices)[random_below(random, (int)COUNT_OF(choices))])

static void add_scalar(draft *text, random_source *random) {
    static const char *const scalars[] = {
        "a",     "1.5",   "-20",     "-.inf",  "~",    "a/b",  "two words", "\"q\"", "\"a, b\"",
        "\"}\"", "\"[\"", "'it''s'", "\"@p\"", "a:b",  "\"\"", "---",       "...",   "a-b",
        "-",     "a-",    "+1",      "null",   "a\"b", "a'b",  ":a",        "a@b"};
    draft_add(text, "%s", PICK(random, scalars));
}

static void add_brackets(draft *text, random_source *random, int depth) {
    static const char *const colons[] = {": ", ": ", ": ", ":", " : ", "::"};
    static const char *const commas[] = {", ", ", ", ",", " , "};
    const bool is_map = random_one_in(random, 2);
    draft_add(text, is_map ? "{" : "[");
    for (int left = random_below(random, 4); left > 0; left--) {
        if (is_map != random_one_in(random, 8)) {
            add_scalar(text, random);
            draft_add(text, "%s", PICK(random, colons));
        }
        if (depth < 2 && random_one_in(random, 4)) {
            add_brackets(text, random, depth + 1);
        } else if (!random_one_in(random, 10)) {
            add_scalar(text, random);
        }
        if (left > 1 || random_one_in(random, 6)) {
            draft_add(text, "%s", PICK(random, commas));
        }
    }
    draft_add(text, is_map ? "}" : "]");
}

static char *make_brackets(random_source *random) {
    static const char slips[] = "{}[],: \"'@-w";
    draft text = {0};
    add_brackets(&text, random, 0);
    if (random_one_in(random, 5)) {
        text.text[random_below(random, (int)text.length)] = slips[random_below(random, 12)];
    }
    return text.text;
}

static void describe_node(draft *text, const qn_doc_node *node) {
    draft_add(text, "%d %d %u:%u ", node->kind, node->quoted, node->place.line, node->place.column);
    if (qn_doc_has_text(node)) {
        draft_add(text, "<%s>\n", node->as.text);
        return;
    }
    const size_t count = node->kind == QN_DOC_MAP ? 2 * (size_t)node->count : node->count;
    draft_add(text, "%zu\n", count);
    for (size_t i = 0; i < count; i++) {
        describe_node(text, &node->as.items[i]);
    }
}

// The tree with its places, or else the problems. It adds to `uses` those of patterns.
static char *describe(fixture *test, const char *yaml, size_t *uses) {
    qn_load load;
    qn_load_begin(&load, test->world, "text");
    qn_source source = {.text = yaml, .length = strlen(yaml)};
    qn_preprocessed input;
    assert_true(qn_preprocess(&load, &source, &input));
    *uses += input.patterns.uses.count;
    qn_preprocessed_free(test->world, &input);

    draft text = {0};
    qn_doc_node root = {.as.text = "", .kind = QN_DOC_NULL};
    if (qn_yaml_parse(&load, &source, &root, NULL) && !qn_load_failed(&load)) {
        describe_node(&text, &root);
    } else {
        draft_add(&text, "refused\n");
    }
    for (size_t i = 0; i < load.problem_count; i++) {
        const qn_load_problem *problem = &load.problems[i];
        draft_add(&text, "%u:%u %s\n", problem->place.line, problem->place.column,
                  problem->message);
    }
    load.problem_count = 0;
    assert_ok(qn_load_end(&load, NULL));
    return text.text;
}

typedef struct surroundings {
    const char *opening;
    const char *before; // each repeat
    const char *after;
    const char *closing;
} surroundings;

// A `?` turns patterns off for the rest of a text. The map that holds it is overridden by the key
// before it, and so leaves no trace in the tree.
static char *repeat(const char *brackets, surroundings around, bool with_patterns) {
    draft text = {0};
    draft_add(&text, "a: 1\n<<: {%c a: 2}\nlist:\n%s", with_patterns ? ' ' : '?', around.opening);
    for (int i = 0; i < QN_REPEATS_BEFORE_REUSE + 3; i++) {
        draft_add(&text, "%s%s%s", around.before, brackets, around.after);
    }
    draft_add(&text, "%s", around.closing);
    return text.text;
}

static void random_brackets_read_the_same_with_and_without_patterns(void **state) {
    static const surroundings places[] = {
        {"", "- ", "\n", ""},
        {"", "  - k: ", " # note\r\n", ""},
        {"", "- &x !!map ", "\n", ""},
        {" [", "", ",", "]"},
        {" [", "{\"k\":", "},\n", " ]"},
        {"", "- ", ": 1\n", ""},
        {"", "- text ", "\n", ""},
        {"", "- text\n  ", "\n", ""},
        {" |\n", "  ", "\n", ""},
        {"", "- \"é ", "\"\n", ""},
    };
    random_source random = {1};
    size_t uses = 0;
    size_t uses_when_off = 0;
    int accepted = 0;
    for (int round = 0; round < 3000; round++) {
        char *brackets = make_brackets(&random);
        const surroundings around = PICK(&random, places);
        char *with = repeat(brackets, around, true);
        char *without = repeat(brackets, around, false);
        char *actual = describe(*state, with, &uses);
        char *expected = describe(*state, without, &uses_when_off);
        if (strcmp(actual, expected) != 0) {
            fail_test("%s\nreads as\n%s\nand not as\n%s", with, actual, expected);
        }
        accepted += strncmp(actual, "refused", strlen("refused")) != 0;
        free(brackets);
        free(with);
        free(without);
        free(actual);
        free(expected);
    }
    assert_int_equal(uses_when_off, 0);
    assert_true(uses > 1000 && accepted > 1000 && accepted < 2800);
}

static void each_use_of_a_pattern_has_its_own_words_and_places(void **state) {
    fixture *test = *state;
    draft text = {0};
    draft_add(&text, "types: {Span: {low: f32, high: f32}}\nentities:\n");
    for (int i = 0; i < 20; i++) {
        draft_add(&text, "  e%d:\n    Span: {high: %d.5, low: -%d}\n", i, i * 100, i + 1);
    }
    qn_scene scene = load(test, text.text);
    assert_component(test, find(test, scene, "e19"), "Span", "{low: -20, high: 1900.5}");
    draft_add(&text, "  last:\n    Span: {low: 123456, hihg: 1}\n");
    assert_rejected(test, text.text, QN_ERROR_NOT_FOUND, ":44:25: unknown Span field 'hihg'");
    free(text.text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(random_brackets_read_the_same_with_and_without_patterns),
        WORLD_TEST(each_use_of_a_pattern_has_its_own_words_and_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
