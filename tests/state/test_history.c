// Seeded random operations with checkpoints, restores and snapshots among them. After each restore
// a twin is built by only the operations that still count, and must then keep in step.
#include "follower.h"
#include "support/dump.h"
#include "worlds.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 260,
    MAX_MARKS = 5,
    ALL_SPARSE = (1 << COMPONENT_KINDS) - 1,
};

// Two schedules, so that some changes are pending for one and not the other.
static const char *const schedules[] = {"often", "seldom"};
static const char *const watched[] = {
    "Entity, >Point", "Entity, +Story",   "mut Point, >Point | +Marker", "Entity, >Tracked",
    "Entity, >Likes", "Entity, +ChildOf", "Entity, >sources(ChildOf)",   "Entity, >Story >Engine",
};

typedef struct happening {
    int schedule; // or -1 for the operation
    operation op;
} happening;

typedef struct player {
    stage on;
    model *expected;
    uint64_t seen; // a digest of what its systems have matched, in order
    size_t matches;
} player;

static void note_batch(qn_iter *it, void *context) {
    player *p = context;
    p->matches += it->count;
    for (size_t i = 0; i < it->count; i++) {
        p->seen = (p->seen + it->entities[i]) * 1099511628211U;
    }
}

static void mark_batch(qn_iter *it, void *context) {
    note_batch(it, context);
    assert_non_null(qn_write(it, Point));
}

static void player_open(player *p, unsigned sparse) {
    *p = (player){.expected = model_create()};
    stage_open(&p->on, sparse);
    for (size_t i = 0; i < COUNT_OF(schedules) * COUNT_OF(watched); i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "watch%zu", i);
        const char *query = watched[i % COUNT_OF(watched)];
        assert_ok(qn_system_add(
            p->on.test.world, &(qn_system_desc){.name = name,
                                                .schedule = schedules[i / COUNT_OF(watched)],
                                                .query = query,
                                                .batch = query[0] == 'm' ? mark_batch : note_batch,
                                                .context = p}));
    }
}

static void player_close(player *p) {
    free(p->expected);
    stage_close(&p->on);
}

static void play(player *p, const happening *h, stage_driver *drive) {
    p->seen = 0;
    if (h->schedule >= 0) {
        assert_ok(qn_schedule_run(p->on.test.world, schedules[h->schedule], 1));
    } else {
        stage_play(&p->on, p->expected, drive, false, &h->op);
    }
}

typedef struct trial {
    player real;
    player twin;
    unsigned sparse;
    random_source random;
    stage_driver *drive;
    happening history[STEPS];
    int length;
    stage_mark marks[MAX_MARKS];
    int lengths[MAX_MARKS];
    int mark_count;
} trial;

static void drop_mark(trial *t, int index) {
    stage_mark_free(&t->marks[index]);
    for (t->mark_count--; index < t->mark_count; index++) {
        t->marks[index] = t->marks[index + 1];
        t->lengths[index] = t->lengths[index + 1];
    }
}

static void restore(trial *t, int index) {
    stage_mark_restore(&t->real.on, t->real.expected, &t->marks[index]);
    while (t->mark_count > index + 1) {
        assert_refused(&t->real.on.test,
                       qn_checkpoint_restore(t->real.on.test.world, t->marks[index + 1].checkpoint),
                       QN_ERROR_STATE, "an earlier one has been restored");
        drop_mark(t, index + 1);
    }
    t->length = t->lengths[index];
    player_close(&t->twin);
    player_open(&t->twin, t->sparse);
    for (int i = 0; i < t->length; i++) {
        play(&t->twin, &t->history[i], t->drive);
    }
}

// Returns whether it restored.
static bool take_a_turn(trial *t) {
    const int choice = random_below(&t->random, 40);
    if (choice < 4 && t->mark_count < MAX_MARKS) {
        t->lengths[t->mark_count] = t->length;
        stage_mark_take(&t->real.on, t->real.expected, &t->marks[t->mark_count++]);
    } else if (choice < 5 && t->mark_count > 0) {
        drop_mark(t, random_below(&t->random, t->mark_count));
    } else if (choice < 7 && t->mark_count > 0) {
        restore(t, random_below(&t->random, t->mark_count));
        return true;
    } else {
        happening *h = &t->history[t->length++];
        *h = (happening){choice < 9    ? 1
                         : choice < 14 ? 0
                                       : -1,
                         model_invent(t->real.expected, &t->random)};
        play(&t->real, h, t->drive);
        play(&t->twin, h, t->drive);
        if (t->real.seen != t->twin.seen) {
            fail_test("%s\nthe systems saw other changes than the twin's", t->real.on.where);
        }
    }
    return false;
}

static unsigned choose_storage(int seed, random_source *random) {
    const unsigned storages[] = {0, ALL_SPARSE, (unsigned)random_below(random, ALL_SPARSE)};
    return storages[seed % 3];
}

static void a_restored_world_goes_on_as_if_nothing_had_happened(void **state) {
    (void)state;
    int restores = 0;
    size_t matches = 0;
    for (int seed = 0; seed < seed_count(); seed++) {
        trial *t = calloc(1, sizeof *t);
        assert_non_null(t);
        t->random = (random_source){(uint64_t)seed};
        t->sparse = choose_storage(seed, &t->random);
        t->drive =
            (stage_driver *const[]){drive_singly, drive_in_bulk, drive_by_edit}[seed / 2 % 3];
        player_open(&t->real, t->sparse);
        player_open(&t->twin, t->sparse);
        // Without readers the world takes shorter paths.
        follower *readers[2] = {NULL, NULL};
        for (int i = 0; seed % 2 == 1 && i < 2; i++) {
            readers[i] = follower_create(&t->real.on);
            stage_watch(i == 0 ? &t->real.on : &t->twin.on);
        }
        for (int step = 0; step < STEPS; step++) {
            (void)snprintf(t->real.on.where, sizeof t->real.on.where, "seed %d, step %d", seed,
                           step);
            restores += take_a_turn(t);
            if (step % 11 == seed % 11) {
                assert_ok(qn_world_shrink(t->real.on.test.world));
            }
            stage_check(&t->real.on, t->real.expected);
            assert_same_state(t->real.on.test.world, t->twin.on.test.world);
            for (int i = 0; readers[0] != NULL && i < 1 + (step % 17 == 0); i++) {
                follower_catch_up(readers[i], t->real.expected);
            }
        }
        for (int i = 0; readers[0] != NULL && i < 2; i++) {
            follower_destroy(readers[i]);
        }
        // The world destroys some itself.
        for (int i = 0; i < t->mark_count; i++) {
            free(t->marks[i].expected);
        }
        matches += t->real.matches;
        player_close(&t->real);
        player_close(&t->twin);
        free(t);
    }
    assert_true(restores > 5 * SEEDS);
    assert_true(matches > (size_t)STEPS * SEEDS);
}

static void churn(player *p, random_source *random, int steps, player *twin) {
    for (int step = 0; step < steps; step++) {
        const happening h = {-1, model_invent(p->expected, random)};
        play(p, &h, drive_singly);
        if (twin != NULL) {
            play(twin, &h, drive_singly);
            assert_same_state(p->on.test.world, twin->on.test.world);
        }
    }
}

// Makes the model and handles those of the other player, but for what is transient.
static void inherit(player *heir, const player *p) {
    *heir->expected = *p->expected;
    memcpy(heir->on.handles, p->on.handles, sizeof heir->on.handles);
    for (int actor = 1; actor < MAX_ACTORS; actor++) {
        heir->expected->entities[actor].components &= ~(1U << SCRATCH);
    }
}

static void a_loaded_world_goes_on_as_the_saved_one_does(void **state) {
    (void)state;
    for (int seed = 0; seed < 3 * seed_count(); seed++) {
        random_source random = {(uint64_t)seed + 1000};
        const unsigned sparse = choose_storage(seed, &random);
        player saved;
        player loaded;
        player_open(&saved, sparse);
        player_open(&loaded, sparse);
        follower *reader = follower_create(&loaded.on);
        churn(&saved, &random, 120, NULL);
        churn(&loaded, &random, seed % 2 * 100, NULL);
        assert_ok(qn_world_clear(loaded.on.test.world));

        qn_bytes bytes = snapshot_of(saved.on.test.world, seed % 4 == 0);
        assert_ok(load_bytes(loaded.on.test.world, bytes, (qn_snapshot_load_desc){0}));
        inherit(&loaded, &saved);
        stage_check(&loaded.on, loaded.expected);
        follower_catch_up(reader, loaded.expected);

        // A program that registered nothing passes the same bytes on.
        fixture bare;
        fixture_open(&bare, NULL);
        qn_register(bare.world, Scratch, .is.transient = true);
        assert_ok(load_bytes(bare.world, bytes, (qn_snapshot_load_desc){0}));
        qn_bytes again = snapshot_of(bare.world, seed % 4 == 0);
        assert_int_equal(again.length, bytes.length);
        assert_memory_equal(again.data, bytes.data, bytes.length);
        fixture_close(&bare);
        free((void *)again.data);
        free((void *)bytes.data);

        churn(&saved, &random, 100, &loaded);
        follower_destroy(reader);
        player_close(&saved);
        player_close(&loaded);
    }
}

typedef struct mapping {
    const stage *from;
    stage *to;
} mapping;

static void note_merged(qn_entity saved, qn_entity merged, void *context) {
    const mapping *m = context;
    for (int actor = 1; actor < MAX_ACTORS; actor++) {
        m->to->handles[actor] = m->from->handles[actor] == saved ? merged : m->to->handles[actor];
    }
}

static void another_storage_and_a_merge_both_hold_the_same_entities(void **state) {
    (void)state;
    for (int seed = 0; seed < 4 * seed_count(); seed++) {
        random_source random = {(uint64_t)seed + 2000};
        const bool merge = seed % 2 == 0;
        player saved;
        player loaded;
        player_open(&saved, choose_storage(seed, &random));
        player_open(&loaded, choose_storage(seed + 1, &random));
        churn(&saved, &random, 150, NULL);
        churn(&loaded, &random, 40, NULL);
        assert_ok(qn_world_clear(loaded.on.test.world));
        inherit(&loaded, &saved);
        if (merge) {
            memset(loaded.on.handles, 0, sizeof loaded.on.handles);
        }
        assert_ok(carry(saved.on.test.world, loaded.on.test.world,
                        (qn_snapshot_load_desc){.merge = merge,
                                                .on_merged = note_merged,
                                                .context = &(mapping){&saved.on, &loaded.on}}));
        stage_check(&loaded.on, loaded.expected);
        player_close(&saved);
        player_close(&loaded);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_restored_world_goes_on_as_if_nothing_had_happened),
        cmocka_unit_test(a_loaded_world_goes_on_as_the_saved_one_does),
        cmocka_unit_test(another_storage_and_a_merge_both_hold_the_same_entities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
