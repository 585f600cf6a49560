// A reload parses only the edited entities of a large file. Whatever is done to the text, it must
// come to the tree, the problems and the world that parsing all of it gives.
#include "loading.h"
#include "scene/resolve/cache/reparse.h"
#include "support/folder.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Pair, (int32_t, a), (int32_t, b));
QN_COMPONENT(Note, (qn_string, text));
QN_COMPONENT(Ref, (qn_entity, who));

#define PICK(random, choices) ((choices)[random_below(random, (int)COUNT_OF(choices))])

// In these, a ~ stands for the indentation of the first line, and a $ for a number.
static const char *const component_lines[] = {
    "Pair: {a: $, b: 2}\n",
    "Pair: [$, 1] # note\n",
    "Pair:\n~  a: $\n",
    "Pair:\n~- 1\n~- $\n",
    "Pair: {a: 1,\n~ b: $}\n",
    "Note: |+\n~  one\n\n~  e$: two\n\n",
    "Note: >\n~  one\n~  # two\n",
    "Note: |\n",
    "Note: one\n~  two\n",
    "Note: 'one\n~  two'\n",
    "Note:\n",
    "Ref: first\n",
    "id: i$\n",
};
static const char *const odd_lines[] = {
    "e$:\n",
    "e$: {Pair: [1, $]}\n",
    "e$:\n~  Pair: [$]\n",
    "children:\n~  e$:\n",
    "first:\n",
    "# note\n",
    "\n",
    "text\n",
    "Note: \"\n",
    "Pair: {\n",
    "}\n",
    "---\n",
    "...\n",
    "? e$\n",
    ": e$:\n",
    "e$: &x {}\n",
    "e$: *x\n",
    "<<: {e$: }\n",
    "resources:\n",
    "\te$:\n",
    "- e$:\n",
    "!!str e$:\n",
    "|\n",
    "\"e$\": \r\n",
    "e$:\r",
    "Note: |\n~  a\xE2\x80\xA8~Pair:\n",
};

static void add_lines(draft *text, random_source *random, int indent, const char *lines) {
    draft_add(text, "%*s", indent, "");
    for (const char *at = lines; *at != '\0'; at++) {
        if (*at == '~') {
            draft_add(text, "%*s", indent, "");
        } else if (*at == '$') {
            draft_add(text, "%d", random_below(random, 1000000));
        } else {
            draft_add(text, "%c", *at);
        }
    }
}

static void add_entities(draft *text, random_source *random, int indent) {
    for (int left = 2 + random_below(random, 4); left > 0; left--) {
        add_lines(text, random, indent, "e$:\n");
        const bool children_first = random_one_in(random, 3);
        if (!children_first) {
            add_lines(text, random, indent + 2, PICK(random, component_lines));
        }
        if (indent < 14 && !random_one_in(random, 3)) {
            add_lines(text, random, indent + 2, "children:\n");
            add_entities(text, random, indent + 4);
        }
        if (children_first) {
            add_lines(text, random, indent + 2, PICK(random, component_lines));
        }
    }
}

static char *make_text(random_source *random) {
    draft text = {0};
    draft_add(&text, "entities:\n  first:\n");
    while (text.length < 3000) {
        add_entities(&text, random, 2);
    }
    if (random_one_in(random, 2)) {
        draft_add(&text, "resources:\n  Pair: [1, 2]\n");
    }
    return text.text;
}

// Replaces none, one or a few lines by none, or by others of about the same indentation.
static char *edit_text(const char *old, random_source *random) {
    const char *start = old + random_below(random, (int)strlen(old) + 1);
    while (start > old && start[-1] != '\n') {
        start--;
    }
    const char *end = start;
    int dropped = random_one_in(random, 8) ? random_below(random, 30) : random_below(random, 2);
    for (; dropped > 0 && *end != '\0'; end++) {
        dropped -= *end == '\n';
    }
    int indent = (int)strspn(start, " ");
    if (random_one_in(random, 4)) {
        indent = random_below(random, indent + 4);
    }
    draft text = {0};
    draft_add(&text, "%.*s", (int)(start - old), old);
    const int kind = random_below(random, 5);
    if (kind < 2) {
        add_lines(&text, random, indent, PICK(random, odd_lines));
    } else if (kind == 2) {
        add_lines(&text, random, indent, odd_lines[random_below(random, 3)]);
    } else if (kind == 3) {
        add_lines(&text, random, indent, PICK(random, component_lines));
    }
    draft_add(&text, "%s", end);
    return text.text;
}

static void assert_same_tree(const qn_doc_node *a, const qn_doc_node *b) {
    assert_int_equal(a->kind, b->kind);
    assert_int_equal(a->place.line, b->place.line);
    assert_int_equal(a->place.column, b->place.column);
    assert_true(a->quoted == b->quoted && a->hides_colour == b->hides_colour);
    if (a->kind == QN_DOC_VALUE) {
        assert_int_equal(a->cached.weight, b->cached.weight);
        assert_memory_equal(a->as.value, b->as.value, sizeof(Pair));
    } else if (qn_doc_has_text(a)) {
        assert_string_equal(a->as.text, b->as.text);
    } else {
        assert_int_equal(a->count, b->count);
        for (size_t i = 0; i < qn_doc_item_count(a); i++) {
            assert_same_tree(&a->as.items[i], &b->as.items[i]);
        }
    }
}

static const qn_cached_file *cached_file(fixture *test, qn_scene scene, const char *name) {
    const qn_cache_session session = qn_cache_begin(test->world, scene);
    return qn_cache_find_former(&session, name);
}

static bool is_parsed_in_part(fixture *test, const qn_cached_file *old, const char *text) {
    qn_load load;
    qn_load_begin(&load, test->world, "text");
    const qn_source source = {.text = text, .length = strlen(text)};
    qn_text_profile profile;
    qn_doc_node root;
    assert_true(qn_text_profile_make(&load, &source, &profile));
    const bool in_part = qn_reparse(&load, old, &source, &profile, &root);
    assert_ok(qn_load_end(&load, NULL));
    return in_part;
}

static void note_problem(const qn_scene_problem *problem, void *log) {
    draft_add(log, "%s\n", problem->text);
}

// The second side has no cache. Returns whether the text was accepted.
static bool reload_both(fixture sides[2], const qn_scene scenes[2], const char *text) {
    write_file("part.yaml", text);
    qn_cache_end(sides[1].world, &(qn_cache_session){0}, scenes[1]);
    draft logs[2] = {{0}};
    qn_status status = QN_OK;
    for (int side = 0; side < 2; side++) {
        const qn_scene_desc desc = {.on_problem = note_problem, .context = &logs[side]};
        status = qn_scene_reload(sides[side].world, scenes[side], &desc);
        sides[side].unclaimed_errors = 0;
        draft_add(&logs[side], "%d\n", status);
    }
    assert_same_text(logs[0].text, logs[1].text);
    free(logs[0].text);
    free(logs[1].text);
    const qn_cached_file *expected = cached_file(&sides[1], scenes[1], "part.yaml");
    if (expected != NULL) {
        assert_same_tree(&cached_file(&sides[0], scenes[0], "part.yaml")->root, &expected->root);
    }
    return status == QN_OK;
}

static void any_edit_of_the_lines_reads_as_the_whole_text_does(void **state) {
    (void)state;
    int accepted = 0;
    int in_part = 0;
    write_file("top.yaml", "entities: {top: {from: part.yaml}}");
    for (uint64_t seed = 1; seed <= 100; seed++) {
        random_source random = {seed};
        char *text = make_text(&random);
        write_file("part.yaml", text);
        fixture sides[2];
        qn_scene scenes[2];
        for (int side = 0; side < 2; side++) {
            fixture_open(&sides[side], NULL);
            QN_REGISTER(sides[side].world, Pair, Note, Ref);
            scenes[side] = load_with(&sides[side], (qn_scene_desc){.path = "top.yaml"});
        }
        for (int round = 0; round < 25; round++) {
            char *edited = edit_text(text, &random);
            const qn_cached_file *old = cached_file(&sides[0], scenes[0], "part.yaml");
            const bool is_partial = is_parsed_in_part(&sides[0], old, edited);
            if (!reload_both(sides, scenes, edited)) {
                free(edited);
                continue;
            }
            accepted++;
            in_part += is_partial;
            free(text);
            text = edited;
        }
        char *actual = dump_everything(sides[0].world);
        char *expected = dump_everything(sides[1].world);
        assert_same_text(actual, expected);
        free(actual);
        free(expected);
        free(text);
        fixture_close(&sides[0]);
        fixture_close(&sides[1]);
    }
    assert_in_range(accepted, 500, 2000);
    assert_true(in_part > accepted / 2);
}

// Large enough to be cached by itself. `middle` stands among its entities.
static char *large_text(const char *middle) {
    draft text = {0};
    draft_add(&text, "entities:\n");
    for (int i = 0; i < 700; i++) {
        draft_add(&text, "%s  e%d:\n    Pair: [%d, 0] # %80s\n", i == 300 ? middle : "", i, i, "");
    }
    assert_true(text.length > QN_LEAST_CACHED_BYTES);
    return text.text;
}

static void a_large_text_is_parsed_in_part_and_fails_cleanly_at_every_allocation(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Pair);
    char *old = large_text("");
    char *edited = large_text("  added:\n    Pair: [7, 8]\n");
    qn_scene scene = load(test, old);
    assert_true(is_parsed_in_part(test, cached_file(test, scene, "<text>"), edited));
    const size_t before = qn_world_get_stats(test->world).entities;
    for (size_t nth = 1;; nth++) {
        allocator_fail(&test->allocator, nth, nth % 2 == 0 ? FAIL_ONCE : FAIL_FROM_THEN_ON);
        qn_status status = qn_scene_reload(test->world, scene, &(qn_scene_desc){.text = edited});
        allocator_recover(&test->allocator);
        if (status == QN_OK) {
            assert_true(nth > 50);
            break;
        }
        assert_refused(test, status, QN_ERROR_MEMORY, "memory");
        assert_int_equal(qn_world_get_stats(test->world).entities, before);
    }
    assert_component(test, find(test, scene, "added"), "Pair", "{a: 7, b: 8}");
    assert_component(test, find(test, scene, "e699"), "Pair", "{a: 699, b: 0}");
    free(old);
    free(edited);
}

static void an_edit_is_judged_with_the_rest_of_its_file(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Pair);
    char *text = large_text("");
    qn_scene scene = load(test, text);
    free(text);
    text = large_text("  e699:\n");
    assert_reload_rejected(test, scene, text, QN_ERROR_CONFLICT,
                           ":1401:3: repeated key 'e699'; it is first on line 602");
    free(text);

    // With the two maps around the entities, this is one level too many.
    draft deep = {0};
    draft_add(&deep, "  deep: ");
    for (int i = 0; i < 2 * (QN_MAX_SCENE_DEPTH - 1); i++) {
        draft_add(&deep, i < QN_MAX_SCENE_DEPTH - 1 ? "[" : "]");
    }
    draft_add(&deep, "\n");
    text = large_text(deep.text);
    assert_reload_rejected(test, scene, text, QN_ERROR_LIMIT, "nested at most");
    free(text);
    free(deep.text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_edit_of_the_lines_reads_as_the_whole_text_does),
        WORLD_TEST(a_large_text_is_parsed_in_part_and_fails_cleanly_at_every_allocation),
        WORLD_TEST(an_edit_is_judged_with_the_rest_of_its_file),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
