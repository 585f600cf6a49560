// Seeded random operations on a real world and on the model, compared after each.
#include "support/dump.h"
#include "support/stage.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 300,
    SEEDS = 12,
    ALL_SPARSE = (1 << COMPONENT_KINDS) - 1,
};

typedef struct form {
    stage_driver *drive;
    bool queues;
} form;

static const form forms[] = {
    {drive_singly, false},        {drive_in_bulk, false}, {drive_queued, true},
    {drive_queued_in_bulk, true}, {drive_by_edit, false},
};

typedef struct trial {
    stage on;
    model *expected;
    random_source random;
    int seed;
} trial;

// Seeds take turns at tables, sparse storage and a mixture, and at being watched.
static void trial_open(trial *run, int seed) {
    run->seed = seed;
    run->random = (random_source){(uint64_t)seed};
    const unsigned storages[] = {0, ALL_SPARSE, (unsigned)random_below(&run->random, ALL_SPARSE)};
    stage_open(&run->on, storages[seed % 3]);
    if (seed % 2 == 1) {
        stage_watch(&run->on);
    }
    run->expected = model_create();
}

static void trial_close(trial *run) {
    free(run->expected);
    stage_close(&run->on);
}

static void trial_mark(trial *run, int step) {
    (void)snprintf(run->on.where, sizeof run->on.where, "seed %d, step %d", run->seed, step);
}

static operation trial_invent(trial *run) {
    return model_invent(run->expected, &run->random);
}

// QUOIN_SEEDS=1000 searches further.
static int seed_count(void) {
    const char *text = getenv("QUOIN_SEEDS");
    return text != NULL ? (int)strtol(text, NULL, 10) : SEEDS;
}

static void agree_with_model(const form *way, int first_seed) {
    int done[OPERATION_KINDS] = {0};
    int refused = 0;
    uint32_t generations = 0;
    for (int seed = first_seed; seed < first_seed + seed_count(); seed++) {
        trial run;
        trial_open(&run, seed);
        for (int step = 0; step < STEPS; step++) {
            const operation op = trial_invent(&run);
            trial_mark(&run, step);
            bool changed = stage_play(&run.on, run.expected, way->drive, way->queues, &op);
            if (step % 23 == seed % 23) {
                assert_ok(qn_world_shrink(run.on.test.world));
            }
            stage_check(&run.on, run.expected);
            done[op.kind] += changed;
            refused += !changed;
        }
        generations += qn_entity_generation(run.on.handles[run.expected->last_actor]) -
                       qn_entity_generation(run.on.handles[1]);
        trial_close(&run);
    }
    // The runs did reach every operation, refusals and used slots.
    for (operation_kind kind = 0; kind < OPERATION_KINDS; kind++) {
        assert_true(done[kind] > 0);
    }
    assert_true(refused > STEPS / 2);
    assert_true(generations > SEEDS);
}

static void single_calls_agree_with_the_model(void **state) {
    (void)state;
    agree_with_model(&forms[0], 0);
}

static void bulk_calls_agree_with_the_model(void **state) {
    (void)state;
    agree_with_model(&forms[1], 100000);
}

static void queued_calls_agree_with_the_model(void **state) {
    (void)state;
    agree_with_model(&forms[2], 200000);
}

static void queued_bulk_calls_agree_with_the_model(void **state) {
    (void)state;
    agree_with_model(&forms[3], 300000);
}

static void edits_agree_with_the_model(void **state) {
    (void)state;
    agree_with_model(&forms[4], 600000);
}

static void every_form_gives_the_same_handles_values_and_order(void **state) {
    (void)state;
    for (int seed = 400000; seed < 400000 + seed_count() / 2; seed++) {
        trial runs[COUNT_OF(forms)];
        for (size_t i = 0; i < COUNT_OF(forms); i++) {
            trial_open(&runs[i], seed);
        }
        for (int step = 0; step < STEPS; step++) {
            const operation op = trial_invent(&runs[0]);
            // A queued clone gives its handle out before it learns that the original is dead.
            if (op.kind == OP_CLONE && !runs[0].expected->entities[op.actor].alive) {
                continue;
            }
            for (size_t i = 0; i < COUNT_OF(forms); i++) {
                trial_mark(&runs[i], step);
                stage_play(&runs[i].on, runs[i].expected, forms[i].drive, forms[i].queues, &op);
            }
            char *first = dump_world(runs[0].on.test.world);
            for (size_t i = 1; i < COUNT_OF(forms); i++) {
                assert_dump(runs[i].on.test.world, first);
                assert_int_equal(runs[i].on.events, runs[0].on.events);
            }
            free(first);
        }
        for (size_t i = 0; i < COUNT_OF(forms); i++) {
            trial_close(&runs[i]);
        }
    }
}

// Queues operations until one that cannot wait, or whose handles are known only once it is applied.
static void play_a_long_queue(trial *run) {
    qn_world *world = run->on.test.world;
    status_set possible = 0;
    bool must_fail = false;
    bool failed = false;
    operation op;
    status_set outcomes = 0;
    qn_defer_begin(world);
    do {
        op = trial_invent(run);
        if (operation_is_in_place(&op)) {
            outcomes = 0;
            break;
        }
        outcomes = model_apply(run->expected, &op);
        failed |= drive_singly(&run->on, &op) != QN_OK;
        possible |= outcomes;
        must_fail |= (outcomes & (STATUS_BIT(QN_OK) | STATUS_BIT(QN_ERROR_DEAD))) == 0;
    } while (op.kind != OP_CLONE && op.kind != OP_SET_RESOURCE);
    const qn_status status = qn_defer_end(world);

    assert_true(status == QN_OK || (possible & STATUS_BIT(status)) != 0);
    assert_true(!must_fail || failed || status != QN_OK);
    assert_int_equal(run->on.test.unclaimed_errors > 0, failed || status != QN_OK);
    run->on.test.unclaimed_errors = 0;
    if (outcomes == STATUS_BIT(QN_OK)) {
        stage_settle(&run->on, &op);
    }
}

static void a_long_queue_is_applied_in_order_past_its_failures(void **state) {
    (void)state;
    for (int seed = 500000; seed < 500000 + 3 * seed_count(); seed++) {
        trial run;
        trial_open(&run, seed);
        for (int step = 0; step < STEPS / 8; step++) {
            trial_mark(&run, step);
            play_a_long_queue(&run);
            stage_check(&run.on, run.expected);
        }
        trial_close(&run);
    }
}

// Whether it would leave the world's structure as it is.
static bool only_overwrites(const model *world, const operation *op) {
    if (op->kind == OP_LINK) {
        return actors_find(&world->entities[op->actor].links[op->relation].targets, op->target) >=
               0;
    }
    return operation_is_in_place(op) ||
           (op->kind == OP_SET && model_has(world, op->actor, op->component));
}

// Each operation goes at random to the world itself, or to a loop that is then left with `break`.
// Returns how many were made at once while others were waiting.
static int play_among_broken_loops(trial *run) {
    qn_world *world = run->on.test.world;
    qn_query *once = fixture_query(&run->on.test, "?res Marker");
    model *scratch = model_create();
    bool structure_waits = false;
    int overtaking = 0;
    for (int i = 0, queued = 0; i < 12; i++) {
        const operation op = trial_invent(run);
        *scratch = *run->expected;
        // A pointer can be had only to what is there, and some handles are known only afterwards.
        if (model_apply(scratch, &op) != STATUS_BIT(QN_OK) ||
            (structure_waits && operation_is_in_place(&op))) {
            continue;
        }
        // A queued clone or sort reads the values as they are when it is applied.
        const bool in_loop = op.kind != OP_CLONE && op.kind != OP_SORT &&
                             op.kind != OP_SET_RESOURCE && !operation_is_in_place(&op) &&
                             random_one_in(&run->random, 2);
        qn_iter it = qn_query_iter(once);
        if (in_loop) {
            assert_true(qn_next(&it));
            run->on.test.world = it.world;
            structure_waits |= !only_overwrites(run->expected, &op);
        }
        assert_ok(drive_singly(&run->on, &op));
        run->on.test.world = world;
        *run->expected = *scratch;
        stage_settle(&run->on, &op);
        overtaking += !in_loop && queued > 0;
        queued += in_loop;
    }
    assert_ok(qn_world_flush(world));
    qn_query_destroy(once);
    free(scratch);
    return overtaking;
}

static void a_loop_that_is_left_neither_loses_nor_reorders_its_changes(void **state) {
    (void)state;
    int overtaking = 0;
    for (int seed = 700000; seed < 700000 + seed_count(); seed++) {
        trial run;
        trial_open(&run, seed);
        for (int step = 0; step < STEPS / 10; step++) {
            trial_mark(&run, step);
            overtaking += play_among_broken_loops(&run);
            stage_check(&run.on, run.expected);
        }
        trial_close(&run);
    }
    assert_true(overtaking > STEPS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_calls_agree_with_the_model),
        cmocka_unit_test(bulk_calls_agree_with_the_model),
        cmocka_unit_test(queued_calls_agree_with_the_model),
        cmocka_unit_test(queued_bulk_calls_agree_with_the_model),
        cmocka_unit_test(edits_agree_with_the_model),
        cmocka_unit_test(every_form_gives_the_same_handles_values_and_order),
        cmocka_unit_test(a_long_queue_is_applied_in_order_past_its_failures),
        cmocka_unit_test(a_loop_that_is_left_neither_loses_nor_reorders_its_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
