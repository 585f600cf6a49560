// What only C can see of a write-back. tests/lua/write_back has the texts and the random edits.
#define _XOPEN_SOURCE 700

#include "saving.h"
#include "support/folder.h"

#include <quoin/write_back.h>

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

QN_COMPONENT(Weight, (int32_t, kilos), (int32_t, cached));
QN_COMPONENT(Aim, (qn_entity, at), (qn_string, why));
QN_COMPONENT(Ties, (int32_t, knots));

static const char level[] = "# The yard\n"
                            "types: {Old: {}}\n"
                            "entities:\n"
                            "  a: {Weight: &heavy {kilos: 9}, Aim: {at: b/c}, Ties: [b, d]}\n"
                            "  b:\n"
                            "    Weight: *heavy\n"
                            "    children: {c: , e: }\n"
                            "  d: {from: crate.yaml}\n";
static const char crate[] = "entities: {box: {Weight: [1]}}\n";

typedef struct texts {
    char level[1024];
    char crate[1024];
} texts;

static texts read_both(void) {
    texts now = {"", ""};
    read_file("level.yaml", now.level, sizeof now.level);
    read_file("crate.yaml", now.crate, sizeof now.crate);
    return now;
}

static void assert_files_are(const texts *expected) {
    const texts now = read_both();
    assert_string_equal(now.level, expected->level);
    assert_string_equal(now.crate, expected->crate);
    glob_t found;
    assert_int_equal(glob(".quoin-*", 0, NULL, &found), GLOB_NOMATCH);
    globfree(&found);
}

static qn_scene load_yard(fixture *test) {
    qn_register(test->world, Weight, .fields = {{.name = "cached", .not_saved = true}});
    QN_REGISTER(test->world, Aim);
    qn_register(test->world, Ties, .is = {.relation = true, .many = true});
    write_file("level.yaml", level);
    write_file("crate.yaml", crate);
    return load_with(test, (qn_scene_desc){.path = "level.yaml"});
}

// An edit of every kind, in both files, while someone else has edited the top one.
static qn_scene load_and_edit(fixture *test) {
    qn_world *world = test->world;
    const qn_scene scene = load_yard(test);
    const qn_entity a = find(test, scene, "a");
    const qn_entity added = qn_spawn(world, QN(Name, {"c"}), QN(Aim, {a, "new"}));
    qn_set(world, a, Weight, {8, 0});
    qn_set(world, find(test, scene, "box"), Weight, {2, 0});
    qn_set(world, find(test, scene, "b"), Name, {"bee"});
    qn_link(world, a, Ties, added, {3});
    qn_link(world, find(test, scene, "c"), ChildOf, a);
    qn_despawn(world, find(test, scene, "e"));
    assert_ok(qn_scene_adopt(world, scene, added));
    draft theirs = {0};
    draft_add(&theirs, "%s  theirs: {Weight: [4]}\n", level);
    write_file("level.yaml", theirs.text);
    free(theirs.text);
    return scene;
}

static qn_status count_change(const qn_scene_change *change, void *context) {
    (void)change;
    ++*(size_t *)context;
    return QN_OK;
}

static qn_status count_file(const qn_scene_file_edit *edit, void *context) {
    assert_string_not_equal(edit->before, edit->after);
    ++*(size_t *)context;
    return QN_OK;
}

static qn_status save_nested(fixture *test, qn_scene scene) {
    return qn_scene_write_back(test->world, scene, &(qn_write_back_desc){.nested = true});
}

static qn_status save_all(fixture *test, qn_scene scene) {
    return qn_scene_write_back(test->world, scene, &(qn_write_back_desc){.adopt_all = true});
}

static qn_status preview(fixture *test, qn_scene scene) {
    size_t count = 0;
    const qn_status status = qn_scene_preview(test->world, scene, NULL, count_file, &count);
    assert_int_equal(count, status == QN_OK);
    return status;
}

static qn_status list_changes(fixture *test, qn_scene scene) {
    size_t count = 0;
    const qn_status status = qn_scene_changes(test->world, scene, NULL, count_change, &count);
    assert_int_equal(count, status == QN_OK ? 7 : 0);
    return status;
}

static qn_status revert(fixture *test, qn_scene scene) {
    return qn_scene_revert(test->world, scene, find(test, scene, "a"), (qn_component){0});
}

static qn_status adopt(fixture *test, qn_scene scene) {
    return qn_scene_adopt(test->world, scene, find(test, scene, "a"));
}

// One world serves all tries, as each that fails must leave it as it was.
static void sweep(qn_status (*call)(fixture *test, qn_scene scene), failure_mode mode) {
    fixture test;
    fixture_open(&test, NULL);
    const qn_scene scene = load_and_edit(&test);
    const texts files = read_both();
    char *before = dump_everything(test.world);
    size_t nth = 1;
    for (;; nth++) {
        allocator_fail(&test.allocator, nth, mode);
        const qn_status status = call(&test, scene);
        allocator_recover(&test.allocator);
        if (status == QN_OK) {
            break;
        }
        assert_refused(&test, status, QN_ERROR_MEMORY, "memory");
        char *after = dump_everything(test.world);
        assert_same_text(after, before);
        free(after);
        assert_files_are(&files);
    }
    assert_true(nth > 1);
    free(before);
    fixture_close(&test);
}

static void a_call_that_lacks_memory_changes_nothing(void **state) {
    (void)state;
    qn_status (*const calls[])(fixture *, qn_scene) = {save_nested,  save_all, preview,
                                                       list_changes, revert,   adopt};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        sweep(calls[i], FAIL_ONCE);
    }
    sweep(save_nested, FAIL_FROM_THEN_ON);
}

// The limit would let the nested file's new text through, but not the top one's.
static void a_full_disk_leaves_every_file_as_it_was(void **state) {
    fixture *test = *state;
    const qn_scene scene = load_and_edit(test);
    const texts files = read_both();
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}), 0);
    const qn_status status = save_nested(test, scene);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    (void)signal(SIGXFSZ, handler);
    assert_refused(test, status, QN_ERROR_IO, "level.yaml: cannot write the file");
    assert_files_are(&files);

    assert_ok(save_nested(test, scene));
    assert_string_equal(read_both().crate, "entities: {box: {Weight: [2]}}\n");
    assert_component(test, find(test, scene, "theirs"), "Weight", "{kilos: 4, cached: 0}");
}

static void fields_that_are_not_saved_are_left_alone(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    const qn_scene scene = load_and_edit(test);
    const qn_entity a = find(test, scene, "a");
    const qn_entity c = find(test, scene, "b/c");
    qn_set(world, c, Weight, {1, 77});
    assert_ok(qn_scene_write_back(world, scene, NULL));
    assert_null(strstr(read_both().level, "77"));
    assert_component(test, c, "Weight", "{kilos: 1, cached: 77}");

    size_t count = 0;
    qn_set(world, a, Weight, {8, 5});
    assert_ok(qn_scene_changes(world, scene, NULL, count_change, &count));
    assert_int_equal(count, 0);
    qn_set(world, a, Weight, {0, 5});
    assert_ok(qn_scene_revert(world, scene, a, QN_ID(Weight)));
    assert_component(test, a, "Weight", "{kilos: 8, cached: 5}");
}

static void an_opaque_component_fails_unless_it_is_denied(void **state) {
    fixture *test = *state;
    const qn_scene scene = load_yard(test);
    const qn_type type = {.name = "Body", .size = 8, .align = 8};
    const qn_component body =
        qn_component_register(test->world, &(qn_component_desc){.type = &type});
    qn_add_id(test->world, find(test, scene, "a"), body);
    assert_refused(test, qn_scene_write_back(test->world, scene, NULL), QN_ERROR_INVALID,
                   "level.yaml:4:3: a: Body: Body is opaque");
    const qn_write_back_desc desc = {.components = {.deny = &body, .deny_count = 1}};
    assert_ok(qn_scene_write_back(test->world, scene, &desc));
    assert_string_equal(read_both().level, level);
}

static void a_required_component_is_written_once_it_has_to_be(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    QN_REGISTER(world, Ties);
    qn_register(world, Aim, .required = {QN_ID(Ties)});
    write_file("level.yaml", "entities: {a: {Aim: {}}, b: {Aim: {}}, c: {Aim: {}}}");
    const qn_scene scene = load_with(test, (qn_scene_desc){.path = "level.yaml"});
    qn_set(world, find(test, scene, "a"), Ties, {1});
    qn_remove(world, find(test, scene, "b"), Aim);
    assert_ok(qn_scene_write_back(world, scene, NULL));
    assert_string_equal(read_both().level,
                        "entities: {a: {Aim: {}, Ties: {knots: 1}}, b: {Ties: {}}, c: {Aim: {}}}");
    qn_remove(world, find(test, scene, "c"), Ties);
    assert_refused(test, qn_scene_write_back(world, scene, NULL), QN_ERROR_INVALID,
                   "c: Ties: the file cannot express");
}

static qn_status refuse_change(const qn_scene_change *change, void *context) {
    count_change(change, context);
    return QN_ERROR_STATE;
}

static void a_callback_can_end_the_list(void **state) {
    fixture *test = *state;
    size_t count = 0;
    assert_status(qn_scene_changes(test->world, load_and_edit(test), NULL, refuse_change, &count),
                  QN_ERROR_STATE);
    assert_int_equal(count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_lacks_memory_changes_nothing),
        WORLD_TEST(a_full_disk_leaves_every_file_as_it_was),
        WORLD_TEST(fields_that_are_not_saved_are_left_alone),
        WORLD_TEST(an_opaque_component_fails_unless_it_is_denied),
        WORLD_TEST(a_required_component_is_written_once_it_has_to_be),
        WORLD_TEST(a_callback_can_end_the_list),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
