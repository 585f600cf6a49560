// Live prefabs, case by case. test_live_model.c holds them to the rules at random.
#include "loading.h"
#include "support/folder.h"

#include <quoin/checkpoint.h>
#include <quoin/diff.h>
#include <quoin/history.h>
#include <quoin/prefab.h>
#include <quoin/snapshot.h>
#include <quoin/state.h>
#include <quoin/watch.h>
#include <quoin/write_back.h>

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Health, (int32_t, hp), (int32_t, max));
QN_COMPONENT(Aim, (qn_entity, at), (qn_string, why));
QN_COMPONENT(Handle, (int32_t, number));

static const char orc[] = "entities: {orc: {Health: [10, 10], children: {axe: {Health: [1, 1]}}}}";
static const char stronger[] =
    "entities: {orc: {Health: [10, 15], children: {axe: {Health: [1, 2]}}}}";
static const char rearmed[] = "entities: {orc: {Health: [12, 15], Aim: [bow, far], children: "
                              "{bow: {Aim: [orc]}}}}";

static qn_prefab *load_live(fixture *test, qn_scene_desc desc) {
    QN_REGISTER(test->world, Health, Aim);
    desc.live = true;
    qn_prefab *prefab = qn_prefab_load(test->world, &desc);
    assert_non_null(prefab);
    return prefab;
}

static qn_prefab *live(fixture *test, const char *text) {
    return load_live(test, (qn_scene_desc){.text = text});
}

static qn_status edit(qn_prefab *prefab, const char *text) {
    return qn_prefab_reload(prefab, &(qn_scene_desc){.text = text});
}

static void assert_rearmed(fixture *test, qn_entity root) {
    assert_children(test, root, "bow");
    const qn_entity bow = qn_lookup(test->world, root, "bow");
    assert_int_equal(qn_get(test->world, root, Aim)->at, bow);
    assert_int_equal(qn_get(test->world, bow, Aim)->at, root);
}

static void an_override_outlasts_edits_of_its_field_and_of_its_component(void **state) {
    fixture *test = *state;
    qn_prefab *prefab = live(test, orc);
    qn_entity weak = qn_prefab_spawn(test->world, prefab, QN(Health, {10, 5}), QN(Name, {"weak"}),
                                     QN(Aim, {0, "mine"}));
    qn_entity hurt = qn_prefab_spawn(test->world, prefab);
    qn_set(test->world, hurt, Health, {4, 7});
    assert_ok(edit(prefab, stronger));
    assert_component(test, weak, "Health", "{hp: 10, max: 5}");
    assert_component(test, hurt, "Health", "{hp: 4, max: 15}");
    assert_ok(edit(prefab, rearmed));
    assert_component(test, weak, "Health", "{hp: 12, max: 5}");
    assert_string_equal(qn_get(test->world, weak, Aim)->why, "mine");
    assert_rearmed(test, hurt);

    assert_ok(edit(prefab, "entities: {goblin: }"));
    assert_component(test, weak, "Health", "{hp: 12, max: 5}");
    assert_false(qn_has(test->world, hurt, Health));
    assert_string_equal(qn_get(test->world, weak, Name)->value, "weak");
    assert_string_equal(qn_get(test->world, hurt, Name)->value, "goblin");
    qn_prefab_destroy(prefab);
}

static void a_reset_leaves_overrides_and_the_roots_place(void **state) {
    fixture *test = *state;
    qn_entity host = qn_spawn(test->world);
    qn_entity camp = qn_spawn(test->world);
    qn_prefab *prefab = load_live(test, (qn_scene_desc){.text = orc, .under = host});
    qn_entity root = qn_prefab_spawn(test->world, prefab, QN(Health, {10, 5}));
    qn_set(test->world, root, Health, {1, 5});
    qn_link(test->world, root, ChildOf, camp);
    qn_despawn(test->world, qn_lookup(test->world, root, "axe"));
    assert_ok(edit(prefab, stronger));
    assert_children(test, root, "");
    assert_ok(qn_prefab_reload(prefab, &(qn_scene_desc){.text = stronger, .reset = true}));
    assert_children(test, root, "axe");
    assert_children(test, camp, "orc");
    assert_component(test, root, "Health", "{hp: 10, max: 5}");

    qn_despawn(test->world, host);
    assert_ok(edit(prefab, rearmed));
    assert_rearmed(test, root);
    qn_prefab_destroy(prefab);
}

static void instances_that_hang_on_each_other_lose_only_what_was_dropped(void **state) {
    fixture *test = *state;
    qn_prefab *prefab = live(test, orc);
    qn_entity roots[3];
    qn_entity axes[3];
    for (int i = 0; i < 3; i++) {
        roots[i] = qn_prefab_spawn(test->world, prefab);
        axes[i] = qn_lookup(test->world, roots[i], "axe");
    }
    qn_link(test->world, axes[1], ChildOf, axes[0]);
    qn_link(test->world, roots[2], ChildOf, axes[1]);
    // Its original's axe is outside the tree, so both list that one.
    qn_entity copy = qn_clone(test->world, roots[1]);
    assert_ok(edit(prefab, rearmed));
    assert_children(test, roots[0], "orc bow");
    assert_rearmed(test, roots[1]);
    assert_rearmed(test, roots[2]);
    assert_rearmed(test, copy);
    assert_int_equal(qn_world_get_stats(test->world).entities, 1 + 4 * 2);
    qn_prefab_destroy(prefab);
}

static void count_set(const qn_event *event, void *count) {
    (void)event;
    ++*(int *)count;
}

static void list_change(const qn_scene_change *change, void *list) {
    draft_add(list, "%s %s; ", qn_scene_change_name(change->kind), change->key);
}

static void only_what_is_written_is_heard_of(void **state) {
    fixture *test = *state;
    qn_prefab *prefab = live(test, orc);
    qn_prefab_spawn(test->world, prefab);
    qn_entity ahead = qn_prefab_spawn(test->world, prefab);
    qn_entity bare = qn_prefab_spawn(test->world, prefab);
    qn_set(test->world, ahead, Health, {3, 15});
    qn_despawn(test->world, qn_lookup(test->world, ahead, "axe"));
    qn_remove(test->world, bare, Health);
    qn_query *changed = fixture_query(test, ">Health");
    for (qn_iter it = qn_query_iter(changed); qn_next(&it);) {
    }
    draft list = {0};
    assert_ok(qn_prefab_reload(
        prefab, &(qn_scene_desc){.text = stronger, .on_change = list_change, .context = &list}));
    assert_string_equal(list.text, "set orc; set axe; add orc; set axe; ");
    free(list.text);
    assert_int_equal(qn_query_count(changed), 4);

    int sets = 0;
    qn_observer_add(test->world, &(qn_observer_desc){.on = QN_ON_SET,
                                                     .component = QN_ID(Health),
                                                     .callback = count_set,
                                                     .context = &sets});
    assert_ok(edit(prefab, orc));
    assert_int_equal(sets, 5);
    qn_prefab_destroy(prefab);
}

#define MOOD(words) "types: {Mood: {now: {enum: [" words "]}}}\n"

static void one_instance_that_cannot_follow_stops_all(void **state) {
    fixture *test = *state;
    qn_prefab *prefab = live(test, MOOD("calm, sad, mad") "entities: {orc: {Mood: sad}}");
    qn_entity first = qn_prefab_spawn(test->world, prefab);
    qn_entity second = qn_prefab_spawn(test->world, prefab);
    const qn_component mood = info_of(test, "Mood")->component;
    qn_set_id(test->world, second, mood, sizeof(int32_t), &(int32_t){2});
    char *before = dump_everything(test->world);
    assert_refused(test, edit(prefab, MOOD("calm, glum") "entities: {orc: {Mood: glum}}"),
                   QN_ERROR_NOT_FOUND, "mad");
    assert_refused(test, edit(prefab, "entities: {a: , b: }"), QN_ERROR_INVALID, "second");
    assert_refused(test, edit(prefab, "entities: {r: , a: {ChildOf: b}, b: {ChildOf: a}}"),
                   QN_ERROR_CYCLE, "cycle");
    char *after = dump_everything(test->world);
    assert_same_text(after, before);
    free(before);
    free(after);
    assert_ok(edit(prefab, MOOD("calm, glum, mad") "entities: {orc: {Mood: glum}}"));
    assert_component(test, first, "Mood", "{now: glum}");
    qn_prefab_destroy(prefab);
}

static void spawn_orcs(qn_iter *it, void *prefab) {
    for (size_t i = 0; i < it->count; i++) {
        assert_int_not_equal(qn_prefab_spawn(it->world, prefab, QN(Health, {3, 10})), 0);
    }
}

static void spawns_from_threads_and_from_a_queue_are_live(void **state) {
    (void)state;
    fixture test;
    fixture_open(&test, &(qn_world_desc){.threads = 2});
    qn_prefab *prefab = live(&test, orc);
    QN_REGISTER(test.world, Handle);
    // The record goes too, and the first spawn brings it back.
    qn_world_clear(test.world);
    qn_spawn_many(test.world, 200, NULL, QN(Handle));
    qn_system_add(test.world, &(qn_system_desc){.name = "breed",
                                                .query = "Handle",
                                                .batch = spawn_orcs,
                                                .context = prefab,
                                                .parallel = true});
    assert_ok(qn_step(test.world, 1));
    const qn_scene record = qn_prefab_record(prefab);
    qn_defer_begin(test.world);
    qn_entity last = qn_prefab_spawn(test.world, prefab, QN(Health, {3, 10}));
    assert_ok(qn_scene_reload(test.world, record, &(qn_scene_desc){.text = rearmed}));
    qn_prefab_spawn(test.world, prefab, QN(Health, {3, 15}));
    qn_prefab_destroy(prefab);
    assert_ok(qn_defer_end(test.world));
    assert_rearmed(&test, last);
    assert_int_equal(qn_query_count(fixture_query(&test, "Aim Health.hp == 3 Health.max == 15")),
                     202);
    fixture_close(&test);
}

static uint64_t hash_of(qn_world *world) {
    uint64_t hash = 0;
    assert_ok(qn_world_hash(world, &hash));
    return hash;
}

static void a_restore_takes_back_the_reload_and_the_spawns_that_follow(void **state) {
    fixture *test = *state;
    qn_checkpoint *empty = qn_checkpoint_take(test->world);
    qn_prefab *prefab = live(test, orc);
    qn_entity root = qn_prefab_spawn(test->world, prefab);
    qn_checkpoint *checkpoint = qn_checkpoint_take(test->world);
    uint64_t hashes[2];
    for (int run = 0; run < 2; run++) {
        assert_int_equal(qn_prefab_get(prefab, Health)->max, 10);
        qn_entity later = qn_prefab_spawn(test->world, prefab);
        assert_children(test, later, "axe");
        assert_ok(edit(prefab, rearmed));
        assert_rearmed(test, root);
        assert_rearmed(test, later);
        hashes[run] = hash_of(test->world);
        assert_ok(qn_checkpoint_restore(test->world, checkpoint));
    }
    assert_int_equal(hashes[0], hashes[1]);

    assert_ok(qn_checkpoint_restore(test->world, empty));
    assert_int_equal(qn_prefab_record(prefab).record, 0);
    assert_ok(edit(prefab, stronger));
    root = qn_prefab_spawn(test->world, prefab);
    assert_ok(edit(prefab, rearmed));
    assert_rearmed(test, root);
    qn_prefab_destroy(prefab);
}

static void look(qn_watcher *watcher, double *now) {
    for (int i = 0; i < 3; i++) {
        assert_ok(qn_watcher_poll(watcher, ++*now));
    }
}

static void a_watcher_applies_again_what_a_restore_took_back(void **state) {
    fixture *test = *state;
    write_file("orc.yaml", orc);
    write_file("level.yaml", "entities: {boss: {from: orc.yaml}}");
    qn_prefab *prefab = load_live(test, (qn_scene_desc){.path = "orc.yaml"});
    qn_scene level = load_with(test, (qn_scene_desc){.path = "level.yaml"});
    const qn_entity roots[] = {qn_prefab_spawn(test->world, prefab), find(test, level, "boss/orc")};
    qn_prefab_destroy(prefab);
    assert_int_equal(qn_scenes(test->world, NULL, 0), 1);
    qn_watcher *watcher = qn_watcher_create(test->world, NULL);
    double now = 0;
    look(watcher, &now);
    qn_checkpoint *checkpoint = qn_checkpoint_take(test->world);
    write_file("orc.yaml", rearmed);
    for (int run = 0; run < 3; run++) {
        look(watcher, &now);
        assert_rearmed(test, roots[0]);
        assert_rearmed(test, roots[1]);
        assert_ok(qn_checkpoint_restore(test->world, checkpoint));
        assert_children(test, roots[0], "axe");
    }
    qn_watcher_destroy(watcher);
}

static void an_undone_reload_stays_undone_and_doubles_nothing_later(void **state) {
    fixture *test = *state;
    write_file("orc.yaml", orc);
    qn_prefab *prefab = load_live(test, (qn_scene_desc){.path = "orc.yaml"});
    const qn_entity root = qn_prefab_spawn(test->world, prefab);
    qn_watcher *watcher = qn_watcher_create(test->world, NULL);
    double now = 0;
    look(watcher, &now);
    write_file("orc.yaml", rearmed);
    assert_ok(qn_history_begin(test->world, &(qn_history_desc){.name = "reload"}));
    look(watcher, &now);
    assert_ok(qn_history_end(test->world));
    // The edit knows nothing of this one.
    const qn_entity later = qn_prefab_spawn(test->world, prefab);
    assert_ok(qn_history_undo(test->world));
    look(watcher, &now);
    assert_children(test, root, "axe");
    assert_children(test, later, "axe");
    assert_ok(qn_prefab_reload(prefab, NULL));
    assert_rearmed(test, root);
    assert_rearmed(test, later);
    qn_watcher_destroy(watcher);
    qn_prefab_destroy(prefab);
}

static void a_type_that_an_undone_reload_brought_is_still_the_files(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities: {e: }");
    qn_checkpoint *checkpoint = qn_checkpoint_take(test->world);
    reload(test, scene, "types: {T: {a: i8}}\nentities: {e: {T: [1]}}");
    assert_ok(qn_checkpoint_restore(test->world, checkpoint));
    reload(test, scene, "types: {T: {a: i8, b: i8}}\nentities: {e: {T: [1, 2]}}");
    assert_component(test, find(test, scene, "e"), "T", "{a: 1, b: 2}");
}

static void a_type_is_edited_under_two_instances_of_its_scene(void **state) {
    fixture *test = *state;
    const qn_scene_desc desc = {.path = "camp.yaml"};
    write_file(desc.path, MOOD("calm, sad") "entities: {e: {Mood: sad}}");
    const qn_scene scenes[] = {load_with(test, desc), load_with(test, desc)};
    qn_scene stranger = load(test, MOOD("calm, sad") "entities: {s: {Mood: sad}}");
    write_file(desc.path, MOOD("calm, glum") "entities: {e: {Mood: glum}}");
    // No reload of this file would ever mend the other file's value.
    assert_refused(test, qn_scene_reload(test->world, scenes[0], NULL), QN_ERROR_NOT_FOUND, "sad");
    assert_ok(qn_scene_unload(test->world, stranger));
    assert_ok(qn_scene_reload(test->world, scenes[0], NULL));

    // The second has missed a version, and yet goes first.
    write_file(desc.path, MOOD("calm, mad") "entities: {e: {Mood: mad}}");
    for (int i = 2; i-- > 0;) {
        assert_ok(qn_scene_reload(test->world, scenes[i], NULL));
        assert_component(test, find(test, scenes[i], "e"), "Mood", "{now: mad}");
    }

    // A third is loaded before the others have seen a new field.
    write_file(desc.path, "types: {Mood: {now: {enum: [calm, mad]}, depth: i8}}\n"
                          "entities: {e: {Mood: [mad, 3]}}");
    const qn_scene third = load_with(test, desc);
    assert_ok(qn_scene_reload(test->world, scenes[0], NULL));
    assert_ok(qn_scene_reload(test->world, third, NULL));
    assert_component(test, find(test, third, "e"), "Mood", "{now: mad, depth: 3}");
}

static void note_merged(qn_entity saved, qn_entity merged, void *context) {
    qn_entity *pair = context;
    if (saved == pair[0]) {
        pair[1] = merged;
    }
}

static void a_saved_games_instances_follow_the_file_in_a_new_process(void **state) {
    fixture *test = *state;
    write_file("orc.yaml", orc);
    qn_spawn(test->world);
    qn_prefab *prefab = load_live(test, (qn_scene_desc){.path = "orc.yaml"});
    const qn_entity root = qn_prefab_spawn(test->world, prefab, QN(Health, {10, 5}));
    qn_prefab_destroy(prefab);
    assert_ok(qn_snapshot_save(test->world, "game.qns", NULL));
    write_file("orc.yaml", rearmed);
    enum {
        LOADED_AFTER,
        REPLACED,
        MERGED,
        WAYS
    };
    for (int way = 0; way < WAYS; way++) {
        fixture next;
        fixture_open(&next, NULL);
        const qn_scene_desc desc = {.path = "orc.yaml"};
        prefab = way != LOADED_AFTER ? load_live(&next, desc) : NULL;
        qn_entity pair[] = {root, root};
        assert_ok(qn_snapshot_load(next.world, &(qn_snapshot_load_desc){.path = "game.qns",
                                                                        .replace = way == REPLACED,
                                                                        .merge = way == MERGED,
                                                                        .on_merged = note_merged,
                                                                        .context = pair}));
        if (way == LOADED_AFTER) {
            prefab = load_live(&next, desc);
        } else {
            assert_ok(qn_prefab_reload(prefab, NULL));
        }
        assert_rearmed(&next, pair[1]);
        assert_component(&next, pair[1], "Health", "{hp: 12, max: 5}");
        assert_int_equal(qn_query_count(fixture_query(&next, "QuoinScene")), 1);
        assert_ok(edit(prefab, orc));
        assert_children(&next, pair[1], "axe");
        qn_prefab_destroy(prefab);
        fixture_close(&next);
    }
}

static void other_bindings_make_another_prefab(void **state) {
    fixture *test = *state;
    write_file("guard.yaml", "entities: {guard: {Aim: ['@base']}}");
    qn_scene_binding bases[3] = {{"base", qn_spawn(test->world)}, {"base", qn_spawn(test->world)}};
    bases[2] = bases[0];
    qn_prefab *prefabs[3];
    qn_entity guards[3];
    for (int i = 0; i < 3; i++) {
        prefabs[i] = load_live(
            test, (qn_scene_desc){.path = "guard.yaml", .bindings = &bases[i], .binding_count = 1});
        guards[i] = qn_prefab_spawn(test->world, prefabs[i]);
    }
    const qn_scene_binding moved = {"base", qn_spawn(test->world)};
    assert_ok(
        qn_prefab_reload(prefabs[0], &(qn_scene_desc){.bindings = &moved, .binding_count = 1}));
    for (int i = 0; i < 3; i++) {
        const qn_entity base = i == 1 ? bases[1].entity : moved.entity;
        assert_int_equal(qn_get(test->world, guards[i], Aim)->at, base);
        const qn_entity next = qn_prefab_spawn(test->world, prefabs[i]);
        assert_int_equal(qn_get(test->world, next, Aim)->at, base);
        qn_prefab_destroy(prefabs[i]);
    }
}

static void a_diff_carries_what_a_reload_did_to_plain_entities(void **state) {
    fixture *test = *state;
    qn_prefab *prefab = live(test, orc);
    const qn_entity root = qn_prefab_spawn(test->world, prefab);
    fixture far;
    fixture_open(&far, NULL);
    QN_REGISTER(far.world, Health, Aim);
    const char *const sent[] = {"Name", "ChildOf", "Health", "Aim", NULL};
    qn_diff_writer *writer = qn_diff_writer_create(test->world, &(qn_selection_desc){"Name", sent});
    qn_diff_reader *reader = qn_diff_reader_create(far.world, NULL);
    const char *const versions[] = {orc, stronger, rearmed};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        assert_ok(edit(prefab, versions[i]));
        qn_bytes diff;
        assert_ok(qn_diff_write(writer, &diff));
        assert_ok(qn_diff_apply(reader, diff));
        assert_int_equal(qn_get(far.world, qn_diff_entity(reader, root), Health)->max,
                         i == 0 ? 10 : 15);
    }
    assert_rearmed(&far, qn_diff_entity(reader, root));
    assert_int_equal(qn_world_get_stats(far.world).entities, 2);
    qn_diff_writer_destroy(writer);
    qn_diff_reader_destroy(reader);
    fixture_close(&far);
    qn_prefab_destroy(prefab);
}

static void a_model_keeps_its_nodes_when_its_root_is_renamed(void **state) {
    fixture *test = *state;
#define MODEL(root)                                                                               \
    "{\"asset\": {\"version\": \"2.0\"}, \"scenes\": [{\"nodes\": [0]}], \"nodes\": [{\"name\": " \
    "\"" root "\", \"children\": [1]}, {\"name\": \"gun\"}]}"
    write_file("ship.gltf", MODEL("ship"));
    qn_prefab *prefab = load_live(test, (qn_scene_desc){.path = "ship.gltf"});
    const qn_entity root = qn_prefab_spawn(test->world, prefab);
    const qn_entity gun = qn_lookup(test->world, root, "gun");
    write_file("ship.gltf", MODEL("boat"));
    assert_ok(qn_prefab_reload(prefab, NULL));
    assert_int_equal(qn_lookup(test->world, 0, "boat/gun"), gun);
    qn_prefab_destroy(prefab);
}

static void count_free(void *value, void *count) {
    (void)value;
    ++*(int *)count;
}

static void misuse_is_refused_by_name(void **state) {
    fixture *test = *state;
    static int frees;
    qn_register(test->world, Handle, .hooks = {.free = count_free, .context = &frees});
    qn_prefab *prefab = live(test, "entities: {e: {Handle: }}");
    const qn_entity root = qn_prefab_spawn(test->world, prefab);
    assert_true(qn_has(test->world, root, Handle));
    assert_refused(test, edit(prefab, "entities: {e: {Handle: 1}}"), QN_ERROR_INVALID,
                   "only with its defaults");
    assert_refused(test, edit(prefab, "entities: {e: {QuoinInstance: }}"), QN_ERROR_INVALID,
                   "library's own use");
    assert_rejected_with(test, ((qn_scene_desc){.text = orc, .live = true}), QN_ERROR_INVALID,
                         "for prefabs");
    qn_prefab *plain = qn_prefab_load(test->world, &(qn_scene_desc){.text = orc});
    assert_refused(test, qn_prefab_reload(plain, &(qn_scene_desc){.text = orc, .live = true}),
                   QN_ERROR_INVALID, "cannot make a prefab live");
    qn_prefab_destroy(plain);

    const qn_scene record = qn_prefab_record(prefab);
    assert_refused(test, qn_scene_write_back(test->world, record, NULL), QN_ERROR_INVALID,
                   "a live prefab's record");
    assert_ok(qn_scene_unload(test->world, record));
    assert_ok(edit(prefab, orc));
    assert_false(qn_has(test->world, root, Health));

    qn_world *world = test->world;
    qn_world_destroy(world);
    test->world = NULL;
    assert_int_equal(qn_prefab_spawn(world, prefab), 0);
    assert_int_equal(qn_prefab_record(prefab).record, 0);
    assert_refused(test, edit(prefab, orc), QN_ERROR_STATE, "destroyed");
    qn_prefab_destroy(prefab);
}

typedef enum swept_call {
    SWEEP_LOAD,
    SWEEP_SPAWN,
    SWEEP_IN_PLACE,
    SWEEP_RESHAPE,
    SWEEP_SPAWN_AGAIN,
    SWEEP_MIGRATE,
    SWEEP_JOIN,
    SWEEP_FOUND,
    SWEPT_CALLS,
} swept_call;

static bool make_swept_call(fixture *test, qn_prefab **prefab, swept_call call) {
    static const char *const texts[SWEPT_CALLS] = {
        [SWEEP_LOAD] = MOOD("calm, sad") "entities: {orc: {Mood: sad, Health: [1, 1]}}",
        [SWEEP_IN_PLACE] = MOOD("calm, sad") "entities: {orc: {Mood: sad, Health: [2, 2]}}",
        [SWEEP_RESHAPE] = MOOD("calm, sad") "entities: {orc: {Mood: sad, Health: [2, 2], Aim: "
                                            "[bow, far], children: {bow: {Aim: [orc]}}}}",
        [SWEEP_MIGRATE] = MOOD("glum") "entities: {orc: {Aim: [orc], Mood: glum}}",
        [SWEEP_JOIN] = rearmed,
    };
    const qn_scene_desc desc = {.path = "orc", .text = texts[call], .live = true};
    if (desc.text == NULL) {
        return qn_prefab_spawn(test->world, *prefab, QN(Health, {1, 9}), QN(Name, {"mine"})) != 0;
    }
    if (call != SWEEP_LOAD && call != SWEEP_JOIN) {
        return qn_prefab_reload(*prefab, &desc) == QN_OK;
    }
    qn_prefab *loaded = qn_prefab_load(test->world, &desc);
    if (loaded != NULL) {
        qn_prefab_destroy(*prefab);
        *prefab = loaded;
    }
    return loaded != NULL;
}

static void every_call_fails_cleanly_at_every_allocation(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Health, Aim);
    qn_prefab *prefab = NULL;
    for (swept_call call = 0; call < SWEPT_CALLS; call++) {
        if (call == SWEEP_FOUND) {
            qn_world_clear(test->world);
        }
        char *before = dump_everything(test->world);
        const uint64_t hash = hash_of(test->world);
        for (size_t nth = 1;; nth++) {
            allocator_fail(&test->allocator, nth, nth % 2 == 0 ? FAIL_ONCE : FAIL_FROM_THEN_ON);
            const bool done = make_swept_call(test, &prefab, call);
            allocator_recover(&test->allocator);
            if (done) {
                assert_true(nth > 4);
                break;
            }
            assert_reported(test, QN_ERROR_MEMORY, "memory");
            char *after = dump_everything(test->world);
            assert_same_text(after, before);
            assert_int_equal(hash_of(test->world), hash);
            free(after);
        }
        free(before);
        if (call == SWEEP_JOIN || call == SWEEP_FOUND) {
            assert_rearmed(test, qn_lookup(test->world, 0, "mine"));
        }
    }
    qn_prefab_destroy(prefab);
}

// The undo may stand while its instances have yet to follow.
static void an_instance_that_could_not_catch_up_does_so_at_the_next_reload(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_prefab *prefab = live(test, orc);
    size_t left_behind = 0;
    for (size_t nth = 1;; nth++) {
        assert_ok(qn_history_begin(world, &(qn_history_desc){.name = "reload"}));
        assert_ok(edit(prefab, rearmed));
        assert_ok(qn_history_end(world));
        const qn_entity later = qn_prefab_spawn(world, prefab);
        allocator_fail(&test->allocator, nth, FAIL_FROM_THEN_ON);
        const qn_status status = qn_history_undo(world);
        allocator_recover(&test->allocator);
        if (status != QN_OK) {
            assert_reported(test, QN_ERROR_MEMORY, "memory");
            left_behind +=
                qn_history_get_info(world).done == 0 && qn_lookup(world, later, "bow") != 0;
            assert_ok(edit(prefab, orc));
        }
        assert_children(test, later, "axe");
        assert_ok(qn_despawn(world, later));
        assert_ok(qn_history_clear(world));
        if (status == QN_OK) {
            break;
        }
    }
    assert_true(left_behind > 4);
    qn_prefab_destroy(prefab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_override_outlasts_edits_of_its_field_and_of_its_component),
        WORLD_TEST(a_reset_leaves_overrides_and_the_roots_place),
        WORLD_TEST(instances_that_hang_on_each_other_lose_only_what_was_dropped),
        WORLD_TEST(only_what_is_written_is_heard_of),
        WORLD_TEST(one_instance_that_cannot_follow_stops_all),
        cmocka_unit_test(spawns_from_threads_and_from_a_queue_are_live),
        WORLD_TEST(a_restore_takes_back_the_reload_and_the_spawns_that_follow),
        WORLD_TEST(a_watcher_applies_again_what_a_restore_took_back),
        WORLD_TEST(an_undone_reload_stays_undone_and_doubles_nothing_later),
        WORLD_TEST(an_instance_that_could_not_catch_up_does_so_at_the_next_reload),
        WORLD_TEST(a_type_that_an_undone_reload_brought_is_still_the_files),
        WORLD_TEST(a_type_is_edited_under_two_instances_of_its_scene),
        WORLD_TEST(a_saved_games_instances_follow_the_file_in_a_new_process),
        WORLD_TEST(other_bindings_make_another_prefab),
        WORLD_TEST(a_diff_carries_what_a_reload_did_to_plain_entities),
        WORLD_TEST(a_model_keeps_its_nodes_when_its_root_is_renamed),
        WORLD_TEST(misuse_is_refused_by_name),
        WORLD_TEST(every_call_fails_cleanly_at_every_allocation),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
