// Whatever stops a save, the old file stays whole and no other is left behind.
#define _XOPEN_SOURCE 700

#include "saving.h"
#include "support/folder.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char scene_text[] =
    "types: {Stop: {at: entity}, Route: {stops: [Stop], label: {type: string, default: home}}}\n"
    "relations: {Likes: {many: true, fields: {why: Stop}}}\n"
    "resources: {Stop: ann}\n"
    "entities:\n"
    "  ann: {Route: [[bob, ann]], Likes: bob, children: {a: , b: {Name: a}, c: {Name: null}}}\n"
    "  bob: {Likes: [ann, bob]}\n";

static void assert_file(const char *path, const char *expected) {
    char text[4096];
    read_file(path, text, sizeof text);
    assert_same_text(text, expected);
}

static size_t count_files(void) {
    DIR *listing = opendir(".");
    size_t count = 0;
    while (readdir(listing) != NULL) {
        count++;
    }
    closedir(listing);
    return count - 2;
}

static mode_t mode_of(const char *path) {
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

static void a_file_keeps_its_permissions_and_its_links(void **state) {
    fixture *test = *state;
    umask(027);
    assert_ok(qn_scene_save(test->world, "my level.yaml", NULL));
    assert_int_equal(mode_of("my level.yaml") & 0777, 0640);
    assert_int_equal(chmod("my level.yaml", 0604) + mkdir("sub", 0700), 0);
    assert_int_equal(symlink("../my level.yaml", "sub/link.JSON"), 0);
    assert_ok(qn_scene_save(test->world, "sub/link.JSON", NULL));
    assert_file("my level.yaml", "{\n  \"quoin\": 1\n}\n");
    assert_int_equal(mode_of("my level.yaml") & 0777, 0604);
    assert_true(S_ISLNK(mode_of("sub/link.JSON")));
    assert_int_equal(remove("sub/link.JSON"), 0);
    assert_int_equal(remove("sub") + remove("my level.yaml"), 0);
    assert_int_equal(count_files(), 0);
}

static void what_is_no_scene_file_is_not_replaced(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_int_equal(mkfifo("pipe", 0600) + symlink("loop", "loop"), 0);
    assert_refused(test, qn_scene_save(world, "pipe", NULL), QN_ERROR_IO, "pipe or device");
    assert_refused(test, qn_scene_save(world, ".", NULL), QN_ERROR_IO, "a folder");
    assert_refused(test, qn_scene_save(world, "loop", NULL), QN_ERROR_IO, "loop: cannot write");
    assert_refused(test, qn_scene_save(world, "no/a.yaml", NULL), QN_ERROR_IO, "No such file");
    assert_refused(test, qn_scene_save(world, "a.glb", NULL), QN_ERROR_INVALID, "not as .glb");
    assert_refused(test, qn_scene_save(world, "a.yaml.csv", NULL), QN_ERROR_INVALID, "not as .csv");
    assert_refused(test, qn_scene_save(world, "", NULL), QN_ERROR_INVALID, "a file's name");
    assert_true(S_ISFIFO(mode_of("pipe")));
    assert_int_equal(remove("pipe") + remove("loop"), 0);
    assert_int_equal(count_files(), 0);
}

static void a_name_may_have_a_scenes_extension_or_none(void **state) {
    fixture *test = *state;
    static const char *const paths[] = {"a.YML", "plain", ".hidden", "v1.2/plain", "v1.2/.hidden"};
    assert_int_equal(mkdir("v1.2", 0700), 0);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_ok(qn_scene_save(test->world, paths[i], NULL));
        assert_file(paths[i], "quoin: 1\n");
        assert_int_equal(remove(paths[i]), 0);
    }
    assert_int_equal(remove("v1.2"), 0);
}

static void a_write_that_fails_half_way_leaves_the_old_file(void **state) {
    fixture *test = *state;
    assert_ok(qn_scene_save(test->world, "a.yaml", NULL));
    load(test, scene_text);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, before.rlim_max}), 0);
    qn_status status = qn_scene_save(test->world, "a.yaml", NULL);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_refused(test, status, QN_ERROR_IO, "a.yaml: cannot write the file");
    assert_file("a.yaml", "quoin: 1\n");
    assert_int_equal(remove("a.yaml"), 0);
    assert_int_equal(count_files(), 0);
}

// Returns whether an allocation was refused.
static bool fail_nth_allocation(size_t nth, failure_mode mode, bool to_file, const char *scene,
                                const char *expected) {
    fixture test;
    fixture_open(&test, NULL);
    assert_ok(to_file ? qn_scene_save(test.world, "a.yaml", NULL) : QN_OK);
    load(&test, scene);
    allocator_fail(&test.allocator, nth, mode);
    char *text = to_file ? NULL : qn_scene_save_text(test.world, NULL);
    bool done = to_file ? qn_scene_save(test.world, "a.yaml", NULL) == QN_OK : text != NULL;
    bool refused = test.allocator.refusals > 0;
    allocator_recover(&test.allocator);
    if (!done) {
        assert_reported(&test, QN_ERROR_MEMORY, "out of memory");
    }
    if (to_file) {
        assert_file("a.yaml", done ? expected : "quoin: 1\n");
        assert_int_equal(remove("a.yaml"), 0);
        assert_int_equal(count_files(), 0);
    } else if (done) {
        assert_same_text(text, expected);
        qn_memory_resize(test.world, text, 0);
    }
    fixture_close(&test);
    return refused;
}

static void a_save_fails_cleanly_at_every_allocation(void **state) {
    (void)state;
    // Scratch memory comes in blocks, so each size of scene runs out of it at other places.
    draft scene = {0};
    draft_add(&scene, "%s", scene_text);
    for (int extra = 0; extra < 48; extra++) {
        draft_add(&scene, "  extra%d: {Name: extra}\n", extra);
        fixture fresh;
        fixture_open(&fresh, NULL);
        load(&fresh, scene.text);
        saved expected = save_with(&fresh, (qn_scene_save_desc){0});
        fixture_close(&fresh);
        size_t nth = 1;
        while (fail_nth_allocation(nth, extra % 2 ? FAIL_ONCE : FAIL_FROM_THEN_ON, extra < 2,
                                   scene.text, expected.text)) {
            nth++;
        }
        assert_true(nth > 10);
        saved_free(&expected);
    }
    free(scene.text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_file_keeps_its_permissions_and_its_links),
        WORLD_TEST(what_is_no_scene_file_is_not_replaced),
        WORLD_TEST(a_name_may_have_a_scenes_extension_or_none),
        WORLD_TEST(a_write_that_fails_half_way_leaves_the_old_file),
        cmocka_unit_test(a_save_fails_cleanly_at_every_allocation),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
