// Saving over the file of a loaded scene, which a reload must then leave alone.
#define _XOPEN_SOURCE 700

#include "game.h"
#include "saving.h"
#include "support/folder.h"

#include <quoin/snapshot.h>
#include <quoin/state.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

QN_COMPONENT(Weight, (int32_t, kilos));

static void ignore_warning(const char *message, void *context) {
    (void)message;
    (void)context;
}

static void fail_on_change(const qn_scene_change *change, void *context) {
    (void)context;
    fail_msg("the reload made a change: %s", qn_scene_change_name(change->kind));
}

static qn_scene load_level(fixture *test, qn_entity host) {
    QN_REGISTER(test->world, Weight);
    write_file("level.yaml", "entities: {barrel: {Weight: 10}}");
    return load_with(test, (qn_scene_desc){.path = "level.yaml", .under = host});
}

static size_t count_weights(fixture *test) {
    return qn_query_count(fixture_query(test, "Weight"));
}

// Replaces the first `old` in the level's file.
static void edit_level(const char *old, const char *now) {
    char text[8192];
    read_file("level.yaml", text, sizeof text);
    const char *at = strstr(text, old);
    assert_non_null(at);
    draft edited = {0};
    draft_add(&edited, "%.*s%s%s", (int)(at - text), text, now, at + strlen(old));
    write_file("level.yaml", edited.text);
    free(edited.text);
}

// The second reload finds other bytes, and so has to compare all that the file says.
static void assert_reload_changes_nothing(fixture *test, qn_scene scene) {
    const qn_scene_desc listening = {.on_change = fail_on_change};
    assert_ok(qn_scene_reload(test->world, scene, &listening));
    edit_level("quoin", "\nquoin");
    assert_ok(qn_scene_reload(test->world, scene, &listening));
}

static void what_was_saved_is_the_scenes_from_then_on(void **state) {
    fixture *test = *state;
    qn_scene scene = load_level(test, 0);
    qn_entity barrel = find(test, scene, "barrel");
    qn_entity sack = qn_spawn(test->world, QN(Name, {"sack"}), QN(Weight, {25}));
    qn_get_mut(test->world, barrel, Weight)->kilos = 9;
    assert_ok(qn_scene_save(test->world, "level.yaml", NULL));
    qn_get_mut(test->world, barrel, Weight)->kilos = 8;
    assert_reload_changes_nothing(test, scene);

    edit_level("kilos: 25", "kilos: 26");
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    assert_int_equal(find(test, scene, "sack"), sack);
    assert_int_equal(qn_get(test->world, sack, Weight)->kilos, 26);
    assert_int_equal(qn_get(test->world, barrel, Weight)->kilos, 8);
    assert_ok(qn_scene_unload(test->world, scene));
    assert_int_equal(count_weights(test), 0);
}

static void the_path_may_be_spelt_in_any_way(void **state) {
    fixture *test = *state;
    qn_scene scene = load_level(test, 0);
    assert_int_equal(mkdir("sub", 0700) + symlink("../level.yaml", "sub/link.yaml"), 0);
    char *absolute = realpath("level.yaml", NULL);
    const char *paths[] = {"./level.yaml", "sub/../level.yaml", "sub/link.yaml", absolute,
                           absolute};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        qn_spawn(test->world, QN(Weight, {1}));
        if (i == COUNT_OF(paths) - 1) {
            assert_int_equal(remove("level.yaml"), 0);
        }
        assert_ok(qn_scene_save(test->world, paths[i], NULL));
        assert_reload_changes_nothing(test, scene);
        assert_int_equal(count_weights(test), i + 2);
    }
    qn_scene_info info;
    assert_true(qn_scene_get_info(test->world, scene, &info));
    assert_string_equal(info.path, "level.yaml");
    free(absolute);
}

static void a_save_elsewhere_leaves_the_scene_alone(void **state) {
    fixture *test = *state;
    qn_scene scene = load_level(test, 0);
    qn_spawn(test->world, QN(Weight, {1}));
    assert_int_equal(link("level.yaml", "hard.yaml"), 0);
    char *before = dump_everything(test->world);
    assert_ok(qn_scene_save(test->world, "hard.yaml", NULL));
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    char *after = dump_everything(test->world);
    assert_same_text(after, before);
    free(before);
    free(after);
}

static void the_scene_still_defines_its_types_and_has_its_bindings(void **state) {
    fixture *test = *state;
    write_file("level.yaml", "types: {Lamp: {watts: {type: i32, default: 40}, owner: entity}}\n"
                             "entities: {lamp: {Lamp: }}");
    qn_scene_binding player = {"player", qn_spawn(test->world)};
    qn_scene scene = load_with(
        test, (qn_scene_desc){.path = "level.yaml", .bindings = &player, .binding_count = 1});
    qn_entity lamp = find(test, scene, "lamp");
    assert_ok(qn_scene_save(test->world, "level.yaml", &(qn_scene_save_desc){.root = lamp}));
    edit_level("owner: entity", "owner: entity\n    lit: bool");
    edit_level("owner: null", "owner: '@player'");
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    const qn_type *type = info_of(test, "Lamp")->type;
    assert_int_equal(type->count, 3);
    assert_memory_equal((const char *)value_of(test, lamp, "Lamp") + type->fields[1].offset,
                        &player.entity, sizeof(qn_entity));
}

static void a_host_that_is_saved_does_not_become_its_own_child(void **state) {
    fixture *test = *state;
    for (int ending = 0; ending < 2; ending++) {
        qn_entity host = qn_spawn(test->world, QN(Name, {"cellar"}));
        qn_scene scene = load_level(test, host);
        assert_ok(qn_scene_save(test->world, "level.yaml", NULL));
        assert_reload_changes_nothing(test, scene);
        assert_ok(qn_scene_reload(test->world, scene,
                                  &(qn_scene_desc){.reset = true, .on_change = fail_on_change}));
        if (ending == 0) {
            reload(test, scene, "entities: {barrel: {Weight: 10}}");
            assert_false(qn_alive(test->world, host));
            assert_int_equal(count_weights(test), 1);
        }
        assert_ok(qn_scene_unload(test->world, scene));
        assert_int_equal(qn_world_get_stats(test->world).entities, 0);
    }
}

static void of_two_scenes_from_one_file_only_one_can_be_saved_over_it(void **state) {
    fixture *test = *state;
    qn_scene first = load_level(test, 0);
    qn_scene second = load_level(test, 0);
    assert_refused(test, qn_scene_save(test->world, "level.yaml", NULL), QN_ERROR_CONFLICT,
                   "loaded more than once");
    qn_entity barrel = find(test, second, "barrel");
    assert_ok(qn_link(test->world, qn_spawn(test->world, QN(Name, {"tap"})), ChildOf, barrel));
    assert_ok(qn_scene_save(test->world, "level.yaml", &(qn_scene_save_desc){.root = barrel}));
    assert_reload_changes_nothing(test, second);
    assert_ok(qn_scene_reload(test->world, first, NULL));
    assert_children(test, find(test, first, "barrel"), "tap");
    assert_children(test, barrel, "tap");
}

static void a_scene_is_not_saved_into_a_file_that_it_nests(void **state) {
    fixture *test = *state;
    write_file("part.yaml", "entities: {leg: }");
    qn_scene scene = load(test, "entities: {table: {from: part.yaml}}");
    assert_refused(test, qn_scene_save(test->world, "./part.yaml", NULL), QN_ERROR_CONFLICT,
                   "a loaded scene nests this file");
    qn_entity other = qn_spawn(test->world, QN(Name, {"top"}));
    assert_ok(qn_scene_save(test->world, "part.yaml", &(qn_scene_save_desc){.root = other}));
    reload(test, scene, "entities: {table: {from: part.yaml}}");
    assert_children(test, find(test, scene, "table"), "top");
}

static void a_save_while_changes_are_queued_counts_too(void **state) {
    fixture *test = *state;
    qn_scene scene = load_level(test, 0);
    qn_entity sack = qn_spawn(test->world, QN(Weight, {25}));
    qn_defer_begin(test->world);
    assert_ok(qn_despawn(test->world, sack));
    assert_ok(qn_scene_save(test->world, "level.yaml", NULL));
    assert_ok(qn_defer_end(test->world));
    assert_reload_changes_nothing(test, scene);
    assert_int_equal(count_weights(test), 1);
}

static void despawn_barrel(const char *message, void *world) {
    (void)message;
    qn_entity barrel = qn_lookup(world, 0, "cellar/barrel");
    assert_ok(qn_despawn(world, barrel));
}

static void what_a_warnings_callback_changes_waits_for_the_end(void **state) {
    fixture *test = *state;
    qn_scene scene = load_level(test, 0);
    qn_entity barrel = find(test, scene, "barrel");
    assert_ok(qn_link(test->world, barrel, ChildOf, qn_spawn(test->world, QN(Name, {"cellar"}))));
    qn_scene_save_desc desc = {.query = fixture_query(test, "Weight"),
                               .on_warning = despawn_barrel,
                               .context = test->world};
    assert_ok(qn_scene_save(test->world, "level.yaml", &desc));
    assert_false(qn_alive(test->world, barrel));
    edit_level("kilos: 10", "kilos: 11");
    assert_reload_changes_nothing(test, scene);
}

static void a_save_that_fails_leaves_both_file_and_record(void **state) {
    fixture *test = *state;
    qn_scene scene = load_level(test, 0);
    qn_spawn(test->world, QN(Name, {"@ # & id: "}), QN(Weight, {25}));
    for (int pass = 0; pass < 2; pass++) {
        qn_spawn(test->world, QN(Weight, {1}));
        char *before = dump_everything(test->world);
        char file[1024];
        read_file("level.yaml", file, sizeof file);
        size_t nth = 1;
        for (;; nth++) {
            allocator_fail(&test->allocator, nth, FAIL_ONCE);
            qn_status status = qn_scene_save(test->world, "level.yaml", NULL);
            allocator_recover(&test->allocator);
            if (status == QN_OK) {
                break;
            }
            assert_refused(test, status, QN_ERROR_MEMORY, "memory");
            char *after = dump_everything(test->world);
            assert_same_text(after, before);
            free(after);
            char now[1024];
            read_file("level.yaml", now, sizeof now);
            assert_same_text(now, file);
        }
        assert_true(nth > 30);
        assert_reload_changes_nothing(test, scene);
        free(before);
    }
}

static void after_random_play_a_save_and_a_reload_change_nothing(void **state) {
    (void)state;
    static game g;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        open_game(&g, seed, NULL);
        char *text = write_version(&g.file);
        write_file("level.yaml", text);
        free(text);
        assert_ok(qn_scene_reload(g.test.world, g.scene, &(qn_scene_desc){.path = "level.yaml"}));
        assert_int_equal(remove("level.yaml"), 0); // it has ids, which a save would lose
        for (int round = 0; round < 4; round++) {
            for (int moves = 0; moves < 12; moves++) {
                play(&g);
            }
            qn_scene_save_desc desc = {.on_warning = ignore_warning};
            qn_entity root = g.handles[random_below(&g.random, LISTED)];
            if (round == 2 && qn_alive(g.test.world, root)) {
                desc.root = root;
            }
            assert_ok(qn_scene_save(g.test.world, "level.yaml", &desc));
            for (int moves = 0; moves < 4; moves++) {
                play(&g);
            }
            assert_reload_changes_nothing(&g.test, g.scene);
        }
        fixture_close(&g.test);
    }
}

// Goes back to before a save over the level, by a checkpoint or else by a snapshot.
static void reload_after_going_back(fixture *test, bool by_checkpoint) {
    qn_scene scene = load_level(test, 0);
    qn_entity sack = qn_spawn(test->world, QN(Name, {"sack"}), QN(Weight, {25}));
    qn_entity grain = qn_spawn(test->world, QN(Weight, {1}));
    assert_ok(qn_link(test->world, grain, ChildOf, sack));
    qn_checkpoint *checkpoint = qn_checkpoint_take(test->world);
    assert_ok(qn_snapshot_save(test->world, "quick.qns", NULL));
    qn_entity later = qn_spawn(test->world, QN(Weight, {2}));
    assert_ok(qn_scene_save(test->world, "level.yaml", NULL));
    const qn_snapshot_load_desc quick = {.path = "quick.qns", .replace = true};
    assert_ok(by_checkpoint ? qn_checkpoint_restore(test->world, checkpoint)
                            : qn_snapshot_load(test->world, &quick));
    qn_checkpoint_destroy(checkpoint);

    // The handle of an entity that was saved now goes to one that was not.
    qn_entity stranger = qn_spawn(test->world, QN(Weight, {3}));
    assert_int_equal(stranger, later);
    edit_level("kilos: 25", "kilos: 26");
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    assert_int_equal(count_weights(test), 5);
    assert_int_equal(find(test, scene, "sack"), sack);
    assert_int_equal(find(test, scene, "sack/entity"), grain);
    assert_int_equal(qn_get(test->world, sack, Weight)->kilos, 26);
    assert_int_equal(qn_get(test->world, stranger, Weight)->kilos, 3);
    assert_reload_changes_nothing(test, scene);
    assert_ok(qn_scene_unload(test->world, scene));
    assert_int_equal(count_weights(test), 1);
}

static void a_snapshot_from_before_the_save_doubles_nothing(void **state) {
    reload_after_going_back(*state, false);
}

static void a_checkpoint_from_before_the_save_doubles_nothing(void **state) {
    reload_after_going_back(*state, true);
}

static void fail_on_spawn_or_despawn(const qn_scene_change *change, void *seed) {
    if (change->kind == QN_SCENE_SPAWN || change->kind == QN_SCENE_DESPAWN) {
        fail_msg("seed %u: the reload made a %s of %s", *(const unsigned *)seed,
                 qn_scene_change_name(change->kind), change->key);
    }
}

static void after_random_play_going_back_to_before_a_save_keeps_every_entity(void **state) {
    (void)state;
    static game g;
    for (unsigned seed = 1; seed <= 40; seed++) {
        open_game(&g, seed, NULL);
        qn_world *world = g.test.world;
        char *text = write_version(&g.file);
        write_file("level.yaml", text);
        free(text);
        assert_ok(qn_scene_reload(world, g.scene, &(qn_scene_desc){.path = "level.yaml"}));
        for (int moves = 0; moves < 24; moves++) {
            play(&g);
        }
        qn_checkpoint *before = qn_checkpoint_take(world);
        const qn_scene_save_desc quietly = {.on_warning = ignore_warning};
        // Its ids would make the save a write-back.
        assert_int_equal(remove("level.yaml"), 0);
        assert_ok(qn_scene_save(world, "level.yaml", &quietly));
        assert_ok(qn_checkpoint_restore(world, before));
        qn_checkpoint_destroy(before);
        char *saved = qn_scene_save_text(world, &quietly);
        const qn_scene_desc listening = {.on_change = fail_on_spawn_or_despawn, .context = &seed};
        assert_ok(qn_scene_reload(world, g.scene, &listening));
        char *reloaded = qn_scene_save_text(world, &quietly);
        assert_same_text(reloaded, saved);
        qn_memory_resize(world, saved, 0);
        qn_memory_resize(world, reloaded, 0);
        fixture_close(&g.test);
    }
}

static void going_back_tells_namesakes_apart_whose_keys_the_save_changed(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Weight);
    qn_entity own = qn_spawn(test->world, QN(Name, {"barrel"}), QN(Weight, {25}));
    qn_scene scene = load_level(test, 0);
    qn_entity barrel = find(test, scene, "barrel");
    qn_checkpoint *checkpoint = qn_checkpoint_take(test->world);
    assert_ok(qn_scene_save(test->world, "level.yaml", NULL));
    assert_ok(qn_checkpoint_restore(test->world, checkpoint));
    qn_checkpoint_destroy(checkpoint);
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    assert_int_equal(count_weights(test), 2);
    assert_int_equal(find(test, scene, "barrel"), own);
    assert_int_equal(find(test, scene, "barrel~2"), barrel);
    assert_int_equal(qn_get(test->world, barrel, Weight)->kilos, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(what_was_saved_is_the_scenes_from_then_on),
        WORLD_TEST(a_snapshot_from_before_the_save_doubles_nothing),
        WORLD_TEST(a_checkpoint_from_before_the_save_doubles_nothing),
        WORLD_TEST(going_back_tells_namesakes_apart_whose_keys_the_save_changed),
        WORLD_TEST(the_path_may_be_spelt_in_any_way),
        WORLD_TEST(a_save_elsewhere_leaves_the_scene_alone),
        WORLD_TEST(the_scene_still_defines_its_types_and_has_its_bindings),
        WORLD_TEST(a_host_that_is_saved_does_not_become_its_own_child),
        WORLD_TEST(of_two_scenes_from_one_file_only_one_can_be_saved_over_it),
        WORLD_TEST(a_scene_is_not_saved_into_a_file_that_it_nests),
        WORLD_TEST(a_save_while_changes_are_queued_counts_too),
        WORLD_TEST(what_a_warnings_callback_changes_waits_for_the_end),
        WORLD_TEST(a_save_that_fails_leaves_both_file_and_record),
        cmocka_unit_test(after_random_play_a_save_and_a_reload_change_nothing),
        cmocka_unit_test(after_random_play_going_back_to_before_a_save_keeps_every_entity),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
