// Which files a save may replace without destroying what a person wrote.
#define _XOPEN_SOURCE 700

#include "saving.h"
#include "support/folder.h"

#include <stdio.h>
#include <sys/stat.h>

#define TYPES "types: {To: {who: entity}, Note: {text: string}}\n"

static void what_no_world_holds_is_named_with_its_place(void **state) {
    static const char *const files[][2] = {
        {"# alone", "a.yaml:1:1: a save over this file would lose its comments"},
        {"entities: {x: }\n#", ":2:1: a save over this file would lose its comments"},
        {"entities:\r\n  x: # one\r\n  y: # two", ":2:6: a save over this file would lose its com"},
        {"# first\n{\"entities\": {}}", ":1:1: a save over this file would lose its comments"},
        {"{\"entities\": { # within\n}}", ":1:16: a save over this file would lose its comments"},
        {"entities:\n  x:\n    Name: | # header\n      a", ":3:13: a save over this file would"},
        {"entities:\n  x:\n    Name: |\n  y: # after\n", ":4:6: a save over this file would"},
        {"entities:\n  x:\n    Name: |\n      a\n  # after\n", ":5:3: a save over this file would"},
        {"%YAML 1.2 # why\n---\nquoin: 1", ":1:11: a save over this file would lose its comments"},
        {"entities: {x: &a {}, y: *a}", ":1:15: a save over this file would lose its anchors"},
        {"entities: {x: {children: {y: {id: 1}}}}",
         ":1:31: a save over this file would lose its 'id'"},
        {"entities: {x: {was: y}}", "would lose its 'was'"},
        {"entities: {x: {from: absent.yaml}}", "would lose its 'from'"},
        {"{\"$schema\": \"scene.schema.json\"}", "would lose its '$schema'"},
        {"services: {web: {}}", "would lose its 'services'"},
        {TYPES "entities: {x: {To: '@ada'}}",
         ":2:20: a save over this file would lose its \"@ada\""},
        {TYPES "resources: {To: ['@ada']}", "would lose its \"@ada\""},
        {"entities: {x: {ChildOf: '@ada'}}", "would lose its \"@ada\""},
        {"entities: {x: {Unknown: '@ada'}}", "what may be an \"@name\""},
        {"entities: {x: [", "does not read as a scene"},
        {"a shopping list", "does not read as a scene"},
    };
    fixture *test = *state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        write_file("a.yaml", files[i][0]);
        assert_refused(test, qn_scene_check_replace(test->world, "a.yaml"), QN_ERROR_CONFLICT,
                       files[i][1]);
    }
}

static void what_only_looks_like_it_passes(void **state) {
    static const char *const files[] = {
        "",
        "quoin: 1\n",
        "types: {Note: {text: string}}\nentities: {x: {Note: '@ada'}}",
        "entities: {x: {Name: 'a # b'}, y: {Name: \"&c\"}, z: {Name: a#b}}",
        "entities:\n  x:\n    Name: |\n      # a heading\n",
        "entities: {id: {children: {from: , was: , '@x': }}}",
        "types: {Trip: {from: i32, id: {type: i32, was: key}}}\nentities: {x: {Trip: {from: 1}}}",
        "entities: {x: {OfTheProgram: 1}}",
    };
    fixture *test = *state;
    size_t types = qn_world_get_stats(test->world).components;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        write_file("a.yaml", files[i]);
        assert_ok(qn_scene_check_replace(test->world, "a.yaml"));
    }
    assert_int_equal(qn_world_get_stats(test->world).components, types);
    assert_int_equal(qn_world_get_stats(test->world).entities, 0);
}

static void only_a_regular_file_with_a_scenes_extension_is_read(void **state) {
    fixture *test = *state;
    assert_ok(qn_scene_check_replace(test->world, "absent.yaml"));
    assert_int_equal(mkfifo("pipe.yaml", 0600), 0);
    assert_ok(qn_scene_check_replace(test->world, "pipe.yaml"));
    assert_refused(test, qn_scene_check_replace(test->world, "absent.csv"), QN_ERROR_INVALID,
                   "not as .csv");
    assert_refused(test, qn_scene_check_replace(test->world, NULL), QN_ERROR_INVALID, "name");
}

static void no_failed_allocation_lets_a_file_pass(void **state) {
    fixture *test = *state;
    write_file("a.yaml", TYPES "entities: {x: {To: '@ada'}}");
    qn_status status = QN_ERROR_MEMORY;
    size_t nth = 0;
    while (status == QN_ERROR_MEMORY) {
        allocator_fail(&test->allocator, ++nth, FAIL_FROM_THEN_ON);
        status = qn_scene_check_replace(test->world, "a.yaml");
        allocator_recover(&test->allocator);
        assert_reported(test, status, status == QN_ERROR_MEMORY ? "out of memory" : "@ada");
    }
    assert_status(status, QN_ERROR_CONFLICT);
    assert_true(nth > 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(what_no_world_holds_is_named_with_its_place),
        WORLD_TEST(what_only_looks_like_it_passes),
        WORLD_TEST(only_a_regular_file_with_a_scenes_extension_is_read),
        WORLD_TEST(no_failed_allocation_lets_a_file_pass),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
