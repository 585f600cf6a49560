#include "loading.h"

#include <stdlib.h>
#include <string.h>

typedef struct bad_scene {
    const char *text;
    qn_status status;
    const char *message;
} bad_scene;

static void check_all(fixture *test, const bad_scene *scenes, size_t count) {
    load(test,
         "types: {Health: {hp: u8, max: f32}, Target: {who: entity}, Tint: {colour: string},\n"
         "        Mood: {is: {enum: [calm, angry]}}, Pair: {of: [i8, 2]}, Player: {}}\n"
         "relations: {Likes: {many: true, fields: {weight: f32}}}\n");
    for (size_t i = 0; i < count; i++) {
        assert_rejected(test, scenes[i].text, scenes[i].status, scenes[i].message);
    }
}

#define ENTITY "entities:\n  e:\n    "

static void an_unknown_name_is_given_with_the_nearest(void **state) {
    static const bad_scene scenes[] = {
        {"entites: {}", QN_ERROR_NOT_FOUND,
         "<text>:1:1: unknown section 'entites'; did you mean 'entities'?"},
        {ENTITY "Helth:", QN_ERROR_NOT_FOUND,
         ":3:5: unknown component 'Helth'; did you mean 'Health'?"},
        {ENTITY "childen:", QN_ERROR_NOT_FOUND, "did you mean 'children'?"},
        {ENTITY "Health: {maxx: 1}", QN_ERROR_NOT_FOUND,
         ":3:14: unknown Health field 'maxx'; did you mean 'max'?"},
        {ENTITY "Mood: angrey", QN_ERROR_NOT_FOUND, "did you mean 'angry'?"},
        {ENTITY "Target: e/swrd\n    children: {sword: }", QN_ERROR_NOT_FOUND,
         ":3:13: unknown entity 'e/swrd'; did you mean 'e/sword'?"},
        {"types: {A: {x: f33}}", QN_ERROR_NOT_FOUND,
         ":1:16: unknown type 'f33'; did you mean 'f32'?"},
        {"types: {A: {x: {type: f32, defualt: 1}}}", QN_ERROR_NOT_FOUND, "did you mean 'default'?"},
        {"relations: {A: {mny: true}}", QN_ERROR_NOT_FOUND, "did you mean 'many'?"},
    };
    check_all(*state, scenes, COUNT_OF(scenes));
}

typedef struct hint_count {
    int problems;
    int hints;
    bool first_has_hint;
} hint_count;

static void count_hint(const qn_scene_problem *problem, void *context) {
    hint_count *count = context;
    bool has_hint = strstr(problem->message, "did you mean 'crate_") != NULL;
    count->first_has_hint |= has_hint && count->problems == 0;
    count->hints += has_hint;
    count->problems++;
}

// The first hundred of the entities each misspell their own key.
static hint_count count_hints(fixture *test, int entity_count) {
    draft scene = {0};
    draft_add(&scene, "entities:\n");
    for (int i = 0; i < entity_count; i++) {
        draft_add(&scene, "  crate_%05d:\n", i);
        if (i < 100) {
            draft_add(&scene, "    ChildOf: crote_%05d\n", i);
        }
    }
    hint_count count = {0};
    const qn_scene_desc desc = {.text = scene.text, .on_problem = count_hint, .context = &count};
    assert_rejected_with(test, desc, QN_ERROR_NOT_FOUND, "did you mean 'crate_00000'?");
    free(scene.text);
    return count;
}

static void only_a_huge_scene_has_unknown_keys_without_a_suggestion(void **state) {
    hint_count ordinary = count_hints(*state, 1000);
    assert_int_equal(ordinary.problems, 100);
    assert_int_equal(ordinary.hints, 100);

    // Each hint is one pass over the keys, so their number is the work that was done.
    hint_count huge = count_hints(*state, 50000);
    assert_int_equal(huge.problems, 100);
    assert_true(huge.first_has_hint);
    assert_in_range(huge.hints, 1, 10);
}

static void a_value_that_does_not_suit_its_field_is_refused(void **state) {
    static const bad_scene scenes[] = {
        {ENTITY "Health: {hp: 256}", QN_ERROR_INVALID,
         ":3:18: Health.hp: 256 is out of range for u8"},
        {ENTITY "Health: {hp: 1.5}", QN_ERROR_INVALID, "Health.hp: 1.5 is not a whole number"},
        {ENTITY "Health: {hp: }", QN_ERROR_INVALID, "Health.hp: expected u8, not an empty value"},
        {ENTITY "Health: {hp: [1]}", QN_ERROR_INVALID, "expected u8, not a sequence"},
        {ENTITY "Health: 3", QN_ERROR_INVALID, "Health: expected {hp: u8, max: f32}, not '3'"},
        {ENTITY "Health: [1, 2, 3]", QN_ERROR_INVALID,
         ":3:20: Health has 2 fields, but the sequence gives 3"},
        {ENTITY "Pair: [1]", QN_ERROR_INVALID, "Pair.of: expected 2 items, not 1"},
        {ENTITY "Player: maybe", QN_ERROR_INVALID, "not 'maybe'"},
        {ENTITY "Tint: \"a\\0b\"", QN_ERROR_INVALID, "zero character"},
        {ENTITY "Tint: !include x", QN_ERROR_INVALID, "unknown YAML tag '!include'"},
    };
    check_all(*state, scenes, COUNT_OF(scenes));
}

static void a_malformed_structure_is_refused(void **state) {
    static const bad_scene scenes[] = {
        {"quoin: 2\nnovelty:", QN_ERROR_INVALID, ":1:8: the scene is in format 2"},
        {"[1]", QN_ERROR_INVALID, "a scene: expected a map, not a sequence"},
        {"entities: [a]", QN_ERROR_INVALID, "entities: expected a map"},
        {"entities: {[a]: {}}", QN_ERROR_INVALID, "a key: expected text"},
        {"entities: {a: {<<: 1}}", QN_ERROR_INVALID, "<<: expected a map"},
        {"entities: {}\n---\nentities: {}", QN_ERROR_INVALID, ":3:1: a second YAML document"},
        {"entities: *all", QN_ERROR_NOT_FOUND, "no anchor &all"},
        {"entities: &all {a: {children: *all}}", QN_ERROR_CYCLE, "inside its own anchor"},
        {"entities:\n  a:\n  a:", QN_ERROR_CONFLICT,
         ":3:3: repeated key 'a'; it is first on line 2"},
        {"entities: {a: {id: x}, b: {id: x}}", QN_ERROR_CONFLICT, "repeated id 'x'"},
        {ENTITY "from: other.yaml", QN_ERROR_IO, ":3:11: cannot read other.yaml"},
        {ENTITY "QuoinScene:", QN_ERROR_INVALID, "library's own use"},
        {"resources: {Likes: }", QN_ERROR_INVALID, "cannot be a resource"},
        {"types: {A: {b: B}, B: {a: [A]}}", QN_ERROR_CYCLE, "the type A contains itself"},
        {"types: {Fine: {}, children: {}}", QN_ERROR_INVALID, ":1:19: "},
        {"types: {A: {a b: f32}}", QN_ERROR_INVALID, ":1:13: a field's name"},
        {"types: {A: {a: [f32, 1, 2]}}", QN_ERROR_INVALID, "[f32, 4]"},
        {"types: {A: {a: {default: 1}}}", QN_ERROR_INVALID, "either 'type' or 'enum'"},
        {"types: {A: {a: {type: entity, default: bob}}}", QN_ERROR_INVALID, "expected null"},
        {"types: {Likes: {}}", QN_ERROR_CONFLICT, "registered as a relation"},
        {"types: {A: }\nrelations: {A: }", QN_ERROR_CONFLICT, "both as a type and as a relation"},
    };
    check_all(*state, scenes, COUNT_OF(scenes));
}

static void bad_references_and_links_are_refused(void **state) {
    static const bad_scene scenes[] = {
        {ENTITY "Target: x\n  a: {children: {x: }}\n  b: {children: {x: }}", QN_ERROR_CONFLICT,
         ":3:13: 'x' is ambiguous: the entities on lines 4 and 5"},
        {ENTITY "ChildOf: e", QN_ERROR_CYCLE, ":3:14: ChildOf: this link from 'e' closes a cycle"},
        {"entities: {a: {ChildOf: b}, b: {ChildOf: c}, c: {ChildOf: a}}", QN_ERROR_CYCLE,
         "closes a cycle"},
        {"entities: {a: {ChildOf: b, children: {b: }}}", QN_ERROR_CYCLE, "closes a cycle"},
        {"entities: {a: {children: {b: {ChildOf: c}}}, c: }", QN_ERROR_CONFLICT,
         "cannot have ChildOf too"},
        {ENTITY "ChildOf: [a, b]\n  a:\n  b:", QN_ERROR_CONFLICT, "ChildOf allows one target"},
        {ENTITY "Likes: [e, e]", QN_ERROR_CONFLICT, ":3:16: Likes: this link from 'e' repeats"},
        {ENTITY "Likes: {weight: 1}", QN_ERROR_INVALID, "a link needs a target"},
    };
    check_all(*state, scenes, COUNT_OF(scenes));
}

static void the_traps_of_yaml_get_a_hint(void **state) {
    static const bad_scene scenes[] = {
        {ENTITY "Health: {hp:1}", QN_ERROR_NOT_FOUND, "needs a space after a colon"},
        {ENTITY "Health:1", QN_ERROR_INVALID, "needs a space after a colon"},
        {ENTITY "Tint: #ff0000\n", QN_ERROR_INVALID, ":3:10: Tint: # starts a comment"},
        {"# é\r\n" ENTITY "Tint:\r\n      colour: #F00 # red\r\n", QN_ERROR_INVALID,
         "Tint.colour: # starts a comment"},
        {ENTITY "Tint: {colour: #ff0000}\n", QN_ERROR_INVALID, "# starts a comment"},
        {"```yaml\nentities:\n```", QN_ERROR_INVALID, "Markdown fence"},
        {"quoin:\u00A01\nentities:", QN_ERROR_INVALID, "no-break space"},
        {"// A note\n{\n  \"quoin\": 1}", QN_ERROR_INVALID, "a comment starts with #"},
        {"entities:\n\te: {}", QN_ERROR_INVALID, "spaces, not tabs"},
        {ENTITY "Target: @player", QN_ERROR_INVALID, "put a binding in quotes"},
        {ENTITY "Tint: \"C:\\work\"", QN_ERROR_INVALID, "a backslash is plain text only"},
        {ENTITY "Health: {max: 1,5}", QN_ERROR_NOT_FOUND, "a comma ends a value"},
        {ENTITY "Tint: caf\xE9 noir", QN_ERROR_INVALID, "a scene is text in UTF-8 or UTF-16"},
    };
    check_all(*state, scenes, COUNT_OF(scenes));
}

static void an_error_of_syntax_has_its_line_and_column(void **state) {
    static const bad_scene scenes[] = {
        {ENTITY "Tint: red\n      Player:", QN_ERROR_INVALID,
         ":4:13: a key cannot stand here; check"},
        {ENTITY "Tint: é: b", QN_ERROR_INVALID, ":3:12: a key cannot stand here"},
        {ENTITY "Player:\r\n   Tint: red", QN_ERROR_INVALID, ":4:4: a key cannot stand here"},
        {ENTITY "Tint:\n    Player\n", QN_ERROR_INVALID, ":4:11: expected ':'"},
        {ENTITY "Tint: red\n    - 1", QN_ERROR_INVALID,
         ":4:5: expected a key in what begins on line 3"},
        {ENTITY "Pair: [1,, 2]", QN_ERROR_INVALID, ":3:14: expected a value"},
        {ENTITY "Pair: [1, 2\n", QN_ERROR_INVALID,
         ":4:1: expected ',' or ']' in what begins on line 3"},
        {ENTITY "Tint: \"red\n", QN_ERROR_INVALID, ":3:12: double-quoted scalar without closing"},
        {ENTITY "Tint: |0\n", QN_ERROR_INVALID, ":3:11: this is not valid YAML"},
        {"a: |\n  b\n| c\n", QN_ERROR_INVALID, ":3:1: "},
        {ENTITY "Tint: &a *a", QN_ERROR_INVALID, ":3:11: an alias cannot have an anchor"},
        {ENTITY "Tint: red\n\t\tPlayer:", QN_ERROR_INVALID, "invalid tab used as indentation"},
        {"\n {\"quoin\": 1 \"types\": {}}", QN_ERROR_INVALID, ":2:21: expected ',' or '}'"},
        {"{} {}", QN_ERROR_INVALID, ":1:4: expected the end of the document"},
        {"? a:\t- b", QN_ERROR_INVALID, ":1:6: block sequence"},
    };
    check_all(*state, scenes, COUNT_OF(scenes));
}

static void a_message_holds_no_control_character_from_the_file(void **state) {
    assert_rejected(*state, ENTITY "\"\\e[2J\\n\":", QN_ERROR_NOT_FOUND, "'\\x1B[2J\\x0A'");
}

static void list_problem(const qn_scene_problem *problem, void *context) {
    assert_contains(problem->text, problem->message);
    draft_add(context, "%s:%u:%u ", problem->file, (unsigned)problem->line,
              (unsigned)problem->column);
}

static void every_problem_is_reported_once_in_the_order_of_the_file(void **state) {
    draft places = {0};
    qn_scene_desc desc = {.path = "level.yaml",
                          .text = "entities:\n"
                                  "  a: &a {Good: [x, y], Broken: 1}\n"
                                  "  b: *a\n"
                                  "  c: {Nope: , ChildOf: '@who'}\n"
                                  "  c:\n"
                                  "types: {Good: {p: i8, q: i8}, Broken: {x: what}}\n",
                          .on_problem = list_problem,
                          .context = &places};
    assert_rejected_with(*state, desc, QN_ERROR_INVALID, "\nlevel.yaml:6:43: unknown type 'what'");
    assert_string_equal(places.text, "level.yaml:2:17 level.yaml:2:20 level.yaml:4:7 "
                                     "level.yaml:4:24 level.yaml:5:3 level.yaml:6:43 ");
    free(places.text);
}

static void count_problem(const qn_scene_problem *problem, void *context) {
    *(size_t *)context += problem->line > 0;
}

static void the_search_for_problems_stops_at_its_limit(void **state) {
    draft text = {0};
    draft_add(&text, "entities:\n");
    for (int i = 0; i < 3 * QN_MAX_SCENE_PROBLEMS; i++) {
        draft_add(&text, "  e%d: {Nope: }\n", i);
    }
    size_t count = 0;
    qn_scene_desc desc = {.text = text.text, .on_problem = count_problem, .context = &count};
    assert_rejected_with(*state, desc, QN_ERROR_NOT_FOUND, " more)");
    assert_int_equal(count, QN_MAX_SCENE_PROBLEMS);
    free(text.text);
}

static void assert_over_limit(fixture *test, draft *text, const char *part) {
    assert_rejected(test, text->text, QN_ERROR_LIMIT, part);
    free(text->text);
    *text = (draft){0};
}

static void a_scene_past_a_limit_is_refused(void **state) {
    draft text = {0};
    for (int i = 0; i < 200000; i++) {
        draft_add(&text, "[");
    }
    assert_over_limit(*state, &text, "nested at most 256 deep");

    draft_add(&text, "a0: &a0 [x]\n");
    for (int i = 1; i < 300; i++) {
        draft_add(&text, "a%d: &a%d [*a%d]\n", i, i, i - 1);
    }
    assert_over_limit(*state, &text, "nested at most 256 deep");

    draft_add(&text, "a0: &a0 [x]\n");
    for (int i = 1; i < 60; i++) {
        draft_add(&text, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    }
    assert_over_limit(*state, &text, "aliases may stand for at most");

    draft_add(&text, "types: {Big: {bytes: [u64, 200000]}}\nentities:\n");
    for (int i = 0; i < 1000; i++) {
        draft_add(&text, "  e%d: {Big: }\n", i);
    }
    assert_over_limit(*state, &text, "more than 1024 MiB");

    draft_add(&text, "types:\n");
    for (int i = 0; i < 1000; i++) {
        draft_add(&text, "  T%d: {next: T%d}\n", i, i + 1);
    }
    assert_over_limit(*state, &text, "types may be nested at most");

    qn_scene_desc huge = {.text = "only the start is ever read", .length = QN_MAX_SCENE_BYTES + 1};
    assert_rejected_with(*state, huge, QN_ERROR_LIMIT, "at most 256 MiB");
}

static void a_missing_file_or_description_is_refused(void **state) {
    assert_rejected_with(*state, (qn_scene_desc){.path = "no such.yaml"}, QN_ERROR_IO,
                         "no such.yaml: cannot read the file: ");
    assert_rejected_with(*state, (qn_scene_desc){.path = "."}, QN_ERROR_IO, "cannot read");
    assert_rejected_with(*state, (qn_scene_desc){0}, QN_ERROR_INVALID, "a path or a text");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_unknown_name_is_given_with_the_nearest),
        WORLD_TEST(only_a_huge_scene_has_unknown_keys_without_a_suggestion),
        WORLD_TEST(a_value_that_does_not_suit_its_field_is_refused),
        WORLD_TEST(a_malformed_structure_is_refused),
        WORLD_TEST(bad_references_and_links_are_refused),
        WORLD_TEST(the_traps_of_yaml_get_a_hint),
        WORLD_TEST(an_error_of_syntax_has_its_line_and_column),
        WORLD_TEST(a_message_holds_no_control_character_from_the_file),
        WORLD_TEST(every_problem_is_reported_once_in_the_order_of_the_file),
        WORLD_TEST(the_search_for_problems_stops_at_its_limit),
        WORLD_TEST(a_scene_past_a_limit_is_refused),
        WORLD_TEST(a_missing_file_or_description_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
