#include "loading.h"
#include "support/folder.h"

#include <quoin/watch.h>

#include <stdio.h>

typedef struct lookout {
    qn_watcher *watcher;
    qn_scene scene;
    double now;
    int reloads;
    int failures;
    int files;
} lookout;

static void count_reload(qn_scene scene, qn_status status, void *context) {
    lookout *out = context;
    assert_int_equal(scene.record, out->scene.record);
    ++*(status == QN_OK ? &out->reloads : &out->failures);
}

static void count_file(const char *path, void *context) {
    assert_string_equal(path, "rules.txt");
    ((lookout *)context)->files++;
}

static void look(lookout *out, int times) {
    for (int i = 0; i < times; i++) {
        qn_watcher_poll(out->watcher, out->now++);
    }
}

static void begin(fixture *test, lookout *out) {
    write_file("part.yaml", "entities: {a: }");
    write_file("level.yaml", "entities: {top: {from: part.yaml}}");
    *out = (lookout){
        .watcher = qn_watcher_create(test->world, &(qn_watcher_desc){.on_reload = count_reload,
                                                                     .on_file = count_file,
                                                                     .context = out,
                                                                     .interval = 1})};
    load(test, "entities: {unwatched: }");
    out->scene = load_with(test, (qn_scene_desc){.path = "level.yaml"});
    look(out, 3);
    assert_int_equal(out->reloads, 0);
}

static void an_edit_of_the_same_size_within_a_second_is_seen_once(void **state) {
    fixture *test = *state;
    lookout out;
    begin(test, &out);
    write_file("part.yaml", "entities: {b: }");
    look(&out, 1);
    assert_ok(qn_watcher_poll(out.watcher, out.now - 0.5));
    assert_int_equal(out.reloads, 0);
    look(&out, 1);
    find(test, out.scene, "top/b");
    write_file("part.yaml", "entities: {b: }");
    look(&out, 4);
    assert_int_equal(out.reloads, 1);
    qn_watcher_destroy(out.watcher);
}

static void a_save_by_rename_or_in_pieces_loses_nothing(void **state) {
    fixture *test = *state;
    lookout out;
    begin(test, &out);
    qn_entity a = find(test, out.scene, "a");
    assert_int_equal(rename("part.yaml", "part.old"), 0);
    look(&out, 3);
    write_file("part.yaml", "");
    look(&out, 3);
    write_file("part.yaml", "entities:\n  first:\n");
    look(&out, 1);
    write_file("part.new", "entities:\n  first:\n  a:\n");
    assert_int_equal(rename("part.new", "part.yaml"), 0);
    look(&out, 3);
    assert_int_equal(out.reloads * 10 + out.failures, 10);
    assert_int_equal(find(test, out.scene, "a"), a);
    qn_watcher_destroy(out.watcher);
}

static void a_failed_reload_waits_for_any_file_that_it_tried(void **state) {
    fixture *test = *state;
    lookout out;
    begin(test, &out);
    write_file("level.yaml", "entities: {top: {from: later.yaml}}");
    look(&out, 5);
    assert_reported(test, QN_ERROR_IO, "cannot read later.yaml");
    write_file("later.yaml", "entities: {c: {");
    look(&out, 5);
    assert_reported(test, QN_ERROR_INVALID, "later.yaml:");
    find(test, out.scene, "a");
    write_file("later.yaml", "entities: {c: }");
    look(&out, 5);
    write_file("part.yaml", "no longer nested");
    look(&out, 5);
    assert_int_equal(out.reloads * 10 + out.failures, 12);
    find(test, out.scene, "top/c");

    assert_ok(qn_scene_unload(test->world, out.scene));
    write_file("later.yaml", "entities: {d: }");
    look(&out, 3);
    assert_int_equal(out.reloads, 1);
    qn_watcher_destroy(out.watcher);
}

static void news_of_one_file_waits_for_another_that_is_being_written(void **state) {
    fixture *test = *state;
    lookout out;
    begin(test, &out);
    qn_entity a = find(test, out.scene, "a");
    write_file("part.yaml", "");
    write_file("level.yaml", "entities: {top: {from: part.yaml}, b: }");
    look(&out, 5);
    assert_true(qn_alive(test->world, a));
    write_file("part.yaml", "entities: {a: }");
    look(&out, 5);
    assert_int_equal(out.reloads * 10 + out.failures, 10);
    assert_int_equal(find(test, out.scene, "a"), a);
    find(test, out.scene, "b");
    qn_watcher_destroy(out.watcher);
}

static void a_scene_is_followed_to_the_file_that_the_program_gives_it(void **state) {
    fixture *test = *state;
    lookout out;
    begin(test, &out);
    write_file("other.yaml", "entities: {o: }");
    assert_ok(qn_scene_reload(test->world, out.scene, &(qn_scene_desc){.path = "other.yaml"}));
    write_file("level.yaml", "entities: {no: }");
    look(&out, 4);
    assert_int_equal(out.reloads, 0);
    write_file("other.yaml", "entities: {p: }");
    look(&out, 4);
    find(test, out.scene, "p");
    qn_watcher_destroy(out.watcher);
}

static void short_of_memory_an_edit_is_applied_or_its_failure_told(void **state) {
    fixture *test = *state;
    lookout out;
    begin(test, &out);
    bool refused = true;
    for (size_t turn = 2; refused; turn++) {
        char text[64];
        char key[32];
        (void)snprintf(key, sizeof key, "k%zu", turn);
        (void)snprintf(text, sizeof text, "entities: {%s: }", key);
        write_file("part.yaml", text);
        int failures = out.failures;
        size_t refusals = test->allocator.refusals;
        allocator_fail(&test->allocator, turn / 2, turn % 2 ? FAIL_FROM_THEN_ON : FAIL_ONCE);
        look(&out, 2);
        allocator_recover(&test->allocator);
        refused = test->allocator.refusals > refusals;
        if (test->unclaimed_errors > 0) {
            assert_reported(test, QN_ERROR_MEMORY, "memory");
        }
        look(&out, 3);
        assert_true((qn_scene_find(test->world, out.scene, key) != 0) != (out.failures > failures));
    }
    assert_true(test->allocator.refusals > 50);
    qn_watcher_destroy(out.watcher);
}

static void other_files_are_only_reported(void **state) {
    fixture *test = *state;
    lookout out;
    begin(test, &out);
    assert_ok(qn_watcher_add(out.watcher, "rules.txt"));
    assert_ok(qn_watcher_add(out.watcher, "rules.txt"));
    look(&out, 3);
    write_file("rules.txt", "new");
    look(&out, 5);
    assert_int_equal(out.files, 1);
    qn_defer_begin(test->world);
    assert_refused(test, qn_watcher_poll(out.watcher, 99), QN_ERROR_STATE, "between steps");
    assert_ok(qn_defer_end(test->world));
    qn_watcher_destroy(out.watcher);
}

static void a_watcher_may_be_destroyed_after_its_world(void **state) {
    fixture *test = *state;
    lookout out;
    begin(test, &out);
    qn_world_destroy(test->world);
    test->world = NULL;
    assert_refused(test, qn_watcher_poll(out.watcher, 99), QN_ERROR_STATE, "destroyed");
    qn_watcher_destroy(out.watcher);
}

static void quit_at_reload(qn_scene scene, qn_status status, void *context) {
    count_reload(scene, status, context);
    lookout *out = context;
    qn_watcher_destroy(out->watcher);
    out->watcher = NULL;
}

static void a_watcher_that_its_callback_destroys_calls_no_other(void **state) {
    fixture *test = *state;
    lookout out = {0};
    qn_watcher_desc desc = {.on_reload = quit_at_reload, .on_file = count_file, .context = &out};
    out.watcher = qn_watcher_create(test->world, &desc);
    write_file("rules.txt", "entities: {a: }");
    out.scene = load_with(test, (qn_scene_desc){.path = "rules.txt"});
    assert_ok(qn_watcher_add(out.watcher, "rules.txt"));
    write_file("rules.txt", "entities: {b: }");
    look(&out, 2);
    assert_int_equal(out.reloads, 1);
    assert_int_equal(out.files, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_edit_of_the_same_size_within_a_second_is_seen_once),
        WORLD_TEST(a_save_by_rename_or_in_pieces_loses_nothing),
        WORLD_TEST(a_failed_reload_waits_for_any_file_that_it_tried),
        WORLD_TEST(news_of_one_file_waits_for_another_that_is_being_written),
        WORLD_TEST(a_scene_is_followed_to_the_file_that_the_program_gives_it),
        WORLD_TEST(short_of_memory_an_edit_is_applied_or_its_failure_told),
        WORLD_TEST(other_files_are_only_reported),
        WORLD_TEST(a_watcher_may_be_destroyed_after_its_world),
        WORLD_TEST(a_watcher_that_its_callback_destroys_calls_no_other),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
