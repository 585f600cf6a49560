// What an outer file says of a nested entity follows that entity through `was`.
#include "loading.h"
#include "support/folder.h"

#include <stdlib.h>

QN_COMPONENT(Armour, (int32_t, front), (int32_t, back));
QN_COMPONENT(Target, (qn_entity, who));
QN_TAG(Guards);
QN_TAG(Solid);

static void register_all(fixture *test) {
    QN_REGISTER(test->world, Armour, Target, Solid);
    qn_register(test->world, Guards, .is.relation = true);
}

static size_t count_listed(fixture *test, qn_scene scene) {
    qn_scene_info info;
    assert_true(qn_scene_get_info(test->world, scene, &info));
    return info.entity_count;
}

static qn_entity target_of(fixture *test, qn_scene scene, const char *path) {
    return qn_get(test->world, find(test, scene, path), Target)->who;
}

static const char level[] = "entities:\n"
                            "  post:\n"
                            "    from: tank.yaml\n"
                            "    children:\n"
                            "      hull:\n"
                            "        Armour: {back: 7}\n"
                            "        children: {flag: , gun: {Armour: {back: 8}}}\n"
                            "  by_path: {Target: post/hull/gun, Guards: post/hull}\n"
                            "  by_key: {Target: hull}\n"
                            "  by_added: {Target: post/hull/flag}\n"
                            "  by_untouched: {Target: wheel}\n";

static const char tank[] = "entities:\n"
                           "  hull: {Armour: [1, 2], children: {gun: {Armour: [3, 4]}}}\n"
                           "  wheel:\n";

static const char renamed_tank[] =
    "entities:\n"
    "  body: {was: hull, Armour: [1, 2], children: {cannon: {was: gun, Armour: [3, 4]}}}\n"
    "  track: {was: wheel}\n";

static void assert_level(fixture *test, qn_scene scene, const char *hull_path,
                         const char *gun_path) {
    qn_entity hull = find(test, scene, hull_path);
    qn_entity gun = find(test, scene, gun_path);
    assert_component(test, hull, "Armour", "{front: 1, back: 7}");
    assert_component(test, gun, "Armour", "{front: 3, back: 8}");
    assert_int_equal(target_of(test, scene, "by_path"), gun);
    assert_int_equal(qn_target(test->world, find(test, scene, "by_path"), Guards), hull);
    assert_int_equal(target_of(test, scene, "by_key"), hull);
    assert_int_equal(qn_target(test->world, target_of(test, scene, "by_added"), ChildOf), hull);
    assert_int_equal(target_of(test, scene, "by_untouched"), find(test, scene, "track"));
}

static void overrides_references_and_links_follow_a_rename(void **state) {
    fixture *test = *state;
    register_all(test);
    write_file("tank.yaml", tank);
    qn_scene scene = load(test, level);
    qn_entity gun = find(test, scene, "gun");
    write_file("tank.yaml", renamed_tank);
    reload(test, scene, level);
    assert_int_equal(find(test, scene, "cannon"), gun);
    const qn_scene both[] = {scene, load(test, level)};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        assert_level(test, both[i], "post/body", "post/body/cannon");
        assert_children(test, find(test, both[i], "post"), "body track");
        assert_int_equal(count_listed(test, both[i]), 9);
    }
}

static void they_follow_a_move_that_gives_its_former_path(void **state) {
    fixture *test = *state;
    register_all(test);
    write_file("tank.yaml", "entities:\n"
                            "  rig: {children: {body: {was: hull, Armour: [1, 2]}}}\n"
                            "  cannon: {was: hull/gun, Armour: [3, 4]}\n"
                            "  track: {was: wheel}\n");
    qn_scene scene = load(test, level);
    assert_level(test, scene, "post/rig/body", "post/cannon");
    assert_int_equal(count_listed(test, scene), 10);
}

static void they_follow_a_child_out_of_a_parent_that_is_gone(void **state) {
    fixture *test = *state;
    register_all(test);
    write_file("tank.yaml", "entities: {cannon: {was: hull/gun, Armour: [3, 4]}}");
    qn_scene scene =
        load(test, "entities:\n"
                   "  a: {from: tank.yaml, Target: a/hull/gun}\n"
                   "  b: {from: tank.yaml, Target: b/hull/gun,\n"
                   "      children: {hull: {children: {gun: {Armour: {back: 8}}}}}}\n");
    assert_int_equal(target_of(test, scene, "a"), find(test, scene, "a/cannon"));
    assert_int_equal(target_of(test, scene, "b"), find(test, scene, "b/cannon"));
    assert_component(test, find(test, scene, "b/cannon"), "Armour", "{front: 3, back: 8}");
    assert_rejected(test, "entities: {a: {from: tank.yaml, Target: a/hull}}", QN_ERROR_NOT_FOUND,
                    "unknown entity 'a/hull'");
}

static void a_key_that_is_in_use_again_means_its_new_owner(void **state) {
    fixture *test = *state;
    register_all(test);
    write_file("tank.yaml", "entities: {body: {was: hull}, hull: }");
    qn_scene scene =
        load(test, "entities: {a: {from: tank.yaml, Target: hull, children: {hull: {Solid: }}}}");
    assert_false(qn_has(test->world, find(test, scene, "a/body"), Solid));
    assert_true(qn_has(test->world, find(test, scene, "a/hull"), Solid));
    assert_int_equal(target_of(test, scene, "a"), find(test, scene, "a/hull"));
}

static void a_bare_key_still_prefers_the_files_own_override(void **state) {
    fixture *test = *state;
    register_all(test);
    write_file("tank.yaml", renamed_tank);
    write_file("boat.yaml", "entities: {hull: }");
    qn_scene scene = load(test, "entities:\n"
                                "  a: {from: tank.yaml, Target: hull, children: {hull: }}\n"
                                "  b: {from: boat.yaml}\n");
    assert_int_equal(target_of(test, scene, "a"), find(test, scene, "a/body"));
    assert_rejected(test, "entities: {a: {from: tank.yaml, Target: hull}, b: {from: tank.yaml}}",
                    QN_ERROR_CONFLICT, "'hull' is ambiguous");
}

enum {
    FILES = 5
};

// Each file nests the one before it under `part`. The last overrides and refers to the first's.
static void write_chain(unsigned renamed) {
    static const char *const paths[FILES] = {"0.yaml", "1.yaml", "2.yaml", "3.yaml", "4.yaml"};
    for (int i = 0; i < FILES; i++) {
        const bool is_renamed = i < FILES - 1 && (renamed >> i & 1) != 0;
        draft text = {0};
        draft_add(&text, "entities: {%s", is_renamed ? "new: {was: part, " : "part: {");
        if (i == 0) {
            draft_add(&text, "Armour: [1, 0]");
        } else {
            draft_add(&text, "from: %s, Target: %s", paths[i - 1], is_renamed ? "new" : "part");
            for (int depth = 0; depth < i; depth++) {
                draft_add(&text, "/part");
            }
            draft_add(&text, ", ");
            for (int depth = 0; depth < i; depth++) {
                draft_add(&text, "children: {part: {");
            }
            draft_add(&text, "Armour: {back: %d}", i);
            for (int depth = 0; depth < i; depth++) {
                draft_add(&text, "}}");
            }
        }
        draft_add(&text, "}}");
        write_file(paths[i], text.text);
        free(text.text);
    }
}

static void renames_at_any_depths_change_nothing_but_keys(void **state) {
    fixture *test = *state;
    register_all(test);
    for (unsigned renamed = 0; renamed < 1U << (FILES - 1); renamed++) {
        write_chain(0);
        qn_scene scene = load_with(test, (qn_scene_desc){.path = "4.yaml"});
        qn_entity innermost = target_of(test, scene, "part");
        write_chain(renamed);
        assert_ok(qn_scene_reload(test->world, scene, NULL));
        assert_int_equal(target_of(test, scene, "part"), innermost);
        const qn_scene both[] = {scene, load_with(test, (qn_scene_desc){.path = "4.yaml"})};
        for (size_t i = 0; i < COUNT_OF(both); i++) {
            assert_int_equal(count_listed(test, both[i]), FILES);
            assert_component(test, target_of(test, both[i], "part"), "Armour",
                             "{front: 1, back: 4}");
        }
    }
}

static void following_renames_fails_cleanly_at_every_allocation(void **state) {
    fixture *test = *state;
    register_all(test);
    write_file("tank.yaml", renamed_tank);
    qn_scene scene = {0};
    size_t nth = 1;
    for (; scene.record == 0; nth++) {
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        qn_status status = qn_scene_load(test->world, &(qn_scene_desc){.text = level}, &scene);
        allocator_recover(&test->allocator);
        if (status != QN_OK) {
            assert_refused(test, status, QN_ERROR_MEMORY, "memory");
            assert_int_equal(qn_world_get_stats(test->world).entities, 0);
        }
    }
    assert_true(nth > 20);
    assert_level(test, scene, "post/body", "post/body/cannon");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(overrides_references_and_links_follow_a_rename),
        WORLD_TEST(they_follow_a_move_that_gives_its_former_path),
        WORLD_TEST(they_follow_a_child_out_of_a_parent_that_is_gone),
        WORLD_TEST(a_key_that_is_in_use_again_means_its_new_owner),
        WORLD_TEST(a_bare_key_still_prefers_the_files_own_override),
        WORLD_TEST(renames_at_any_depths_change_nothing_but_keys),
        WORLD_TEST(following_renames_fails_cleanly_at_every_allocation),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
