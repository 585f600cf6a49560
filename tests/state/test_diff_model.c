// Worlds that are fed only by diffs, at different rates, follow one that is changed at random.
#include "mirror.h"
#include "support/stage.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 250,
    SEEDS = 10,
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
    char resources[COMPONENT_KINDS][24];
    size_t copies; // seen by all the checks
} trial;

static void trial_open(trial *run, int seed) {
    run->random = (random_source){(uint64_t)seed};
    run->expected = model_create();
    stage_open(&run->on, seed % 2 == 0 ? 0 : (unsigned)random_below(&run->random, ALL_SPARSE));
    const char *names[24] = {0};
    size_t count = 0;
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

static void trial_close(trial *run) {
    for (size_t i = 0; i < FOLLOWERS; i++) {
        mirror_close(&run->streams[i]);
        stage_close(&run->receivers[i]);
    }
    free(run->expected);
    stage_close(&run->on);
}

static void follow(trial *run) {
    for (size_t i = 0; i < FOLLOWERS; i++) {
        mirror *stream = &run->streams[i];
        if (random_one_in(&run->random, 60)) {
            qn_diff_restart(stream->writer);
        }
        if (random_one_in(&run->random, followers[i].rarity)) {
            mirror_send(stream);
            run->copies += mirror_check(stream);
            assert_int_equal(mirror_write(stream).length, 0);
        }
    }
}

static bool play(trial *run, int seed, int step, int *done) {
    static stage_driver *const drivers[] = {drive_singly, drive_in_bulk, drive_by_edit};
    const operation op = model_invent(run->expected, &run->random);
    (void)snprintf(run->on.where, sizeof run->on.where, "seed %d, step %d", seed, step);
    bool changed = stage_play(&run->on, run->expected, drivers[seed % 3], false, &op);
    done[op.kind] += changed;
    return changed;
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
            follow(run);
        }
        trial_close(run);
    }
    for (operation_kind kind = 0; kind < OPERATION_KINDS; kind++) {
        assert_true(done[kind] > 0);
    }
    assert_true(run->copies > 10 * STEPS * SEEDS);
    free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(receivers_stay_equal_through_every_operation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
