#define _POSIX_C_SOURCE 200809L

#include "loading.h"
#include "support/folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

QN_COMPONENT(Span, (int32_t, low), (int32_t, high));
QN_COMPONENT(Stats, (int32_t, speed), (qn_string, title), (Span, reach), (int32_t, luck));

static const char guard[] =
    "types: {Health: {hp: f32, max: f32}, Target: {who: entity}}\n"
    "relations: {Holds: {many: true}}\n"
    "resources: {Health: [1, 1]}\n"
    "entities:\n"
    "  body: {id: torso, Health: [50, 60], Target: spear, Holds: [spear], children: {spear: }}\n"
    "  eye: {Target: body, ChildOf: body}\n";

static qn_entity target_of(fixture *test, qn_scene scene, const char *path) {
    return *(const qn_entity *)value_of(test, find(test, scene, path), "Target");
}

static qn_scene load_level(fixture *test, const char *text) {
    write_file("guard.yaml", guard);
    write_file("level.yaml", text);
    return load_with(test, (qn_scene_desc){.path = "level.yaml"});
}

static void each_use_of_a_file_refers_within_itself_and_can_be_overridden(void **state) {
    fixture *test = *state;
    qn_scene scene = load_level(
        test, "resources: {Health: {max: 9}}\n"
              "entities:\n"
              "  a: {from: guard.yaml, Target: b/body}\n"
              "  b:\n"
              "    from: ./guard.yaml\n"
              "    children: {hat: , body: {Name: null, Health: {hp: 80}, Holds: [hat]}}\n");
    assert_int_equal(target_of(test, scene, "a/body"), find(test, scene, "a/body/spear"));
    assert_int_equal(target_of(test, scene, "b/eye"), find(test, scene, "b/body"));
    assert_int_equal(target_of(test, scene, "a"), find(test, scene, "b/body"));
    assert_component(test, find(test, scene, "a/body"), "Health", "{hp: 50, max: 60}");
    assert_component(test, find(test, scene, "b/body"), "Health", "{hp: 80, max: 60}");
    assert_children(test, find(test, scene, "a/body"), "spear eye");
    assert_children(test, find(test, scene, "b"), "- hat");
    assert_string_equal(names_of(qn_targets_id(test->world, find(test, scene, "b/body"),
                                               info_of(test, "Holds")->component),
                                 test->world),
                        "hat");
    assert_component(test, qn_resource_entity_id(test->world, info_of(test, "Health")->component),
                     "Health", "{hp: 1, max: 9}");
}

static void an_override_is_read_by_its_own_files_description(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Stats);
    write_file("part.yaml",
               "types: {Span: {high: i8, low: i8}, Stats: {luck: i8, gone: i8, speed: i8}}\n"
               "resources: {Stats: [1, 2, 3]}\nentities: {e: {Stats: [4, 5, 6]}}");
    write_file("plain.yaml", "entities: {e: {Stats: [1, a, [2, 3], 4]}, f: {Stats: }}");
    qn_scene scene = load(
        test,
        "types: {S: {high: i8, low: i8}, Stats: {reach: S, old: i8, title: {type: string, was: "
        "t}}}\n"
        "entities:\n"
        "  a: {from: part.yaml}\n"
        "  b: {from: part.yaml, children: {e: {Stats: {old: 9, t: b}}}}\n"
        "  c: {from: plain.yaml, children: {e: {Stats: [[7]]}, f: {Stats: [[8, 9], 1, z]}}}\n");
    assert_component(test, qn_resource_entity(test->world, Stats), "Stats",
                     "{speed: 3, title: \"\", reach: {low: 0, high: 0}, luck: 1}");
    assert_component(test, find(test, scene, "b/e"), "Stats",
                     "{speed: 6, title: \"b\", reach: {low: 0, high: 0}, luck: 4}");
    assert_component(test, find(test, scene, "c/e"), "Stats",
                     "{speed: 1, title: \"a\", reach: {low: 2, high: 7}, luck: 4}");
    assert_component(test, find(test, scene, "c/f"), "Stats",
                     "{speed: 0, title: \"z\", reach: {low: 9, high: 8}, luck: 0}");
}

static void a_bare_key_means_the_files_own_entity_before_a_nested_one(void **state) {
    fixture *test = *state;
    qn_scene scene = load_level(test, "entities: {a: {from: guard.yaml, Target: spear}, rack: "
                                      "{Target: eye, children: {spear: }}}");
    assert_int_equal(target_of(test, scene, "a"), find(test, scene, "rack/spear"));
    assert_int_equal(target_of(test, scene, "rack"), find(test, scene, "a/eye"));
    assert_rejected(test, "entities: {a: {from: guard.yaml}, b: {from: guard.yaml, Target: eye}}",
                    QN_ERROR_CONFLICT, "'eye' is ambiguous");
    write_file("peek.yaml", "entities:\n  e: {Target: outer}");
    assert_rejected(test, "entities: {outer: {from: peek.yaml}}", QN_ERROR_NOT_FOUND,
                    "peek.yaml:2:15: unknown entity 'outer'");
}

static void an_edit_of_a_nested_file_reaches_every_use_but_no_override(void **state) {
    fixture *test = *state;
    qn_scene scene =
        load_level(test, "entities: {a: {from: guard.yaml}, b: {from: guard.yaml, children: {body: "
                         "{Health: {hp: 80}}}}, c: {from: guard.yaml}}");
    qn_entity body = find(test, scene, "c/body");
    write_file("guard.yaml", "types: {Health: {hp: f32, max: f32, armor: f32}}\nentities: {chest: "
                             "{id: torso, Health: [55, 70, 2]}, body: {Health: [0, 70]}}");
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    assert_int_equal(find(test, scene, "c/chest"), body);
    assert_component(test, body, "Health", "{hp: 55, max: 70, armor: 2}");
    assert_component(test, find(test, scene, "b/body"), "Health", "{hp: 80, max: 70, armor: 0}");
    assert_children(test, find(test, scene, "a"), "chest body");
}

static void an_id_or_a_former_key_counts_within_one_use_of_its_file(void **state) {
    fixture *test = *state;
    write_file("arm.yaml", "entities: {x: {id: 1}, y: {children: {deep: }}}");
    qn_scene scene = load_level(
        test, "entities: {a: {from: arm.yaml}, b: {from: arm.yaml}, x: {id: 1}, deep: }");
    const char *const paths[][2] = {{"a/x", "c/hand"},     {"b/x", "b/hand"}, {"a/y/deep", "c/out"},
                                    {"b/y/deep", "b/out"}, {"x", "z"},        {"deep", "deep"}};
    qn_entity before[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        before[i] = find(test, scene, paths[i][0]);
    }
    write_file("arm.yaml", "entities: {out: {was: deep}, hand: {id: 1}, y: }");
    write_file(
        "level.yaml",
        "entities: {deep: , z: {id: 1}, b: {from: arm.yaml}, c: {was: a, from: ./arm.yaml}}");
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_int_equal(find(test, scene, paths[i][1]), before[i]);
    }
}

static void a_text_can_give_way_to_the_file_of_its_name(void **state) {
    fixture *test = *state;
    write_file("level.yaml", "entities: {a: }");
    qn_scene_desc desc = {.path = "level.yaml", .text = "entities: {a: }"};
    qn_scene scene = load_with(test, desc);
    assert_ok(qn_scene_reload(test->world, scene, &(qn_scene_desc){.path = desc.path}));
    write_file("level.yaml", "entities: {b: }");
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    find(test, scene, "b");
}

static void paths_are_relative_to_their_file_and_stay_under_the_root(void **state) {
    fixture *test = *state;
    assert_int_equal(mkdir("my levels", 0700) | mkdir("parts", 0700), 0);
    write_file("parts/leaf.yaml", "entities: {leaf: }");
    write_file("parts/stem.yaml", "entities: {stem: {from: leaf.yaml}}");
    write_file("my levels/top.yaml", "entities:\n  t: {from: '..\\parts//stem.yaml'}");
    qn_scene_desc desc = {.path = "my levels/top.yaml"};
    assert_rejected_with(
        test, desc, QN_ERROR_INVALID,
        "my levels/top.yaml:2:13: '..\\parts//stem.yaml' lies outside the scene root");
    desc.root = "my";
    assert_rejected_with(test, desc, QN_ERROR_INVALID, "outside the scene root");
    desc.root = "parts/..";
    qn_scene scene = load_with(test, desc);
    write_file("parts/leaf.yaml", "entities: {bud: }");
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    find(test, scene, "t/stem/bud");
    assert_rejected(test, "entities: {e: {from: /elsewhere/a.yaml}}", QN_ERROR_INVALID,
                    "outside the scene root");
    assert_rejected(test, "entities: {e: {from: [a]}}", QN_ERROR_INVALID,
                    "expected the path of a file");
}

static void problems_name_their_own_file_and_are_listed_once(void **state) {
    fixture *test = *state;
    write_file("bad.yaml", "entities:\n  e: {Nme: x}");
    assert_rejected(test, "entities: {a: {from: bad.yaml}, b: {from: bad.yaml, Disbled: }}",
                    QN_ERROR_NOT_FOUND,
                    "bad.yaml:2:7: unknown component 'Nme'; did you mean 'Name'?\n<text>:1:53: "
                    "unknown component 'Disbled'");
    write_file("one.yaml", "entities: {e: {from: two.yaml}}");
    write_file("two.yaml", "entities: {e: {from: one.yaml}}");
    assert_rejected_with(test, (qn_scene_desc){.path = "one.yaml"}, QN_ERROR_CYCLE,
                         "two.yaml:1:22: 'one.yaml' would be nested in itself");
}

static void write_chain(int length, int width) {
    for (int level = 0; level <= length; level++) {
        draft text = {0};
        char name[32];
        draft_add(&text, "entities:\n");
        for (int i = 0; i < width; i++) {
            draft_add(&text, level < length ? "  e%d: {from: %d.yaml}\n" : "  e%d:\n", i,
                      level + 1);
        }
        (void)snprintf(name, sizeof name, "%d.yaml", level);
        write_file(name, text.text);
        free(text.text);
    }
}

static void nesting_past_a_limit_is_refused_before_it_costs_memory(void **state) {
    fixture *test = *state;
    write_chain(QN_MAX_SCENE_NESTING + 1, 1);
    load_with(test, (qn_scene_desc){.path = "1.yaml"});
    assert_rejected_with(test, (qn_scene_desc){.path = "0.yaml"}, QN_ERROR_LIMIT,
                         "nested at most 32 deep");
    write_chain(12, 10);
    size_t before = test->allocator.allocations;
    assert_refused(test, qn_scene_load(test->world, &(qn_scene_desc){.path = "0.yaml"}, NULL),
                   QN_ERROR_LIMIT, "at most 4194304 entities");
    assert_true(test->allocator.allocations - before < 200);

    write_chain(5, 10);
    draft long_key = {0};
    draft_add(&long_key, "entities:\n  ? %020000d\n", 1);
    write_file("5.yaml", long_key.text);
    free(long_key.text);
    before = test->allocator.allocations;
    assert_refused(test, qn_scene_load(test->world, &(qn_scene_desc){.path = "0.yaml"}, NULL),
                   QN_ERROR_LIMIT, "0.yaml:7:14: nested files may stand for at most");
    assert_true(test->allocator.allocations - before < 200);
}

static void a_model_nests_and_reloads(void **state) {
    fixture *test = *state;
    const char *model = "{\"asset\": {\"version\": \"2.0\"}, \"scenes\": [{\"nodes\": [0]}], "
                        "\"nodes\": [{\"name\": \"arm\", \"translation\": [%d, 0, 0]}]}";
    draft versions[2] = {{0}};
    draft_add(&versions[0], model, 1);
    draft_add(&versions[1], model, 2);
    write_file("robot.gltf", versions[0].text);
    qn_scene scene = load_level(
        test,
        "entities: {r: {from: robot.gltf, children: {arm: {Transform: {scale: [3, 3, 3]}}}}}");
    write_file("robot.gltf", versions[1].text);
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    assert_component(test, find(test, scene, "arm"), "Transform",
                     "{translation: [2, 0, 0], rotation: [0, 0, 0, 1], scale: [3, 3, 3]}");
    free(versions[0].text);
    free(versions[1].text);
}

static void a_nested_load_fails_cleanly_at_every_allocation(void **state) {
    fixture *test = *state;
    write_file("guard.yaml", guard);
    qn_scene_desc desc = {.text = "entities: {a: {from: guard.yaml, Target: hat}, b: {from: "
                                  "guard.yaml, children: {hat: , body: {Health: [1]}}}}"};
    char *before = dump_everything(test->world);
    for (size_t nth = 1;; nth++) {
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        qn_status status = qn_scene_load(test->world, &desc, NULL);
        allocator_recover(&test->allocator);
        if (status == QN_OK) {
            break;
        }
        assert_refused(test, status, QN_ERROR_MEMORY, "memory");
        char *after = dump_everything(test->world);
        assert_same_text(after, before);
        free(after);
    }
    assert_true(test->allocator.refusals > 50);
    free(before);
}

static void a_former_key_in_a_nested_file_is_a_reference_of_that_file(void **state) {
    fixture *test = *state;
    qn_scene scene = load_level(test, "entities: {a: {from: guard.yaml}, b: {from: guard.yaml}}");
    const qn_entity spears[] = {find(test, scene, "a/body/spear"),
                                find(test, scene, "b/body/spear")};
    write_file("guard.yaml", "entities: {body: , pike: {was: body/spear}}");
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    assert_int_equal(find(test, scene, "a/pike"), spears[0]);
    assert_int_equal(find(test, scene, "b/pike"), spears[1]);
}

static void an_override_of_false_takes_away_a_nested_files_tag(void **state) {
    fixture *test = *state;
    write_file("wall.yaml", "types: {Solid: , Health: {hp: f32}}\n"
                            "resources: {Solid: true}\n"
                            "entities: {stone: {Solid: true, Health: 3}, gap: {Solid: false}}");
    write_file("level.yaml",
               "resources: {Solid: false}\n"
               "entities:\n"
               "  a: {from: wall.yaml}\n"
               "  b: {from: wall.yaml, children: {stone: {Solid: no}, gap: {Solid: }}}");
    qn_scene scene = load_with(test, (qn_scene_desc){.path = "level.yaml"});
    qn_component solid = info_of(test, "Solid")->component;
    assert_true(qn_has_id(test->world, find(test, scene, "a/stone"), solid));
    assert_false(qn_has_id(test->world, find(test, scene, "a/gap"), solid));
    assert_false(qn_has_id(test->world, find(test, scene, "b/stone"), solid));
    assert_true(qn_has_id(test->world, find(test, scene, "b/gap"), solid));
    assert_component(test, find(test, scene, "b/stone"), "Health", "{hp: 3}");
    assert_int_equal(qn_resources(test->world, NULL, 0), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(each_use_of_a_file_refers_within_itself_and_can_be_overridden),
        WORLD_TEST(an_override_is_read_by_its_own_files_description),
        WORLD_TEST(a_bare_key_means_the_files_own_entity_before_a_nested_one),
        WORLD_TEST(an_edit_of_a_nested_file_reaches_every_use_but_no_override),
        WORLD_TEST(an_id_or_a_former_key_counts_within_one_use_of_its_file),
        WORLD_TEST(a_text_can_give_way_to_the_file_of_its_name),
        WORLD_TEST(paths_are_relative_to_their_file_and_stay_under_the_root),
        WORLD_TEST(problems_name_their_own_file_and_are_listed_once),
        WORLD_TEST(nesting_past_a_limit_is_refused_before_it_costs_memory),
        WORLD_TEST(an_override_of_false_takes_away_a_nested_files_tag),
        WORLD_TEST(a_model_nests_and_reloads),
        WORLD_TEST(a_nested_load_fails_cleanly_at_every_allocation),
        WORLD_TEST(a_former_key_in_a_nested_file_is_a_reference_of_that_file),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
