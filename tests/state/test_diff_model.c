// Worlds that are fed only by diffs, at different rates, follow one that is changed at random: by
// the model's operations, by reloading a scene, and by restoring checkpoints. Now and then a
// follower is set back itself.
#define _POSIX_C_SOURCE 200809L

#include "mirror.h"
#include "support/stage.h"

#include <quoin/scene.h>
#include <quoin/snapshot.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 250,
    SEEDS = 10,
    MOST_MARKS = 3,
    SCENE_KEYS = 6,
    ALL_SPARSE = (1 << COMPONENT_KINDS) - 1,
};

static const struct {
    const char *filter;
    int rarity;
} followers[] = {
    {NULL, 1},
    {NULL, 9},
    {"Point | Story !Marker", 2},
    {"Point.x < 500 | Likes", 5},
    {"ChildOf+{Point} | !Engine !Follows{Marker}", 3},
    {"!Vehicle", 30},
};

enum {
    FOLLOWERS = COUNT_OF(followers)
};

typedef struct trial {
    stage on;
    model *expected;
    random_source random;
    stage receivers[FOLLOWERS];
    mirror streams[FOLLOWERS];
    qn_checkpoint *checkpoints[FOLLOWERS];
    qn_snapshot_load_desc snapshots[FOLLOWERS];
    char resources[COMPONENT_KINDS][24];
    stage_mark marks[MOST_MARKS];
    int mark_count;
    size_t copies; // seen by all the checks
    int restores;
    int setbacks;
    int reloads;
    int migrations;
} trial;

static void keep_marks(trial *run, int count) {
    while (run->mark_count > count) {
        stage_mark_free(&run->marks[--run->mark_count]);
    }
}

static void mark_or_restore(trial *run) {
    int chosen = random_below(&run->random, MOST_MARKS);
    if (chosen >= run->mark_count) {
        stage_mark_take(&run->on, run->expected, &run->marks[run->mark_count++]);
        return;
    }
    stage_mark_restore(&run->on, run->expected, &run->marks[chosen]);
    keep_marks(run, chosen + random_below(&run->random, 2));
    run->restores++;
}

#ifdef WITH_SCENES
// Each entity's parent has a lower number. The order, the values and the links are drawn anew.
static void write_children(FILE *text, random_source *random, const int *parents, int parent) {
    int first = random_below(random, SCENE_KEYS);
    for (int i = 0; i < SCENE_KEYS; i++) {
        int key = (first + i) % SCENE_KEYS;
        if (parents[key] != parent) {
            continue;
        }
        int number = random_below(random, 4);
        int other = random_below(random, 2);
        (void)fprintf(text, "k%d: {Own: {n: %d}, Pointer: {target: k%d}, ", key, number, other);
        if (number > 0) {
            (void)fprintf(text, "Point: {x: %d}, Likes: [{to: k%d}, {to: k%d}], ", number * 200,
                          other, 1 - other);
        }
        (void)fputs("children: {", text);
        write_children(text, random, parents, key);
        (void)fputs("}}, ", text);
    }
}

// The model knows nothing of the scene's entities, but its operations may clear them away.
static void reload_scene(trial *run) {
    static const char *const fields[] = {"", "s: {type: string, default: x}, ", "l: [f32], "};
    int parents[SCENE_KEYS] = {-1, -1};
    for (int key = 2; key < SCENE_KEYS; key++) {
        parents[key] = random_below(&run->random, key + 2) - 2;
    }
    int layout = random_below(&run->random, 12);
    char *written = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&written, &length);
    assert_non_null(text);
    (void)fprintf(text, "types: {Own: {%sn: i32}}\nentities: {", fields[layout < 3 ? layout : 0]);
    write_children(text, &run->random, parents, -1);
    (void)fputs("}", text);
    assert_int_equal(fclose(text), 0);

    qn_world *world = run->on.test.world;
    uint64_t revision = qn_component_revision(world);
    qn_scene_desc desc = {.text = written};
    qn_scene scene;
    bool loaded = qn_scenes(world, &scene, 1) > 0;
    assert_ok(loaded ? qn_scene_reload(world, scene, &desc) : qn_scene_load(world, &desc, NULL));
    free(written);
    run->reloads += loaded;
    if (qn_component_revision(world) != revision) {
        run->migrations += loaded;
        keep_marks(run, 0);
    }
}
#else
static void reload_scene(trial *run) {
    qn_type own = {.name = "Own"};
    qn_component_register(run->on.test.world, &(qn_component_desc){.type = &own});
}
#endif

// A receiver takes up the layout of the scene's type only when it is about to need it. Returns
// whether that was a change, after which no checkpoint can be restored.
static bool agree_on_own(const mirror *stream) {
    const qn_type *type = qn_component_find(stream->sender, "Own", 3)->type;
    const qn_component_info *own =
        qn_component_get_info(stream->receiver, qn_component_id("Own", 3));
    bool differs = own == NULL || own->type->size != type->size ||
                   own->type->count != type->count ||
                   (type->count > 0 && own->type->fields->type->kind != type->fields->type->kind);
    assert_ok(qn_component_migrate(stream->receiver, &(qn_component_desc){.type = type}));
    return differs;
}

static void trial_open(trial *run, int seed) {
    run->random = (random_source){(uint64_t)seed};
    run->expected = model_create();
    stage_open(&run->on, seed % 2 == 0 ? 0 : (unsigned)random_below(&run->random, ALL_SPARSE));
    reload_scene(run);
    const char *names[2 * COMPONENT_KINDS + RELATION_KINDS] = {"Own"};
    size_t count = 1;
    for (component_kind kind = 0; kind < COMPONENT_KINDS; kind++) {
        if (kind != SCRATCH && kind != IS_RESOURCE) {
            names[count++] = component_names[kind];
        }
        if (kind <= VEHICLE) {
            (void)snprintf(run->resources[kind], sizeof run->resources[kind], "res %s",
                           component_names[kind]);
            names[count++] = run->resources[kind];
        }
    }
    for (relation_kind kind = 0; kind < RELATION_KINDS; kind++) {
        names[count++] = relation_names[kind];
    }
    for (size_t i = 0; i < FOLLOWERS; i++) {
        stage_open(&run->receivers[i], (unsigned)random_below(&run->random, ALL_SPARSE));
        run->streams[i] = mirror_open(run->on.test.world, run->receivers[i].test.world,
                                      followers[i].filter, names);
        run->streams[i].where = run->on.where;
    }
}

static void forget_past(trial *run, size_t follower) {
    qn_checkpoint_destroy(run->checkpoints[follower]);
    qn_memory_resize(run->receivers[follower].test.world, (void *)run->snapshots[follower].bytes,
                     0);
    run->checkpoints[follower] = NULL;
    run->snapshots[follower].bytes = NULL;
}

static void save_or_set_back(trial *run, size_t follower) {
    qn_world *world = run->streams[follower].receiver;
    if (run->checkpoints[follower] == NULL) {
        run->checkpoints[follower] = qn_checkpoint_take(world);
        qn_snapshot_load_desc *snapshot = &run->snapshots[follower];
        snapshot->bytes = qn_snapshot_save_bytes(world, NULL, &snapshot->length);
        snapshot->replace = true;
        return;
    }
    int how = random_below(&run->random, 6);
    if (how == 0) {
        assert_ok(qn_world_clear(world));
    } else if (how == 1) {
        assert_ok(qn_snapshot_load(world, &run->snapshots[follower]));
    } else {
        assert_ok(qn_checkpoint_restore(world, run->checkpoints[follower]));
    }
    if (how % 2 == 1) {
        forget_past(run, follower);
    }
    run->setbacks++;
}

static void trial_close(trial *run) {
    for (size_t i = 0; i < FOLLOWERS; i++) {
        forget_past(run, i);
        mirror_close(&run->streams[i]);
        stage_close(&run->receivers[i]);
    }
    keep_marks(run, 0);
    free(run->expected);
    stage_close(&run->on);
}

static void follow(trial *run) {
    for (size_t i = 0; i < FOLLOWERS; i++) {
        mirror *stream = &run->streams[i];
        if (random_one_in(&run->random, 60)) {
            qn_diff_restart(stream->writer);
        }
        if (random_one_in(&run->random, 15)) {
            save_or_set_back(run, i);
        }
        if (random_one_in(&run->random, followers[i].rarity)) {
            if (agree_on_own(stream)) {
                forget_past(run, i);
            }
            mirror_send(stream);
            run->copies += mirror_check(stream);
            assert_int_equal(mirror_write(stream).length, 0);
        }
    }
}

// Enough removals and links for the logs of a writer that is not read meanwhile to give up.
static void flood(trial *run) {
    qn_world *world = run->on.test.world;
    qn_entity parent = qn_spawn(world);
    qn_entity child = qn_spawn(world);
    for (int i = 0; i < 50000; i++) {
        assert_ok(qn_link(world, child, ChildOf, parent));
        assert_ok(qn_unlink(world, child, ChildOf, parent));
    }
    assert_ok(qn_despawn(world, child));
    assert_ok(qn_despawn(world, parent));
}

static void play(trial *run, int seed, int step, int *done) {
    static stage_driver *const drivers[] = {drive_singly, drive_in_bulk, drive_by_edit};
    (void)snprintf(run->on.where, sizeof run->on.where, "seed %d, step %d", seed, step);
    int choice = random_below(&run->random, 25);
    if (choice == 0) {
        reload_scene(run);
    } else if (choice < 3) {
        mark_or_restore(run);
    } else {
        const operation op = model_invent(run->expected, &run->random);
        done[op.kind] += stage_play(&run->on, run->expected, drivers[seed % 3], false, &op);
    }
}

// QUOIN_SEEDS=1000 searches further.
static int seed_count(void) {
    const char *text = getenv("QUOIN_SEEDS");
    return text != NULL ? (int)strtol(text, NULL, 10) : SEEDS;
}

static void receivers_stay_equal_through_every_operation(void **state) {
    (void)state;
    int done[OPERATION_KINDS] = {0};
    trial *run = calloc(1, sizeof *run);
    for (int seed = 0; seed < seed_count(); seed++) {
        trial_open(run, seed);
        for (int step = 0; step < STEPS; step++) {
            play(run, seed, step, done);
            if (step == STEPS / 2 && seed % 4 == 0) {
                flood(run);
            }
            follow(run);
        }
        trial_close(run);
    }
    for (operation_kind kind = 0; kind < OPERATION_KINDS; kind++) {
        assert_true(done[kind] > 0);
    }
    assert_true(run->copies > 10 * STEPS * SEEDS);
    assert_true(run->restores > 3 * SEEDS && run->setbacks > 10 * SEEDS);
#ifdef WITH_SCENES
    assert_true(run->reloads > 3 * SEEDS && run->migrations > SEEDS);
#endif
    free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(receivers_stay_equal_through_every_operation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
