// A reload takes unchanged files from a cache. Through random edits of nested files, changes to the
// world's types and play, it must do just what one does that parses every file.
#include "loading.h"
#include "scene/file/read.h"
#include "scene/record/record.h"
#include "scene/resolve/cache/cache.h"
#include "support/folder.h"
#include "support/random.h"

#include <quoin/checkpoint.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Pair, (int32_t, a), (int32_t, b));
QN_COMPONENT(Ref, (qn_entity, who));
QN_COMPONENT(Likes, (int32_t, weight));
QN_TAG(Marked);

enum {
    FILES = 4, // each may nest those after it
    SLOTS = 5, // all files have the same keys, so overrides and namesakes come by themselves
    NONE = -1,
};

// Each member is a choice from a table below, or a slot.
typedef struct entry {
    bool there;
    bool renamed;
    int parent;
    int from;
    int pair;
    int own;
    int extra;
    int reference;
    int target;
} entry;

typedef struct level_file {
    entry entries[SLOTS];
    int types;
    int resource;
    int blank_lines;
} level_file;

static const char *const type_choices[] = {
    "",
    "",
    "Own: {a: i32}",
    "Own: {a: i32, b: {type: i32, default: 3}}",
    "Own: {b: {type: i32, default: 4}, a: i32}",
    "Own: {a: i32, b: string}",
    "Pair: {b: i8, a: {type: i8, default: 7}}",
};
static const char *const pair_choices[] = {
    "",          "Pair: {a: 1}", "Pair: {b: 2}", "Pair: [3, 4]",
    "Pair: [5]", "Pair: {}",     "Duo: {a: 6}",  "Pair: {a: 1}, Duo: {b: 6}",
};
static const char *const own_choices[] = {"", "", "Own: {a: 1}", "Own: [2]"};
static const char *const extra_choices[] = {
    "", "", "", "Marked: true", "Marked: false", "Name: other", "id: x", "NetOwner: 3",
};
static const char *const reference_formats[] = {
    "", "", "", "Ref: k%d", "Ref: k0/k%d", "Likes: [{to: k%d, weight: 2}]", "Ref: \"@b%d\"",
};

// Two worlds that are treated alike, except that the second never has a cache.
typedef struct twins {
    fixture sides[2];
    qn_scene scenes[2];
    qn_checkpoint *checkpoints[2];
    random_source random;
    level_file files[FILES];
    int reloads;
    int refusals;
    int files_reused;
    int files_read_again; // although they had not changed
} twins;

#define CHOOSE(game, choices) random_below(&(game)->random, (int)COUNT_OF(choices))

static void add_item(draft *text, const char *item) {
    draft_add(text, "%s%s", item, item[0] != '\0' ? ", " : "");
}

static void write_entries(draft *text, const level_file *file, int parent) {
    for (int i = 0; i < SLOTS; i++) {
        const entry *e = &file->entries[i];
        if (!e->there || e->parent != parent) {
            continue;
        }
        if (e->renamed) {
            draft_add(text, "\n r%d: {was: k%d, ", i, i);
        } else {
            draft_add(text, "\n k%d: {", i);
        }
        if (e->from != 0) {
            draft_add(text, "from: %d.yaml, ", e->from);
        }
        add_item(text, pair_choices[e->pair]);
        add_item(text, own_choices[e->own]);
        add_item(text, extra_choices[e->extra]);
        char reference[64];
        (void)snprintf(reference, sizeof reference, reference_formats[e->reference], e->target);
        add_item(text, reference);
        draft_add(text, "children: {");
        write_entries(text, file, i);
        draft_add(text, "}}, ");
    }
}

static void write_level(const twins *game) {
    for (int i = 0; i < FILES; i++) {
        const level_file *file = &game->files[i];
        draft text = {0};
        draft_add(&text, "%.*stypes: {%s}\nresources: {%s}\nentities: {", file->blank_lines, "\n\n",
                  type_choices[file->types], pair_choices[file->resource]);
        write_entries(&text, file, NONE);
        draft_add(&text, "}\n");
        char name[] = "0.yaml";
        name[0] = (char)('0' + i);
        write_file(name, text.text);
        free(text.text);
    }
}

static void edit(twins *game) {
    random_source *random = &game->random;
    const int number = random_below(random, FILES);
    level_file *file = &game->files[number];
    const int slot = random_below(random, SLOTS);
    entry *e = &file->entries[slot];
    if (!e->there) {
        *e = (entry){.there = true, .parent = NONE, .pair = 1 + random_below(random, 4)};
        return;
    }
    switch (random_below(random, 16)) {
    case 0:
        e->there = false;
        break;
    case 1:
        e->renamed = !e->renamed;
        break;
    case 2:
    case 3:
    case 4:
        e->parent = random_below(random, slot + 1) - 1;
        break;
    case 5:
    case 6:
    case 7:
        e->from = number + random_below(random, FILES - number);
        e->from = e->from == number ? 0 : e->from;
        break;
    case 8:
    case 9:
        e->pair = CHOOSE(game, pair_choices);
        break;
    case 10:
        e->own = CHOOSE(game, own_choices);
        break;
    case 11:
        e->extra = CHOOSE(game, extra_choices);
        break;
    case 12:
    case 13:
        e->reference = CHOOSE(game, reference_formats);
        e->target = random_below(random, SLOTS);
        break;
    case 14:
        file->types = CHOOSE(game, type_choices);
        break;
    default:
        file->resource = random_below(random, 4);
        file->blank_lines = random_below(random, 3);
    }
}

// Gives Pair another order of fields, another default, or a component that it requires.
static void change_pair(qn_world *world, int choice) {
    const qn_type *i32 = qn_type_primitive(QN_KIND_I32);
    const int32_t number = choice;
    const qn_field fields[] = {{.name = choice % 2 == 0 ? "a" : "b", .type = i32},
                               {.name = choice % 2 == 0 ? "b" : "a",
                                .type = i32,
                                .default_value = choice >= 2 ? &number : NULL}};
    const qn_type type = {.name = "Pair", .count = 2, .fields = fields};
    qn_component_desc desc = {.type = &type, .was = "Duo"};
    if (choice == 5) {
        desc.required[0] = QN_ID(Marked);
    }
    assert_ok(qn_component_migrate(world, &desc));
}

static void play(twins *game, int side, random_source random) {
    fixture *test = &game->sides[side];
    const qn_keys *keys = &qn_scene_record(test->world, game->scenes[side])->keys;
    qn_entity entity = 0;
    if (keys->entries.count > 0) {
        entity = qn_keys_at(keys, (size_t)random_below(&random, (int)keys->entries.count))->entity;
    }
    const int action = random_below(&random, 24);
    if (action < 2) {
        change_pair(test->world, random_below(&random, 6));
    } else if (action == 2) {
        qn_checkpoint_destroy(game->checkpoints[side]);
        game->checkpoints[side] = qn_checkpoint_take(test->world);
    } else if (action == 3 && game->checkpoints[side] != NULL) {
        // It is refused after a migration, on both sides alike.
        qn_checkpoint_restore(test->world, game->checkpoints[side]);
        test->unclaimed_errors = 0;
    } else if (action < 6 && qn_alive(test->world, entity)) {
        assert_ok(qn_despawn(test->world, entity));
    } else if (action < 12 && qn_alive(test->world, entity)) {
        assert_ok(qn_set(test->world, entity, Pair, {8, 9}));
    }
}

static void note_change(const qn_scene_change *change, void *log) {
    draft_add(log, "%s %llx %s %llx %llx\n", qn_scene_change_name(change->kind),
              (unsigned long long)change->entity, change->key != NULL ? change->key : "",
              (unsigned long long)change->component.id, (unsigned long long)change->target);
}

static void note_problem(const qn_scene_problem *problem, void *log) {
    draft_add(log, "%s\n", problem->text);
}

// The scene's cached tree of a file as it is now, or null.
static const qn_cached_file *cached_file(fixture *test, qn_scene scene, const char *path) {
    qn_cache_session session = qn_cache_begin(test->world, scene);
    qn_source source;
    assert_true(qn_source_try_open(test->world, &(qn_scene_desc){.path = path}, &source));
    const qn_file_content content = qn_cache_identify(&session, &source);
    qn_source_free(test->world, &source);
    return qn_cache_find(&session, content.identity);
}

static void drop_cache(fixture *test, qn_scene scene) {
    qn_cache_end(test->world, &(qn_cache_session){0}, scene);
}

static bool reload_both(twins *game) {
    static const char *const paths[FILES] = {"0.yaml", "1.yaml", "2.yaml", "3.yaml"};
    const qn_cached_file *before[FILES];
    for (int i = 0; i < FILES; i++) {
        before[i] = cached_file(&game->sides[0], game->scenes[0], paths[i]);
    }
    drop_cache(&game->sides[1], game->scenes[1]);

    const bool resets = random_one_in(&game->random, 8);
    draft logs[2] = {{0}};
    qn_status status = QN_OK;
    for (int side = 0; side < 2; side++) {
        fixture *test = &game->sides[side];
        const qn_scene_desc desc = {.reset = resets,
                                    .on_change = note_change,
                                    .on_problem = note_problem,
                                    .context = &logs[side]};
        status = qn_scene_reload(test->world, game->scenes[side], &desc);
        test->unclaimed_errors = 0;
        char *everything = dump_everything(test->world);
        draft_add(&logs[side], "%d\n%s", status, everything);
        free(everything);
    }
    assert_same_text(logs[0].text, logs[1].text);
    assert_true(qn_value_equal(qn_record_registered_type(game->sides[0].world),
                               qn_scene_record(game->sides[0].world, game->scenes[0]),
                               qn_scene_record(game->sides[1].world, game->scenes[1])));
    free(logs[0].text);
    free(logs[1].text);

    game->reloads++;
    game->refusals += status != QN_OK;
    for (int i = 0; i < FILES && status == QN_OK; i++) {
        const qn_cached_file *after = cached_file(&game->sides[0], game->scenes[0], paths[i]);
        if (before[i] != NULL && after != NULL) {
            game->files_reused += after == before[i];
            game->files_read_again += after != before[i];
        }
    }
    return status == QN_OK;
}

static void open_twins(twins *game, uint64_t seed) {
    game->random = (random_source){seed};
    memset(game->files, 0, sizeof game->files);
    // A nested file's entity, one that overrides it, and a file that is used twice.
    game->files[0].entries[0] = (entry){.there = true, .parent = NONE, .from = 1};
    game->files[0].entries[1] = (entry){.there = true, .parent = 0, .pair = 2};
    game->files[0].entries[2] = (entry){.there = true, .parent = NONE, .from = 2};
    game->files[1].entries[1] = (entry){.there = true, .parent = NONE, .from = 2, .pair = 1};
    game->files[2].entries[3] = (entry){.there = true, .parent = NONE, .pair = 4, .own = 2};
    game->files[1].types = 3;
    write_level(game);
    for (int side = 0; side < 2; side++) {
        fixture *test = &game->sides[side];
        fixture_open(test, NULL);
        QN_REGISTER(test->world, Ref, Marked);
        qn_register(test->world, Pair, .was = "Duo");
        qn_register(test->world, Likes, .is = {.relation = true, .many = true});
        game->scenes[side] =
            load_with(test, (qn_scene_desc){.path = "0.yaml", .allow_unbound = true});
        game->checkpoints[side] = NULL;
    }
}

static void a_reload_with_the_cache_does_what_one_without_it_does(void **state) {
    (void)state;
    static twins game;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        open_twins(&game, seed);
        for (int round = 0; round < 60; round++) {
            level_file good[FILES];
            memcpy(good, game.files, sizeof good);
            for (int edits = 1 + random_below(&game.random, 2); edits > 0; edits--) {
                edit(&game);
            }
            write_level(&game);
            const random_source moves = {random_bits(&game.random)};
            play(&game, 0, moves);
            play(&game, 1, moves);
            if (!reload_both(&game)) {
                memcpy(game.files, good, sizeof good);
            }
        }
        for (int side = 0; side < 2; side++) {
            qn_checkpoint_destroy(game.checkpoints[side]);
            fixture_close(&game.sides[side]);
        }
    }
    assert_in_range(game.refusals, 50, game.reloads / 2);
    assert_true(game.files_reused > game.reloads);
    assert_in_range(game.files_read_again, 50, game.files_reused / 4);
}

static qn_scene load_yard(fixture *test) {
    QN_REGISTER(test->world, Pair, Ref);
    write_file("crates.yaml", "entities: {crate: {Pair: [1, 2]}, lid: {Pair: [3, 4], Ref: crate}}");
    write_file("gate.yaml", "entities: {gate: {Pair: [5, 6]}}");
    write_file("yard.yaml", "entities:\n"
                            "  north: {from: crates.yaml, Ref: gate}\n"
                            "  south: {from: crates.yaml, children: {crate: {Pair: {b: 7}}}}\n"
                            "  wall: {from: gate.yaml}\n");
    return load_with(test, (qn_scene_desc){.path = "yard.yaml"});
}

static void only_the_edited_file_is_parsed(void **state) {
    fixture *test = *state;
    qn_scene scene = load_yard(test);
    const qn_cached_file *yard = cached_file(test, scene, "yard.yaml");
    const qn_cached_file *crates = cached_file(test, scene, "crates.yaml");
    assert_true(yard != NULL && crates != NULL);

    write_file("gate.yaml", "entities: {post: {children: {gate: {Pair: [5, 0]}}}}");
    assert_null(cached_file(test, scene, "gate.yaml"));
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    assert_ptr_equal(cached_file(test, scene, "yard.yaml"), yard);
    assert_ptr_equal(cached_file(test, scene, "crates.yaml"), crates);
    assert_component(test, find(test, scene, "wall/post/gate"), "Pair", "{a: 5, b: 0}");
    assert_component(test, find(test, scene, "north/crate"), "Pair", "{a: 1, b: 2}");
    assert_component(test, find(test, scene, "south/crate"), "Pair", "{a: 1, b: 7}");

    // A problem in a file that was not parsed still has its place.
    write_file("gate.yaml", "entities: {gates: }");
    assert_refused(test, qn_scene_reload(test->world, scene, NULL), QN_ERROR_NOT_FOUND,
                   "yard.yaml:2:35: unknown entity 'gate'; did you mean 'gates'?");
}

static void a_value_that_comes_to_override_another_gives_only_its_own_fields(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Pair);
    write_file("inner.yaml", "entities:");
    write_file("outer.yaml", "entities: {e: {from: inner.yaml, children: {x: {Pair: {b: 2}}}}}");
    qn_scene scene = load_with(test, (qn_scene_desc){.path = "outer.yaml"});
    write_file("inner.yaml", "entities: {x: {Pair: [8, 9]}}");
    assert_ok(qn_scene_reload(test->world, scene, NULL));
    assert_component(test, find(test, scene, "x"), "Pair", "{a: 8, b: 2}");
}

static void only_the_latest_scenes_that_are_still_loaded_keep_a_cache(void **state) {
    fixture *test = *state;
    qn_scene scenes[QN_CACHED_SCENES + 1];
    for (size_t i = 0; i < COUNT_OF(scenes); i++) {
        scenes[i] = load_yard(test);
    }
    assert_null(cached_file(test, scenes[0], "yard.yaml"));
    assert_non_null(cached_file(test, scenes[1], "yard.yaml"));
    assert_ok(qn_scene_unload(test->world, scenes[1]));
    assert_null(cached_file(test, scenes[1], "yard.yaml"));
    assert_non_null(cached_file(test, scenes[2], "yard.yaml"));
}

static void reload_until_memory_suffices(fixture *test, qn_scene scene) {
    char *before = dump_everything(test->world);
    for (size_t nth = 1;; nth++) {
        allocator_fail(&test->allocator, nth, FAIL_FROM_THEN_ON);
        qn_status status = qn_scene_reload(test->world, scene, NULL);
        allocator_recover(&test->allocator);
        if (status == QN_OK) {
            assert_true(nth > 50);
            break;
        }
        assert_refused(test, status, QN_ERROR_MEMORY, "memory");
        char *after = dump_everything(test->world);
        assert_same_text(after, before);
        free(after);
    }
    free(before);
}

static void a_failure_at_any_allocation_changes_nothing(void **state) {
    fixture *test = *state;
    qn_scene scene = load_yard(test);
    write_file("gate.yaml", "entities: {gate: {Pair: [5, 0]}}");
    reload_until_memory_suffices(test, scene);
    assert_component(test, find(test, scene, "gate"), "Pair", "{a: 5, b: 0}");

    // This one has to begin again without the cache.
    change_pair(test->world, 1);
    write_file("gate.yaml", "entities: {gate: {Pair: [4, 3]}}");
    reload_until_memory_suffices(test, scene);
    assert_component(test, find(test, scene, "north/crate"), "Pair", "{b: 1, a: 2}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reload_with_the_cache_does_what_one_without_it_does),
        WORLD_TEST(only_the_edited_file_is_parsed),
        WORLD_TEST(a_value_that_comes_to_override_another_gives_only_its_own_fields),
        WORLD_TEST(only_the_latest_scenes_that_are_still_loaded_keep_a_cache),
        WORLD_TEST(a_failure_at_any_allocation_changes_nothing),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
