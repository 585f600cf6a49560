// Seeded edits of every kind, with play between them. After each undo, redo and cancel, the world
// must be the model that it was at that point.
#include "support/dump.h"
#include "support/stage.h"

#include <stdio.h>
#include <stdlib.h>

QN_COMPONENT(Wear, (int32_t, amount));

enum {
    ROUNDS = 70,
    SEEDS = 7,
    MOST_EDITS = ROUNDS + 1,
    BYSTANDERS = 4,
    ALL_SPARSE = (1 << COMPONENT_KINDS) - 1,
};

static stage_driver *const drivers[] = {drive_singly, drive_in_bulk, drive_queued,
                                        drive_queued_in_bulk, drive_by_edit};

typedef struct trial {
    stage on;
    qn_world *world;
    random_source random;
    int seed;
    model *now;
    model *states[MOST_EDITS]; // by how many edits are done
    qn_entity bystanders[BYSTANDERS];
    qn_entity followed[BYSTANDERS];
} trial;

static void trial_open(trial *run, int seed) {
    *run = (trial){.seed = seed, .random = {(uint64_t)seed}};
    const unsigned storages[] = {0, ALL_SPARSE, (unsigned)random_below(&run->random, ALL_SPARSE)};
    stage_open(&run->on, storages[seed % 3]);
    run->world = run->on.test.world;
    run->on.keeps_copies = true;
    assert_ok(QN_REGISTER(run->world, Wear));
    run->now = model_create();
}

static void trial_close(trial *run) {
    for (int i = 0; i < MOST_EDITS; i++) {
        free(run->states[i]);
    }
    free(run->now);
    stage_close(&run->on);
}

// What is transient is no part of an edit.
static operation invent(trial *run) {
    for (;;) {
        operation op = model_invent(run->now, &run->random);
        op.components &= ~(1U << SCRATCH);
        if (op.component != SCRATCH) {
            return op;
        }
    }
}

static void perform(trial *run, int count) {
    for (int i = 0; i < count; i++) {
        const operation op = invent(run);
        int form = random_below(&run->random, COUNT_OF(drivers));
        bool queues = drivers[form] == drive_queued || drivers[form] == drive_queued_in_bulk;
        stage_play(&run->on, run->now, drivers[form], queues, &op);
    }
}

static void keep_state(trial *run) {
    size_t done = qn_history_get_info(run->world).done;
    if (run->states[done] == NULL) {
        run->states[done] = model_create();
    }
    *run->states[done] = *run->now;
}

static void return_to_state(trial *run) {
    int last_actor = run->now->last_actor;
    *run->now = *run->states[qn_history_get_info(run->world).done];
    run->now->last_actor = last_actor;
    for (int actor = 1; actor <= last_actor; actor++) {
        run->on.handles[actor] = qn_history_resolve(run->world, run->on.handles[actor]);
    }
}

// It takes the free slots, moves rows to other tables, and puts strangers into the lists.
static void begin_play(trial *run) {
    const actor_list *living = &run->now->living;
    for (int i = 0; i < BYSTANDERS; i++) {
        run->bystanders[i] = qn_spawn(run->world, QN(Wear, {-1}));
        run->followed[i] = 0;
        if (living->count == 0) {
            continue;
        }
        qn_entity target =
            run->on.handles[living->items[random_below(&run->random, living->count)]];
        qn_component relation = run->on.relations[i % 2 == 0 ? FOLLOWS : LIKES]->component;
        int length = (int)qn_source_count_id(run->world, target, relation);
        qn_source_list list = {.entities = &run->bystanders[i], .count = 1};
        assert_ok(qn_splice_id(run->world, target, relation,
                               (size_t)random_below(&run->random, length + 1), 0, &list));
        assert_ok(qn_set(run->world, target, Wear, {(int32_t)qn_entity_slot(target)}));
        run->followed[i] = target;
    }
}

// All that play did must still be there. The model knows nothing of it, so it is then taken away.
static void end_play(trial *run) {
    for (int i = 0; i < BYSTANDERS; i++) {
        qn_entity target = qn_alive(run->world, run->followed[i]) ? run->followed[i] : 0;
        qn_component relation = run->on.relations[i % 2 == 0 ? FOLLOWS : LIKES]->component;
        assert_int_equal(qn_target_id(run->world, run->bystanders[i], relation), target);
        assert_true(target == 0 ||
                    qn_get(run->world, target, Wear)->amount == (int32_t)qn_entity_slot(target));
    }
    for (int i = 0; i < BYSTANDERS; i++) {
        assert_ok(qn_despawn(run->world, run->bystanders[i]));
        if (qn_alive(run->world, run->followed[i])) {
            assert_ok(qn_remove(run->world, run->followed[i], Wear));
        }
    }
}

// The call is made with each of its allocations failing in turn, until it succeeds.
static size_t sweep(trial *run, qn_status (*call)(qn_world *world)) {
    char *before = dump_world(run->world);
    const qn_history_info info = qn_history_get_info(run->world);
    size_t nth = 1;
    for (;; nth++) {
        allocator_fail(&run->on.test.allocator, nth, FAIL_ONCE);
        qn_status status = call(run->world);
        allocator_recover(&run->on.test.allocator);
        if (qn_history_get_info(run->world).done != info.done) {
            // What follows a switch in its tree is queued, and so can fail by itself.
            assert_true(status == QN_OK || status == QN_ERROR_MEMORY);
            run->on.test.unclaimed_errors = 0;
            break;
        }
        assert_refused(&run->on.test, status, QN_ERROR_MEMORY, "memory");
        assert_dump(run->world, before);
    }
    free(before);
    return nth - 1;
}

static size_t replay(trial *run, qn_status (*call)(qn_world *world), bool sweeps) {
    size_t failures = 0;
    begin_play(run);
    if (sweeps) {
        failures = sweep(run, call);
    } else if (call(run->world) != QN_OK) {
        fail_test("%s\n%s", run->on.where, qn_last_error(run->world)->message);
    }
    end_play(run);
    return_to_state(run);
    stage_check(&run->on, run->now);
    return failures;
}

static void record(trial *run) {
    qn_history_desc desc = {"edit", .merge = random_one_in(&run->random, 3)};
    assert_ok(qn_history_begin(run->world, &desc));
    perform(run, 1 + random_below(&run->random, 4));
    if (random_one_in(&run->random, 6)) {
        assert_ok(qn_history_cancel(run->world));
        return_to_state(run);
    } else {
        assert_ok(qn_history_end(run->world));
        keep_state(run);
    }
    stage_check(&run->on, run->now);
}

static size_t edit_and_undo_everything(int seed, int rounds, bool sweeps) {
    trial run;
    trial_open(&run, seed);
    perform(&run, 60);
    keep_state(&run);
    size_t failures = 0;
    for (int round = 0; round < rounds; round++) {
        (void)snprintf(run.on.where, sizeof run.on.where, "seed %d, round %d", seed, round);
        qn_history_info info = qn_history_get_info(run.world);
        int choice = random_below(&run.random, 6);
        if (choice < 2 && info.done > 0) {
            failures += replay(&run, qn_history_undo, sweeps);
        } else if (choice < 4 && info.done < info.count) {
            failures += replay(&run, qn_history_redo, sweeps);
        } else {
            record(&run);
        }
    }
    size_t count = qn_history_get_info(run.world).count;
    assert_in_range(count, 1, MOST_EDITS);
    while (qn_history_get_info(run.world).done > 0) {
        replay(&run, qn_history_undo, false);
    }
    for (size_t i = 0; i < count; i++) {
        replay(&run, qn_history_redo, false);
    }
    trial_close(&run);
    return failures;
}

// QUOIN_SEEDS=1000 searches further.
static int seed_count(void) {
    const char *text = getenv("QUOIN_SEEDS");
    return text != NULL ? (int)strtol(text, NULL, 10) : SEEDS;
}

static void undoing_everything_gives_the_first_world_back(void **state) {
    (void)state;
    for (int seed = 0; seed < seed_count(); seed++) {
        edit_and_undo_everything(seed, ROUNDS, false);
    }
}

static void an_undo_without_memory_changes_nothing(void **state) {
    (void)state;
    size_t failures = 0;
    for (int seed = 100000; seed < 100000 + seed_count() / 3; seed++) {
        failures += edit_and_undo_everything(seed, ROUNDS / 2, true);
    }
    assert_in_range(failures, 100, SIZE_MAX);
}

// Returns whether an allocation failed. Whatever becomes of the edit, it can be taken back.
static bool record_without_memory(trial *run, const operation *op, size_t nth, failure_mode mode) {
    size_t refusals = run->on.test.allocator.refusals;
    allocator_fail(&run->on.test.allocator, nth, mode);
    if (qn_history_begin(run->world, &(qn_history_desc){.name = "edit"}) == QN_OK) {
        drive_in_bulk(&run->on, op);
        qn_history_end(run->world);
    }
    allocator_recover(&run->on.test.allocator);
    run->on.test.unclaimed_errors = 0;
    assert_false(qn_history_get_info(run->world).recording);
    if (qn_history_get_info(run->world).done > 0) {
        assert_ok(qn_history_undo(run->world));
    }
    return_to_state(run);
    stage_check(&run->on, run->now);
    return run->on.test.allocator.refusals > refusals;
}

static void an_edit_without_memory_can_be_taken_back(void **state) {
    (void)state;
    size_t failures = 0;
    for (int seed = 200000; seed < 200000 + seed_count() / 3; seed++) {
        trial run;
        trial_open(&run, seed);
        perform(&run, 60);
        for (int round = 0; round < ROUNDS / 3; round++) {
            (void)snprintf(run.on.where, sizeof run.on.where, "seed %d, round %d", seed, round);
            keep_state(&run);
            const operation op = invent(&run);
            failure_mode mode = round % 2 == 0 ? FAIL_ONCE : FAIL_FROM_THEN_ON;
            for (size_t nth = 1; record_without_memory(&run, &op, nth, mode); nth++) {
                failures++;
            }
            assert_ok(qn_history_clear(run.world));
            stage_play(&run.on, run.now, drive_in_bulk, false, &op);
        }
        trial_close(&run);
    }
    assert_in_range(failures, 100, SIZE_MAX);
}

// Here play does anything, so the model cannot say what an undo should give.
static void an_undo_after_any_play_is_whole_or_refused(void **state) {
    (void)state;
    int refused = 0;
    int made = 0;
    for (int seed = 300000; seed < 300000 + 3 * seed_count(); seed++) {
        trial run;
        trial_open(&run, seed);
        perform(&run, 60);
        for (int round = 0; round < 12; round++) {
            assert_ok(qn_history_begin(run.world, &(qn_history_desc){"edit", round % 3 > 0}));
            perform(&run, 3);
            assert_ok(qn_history_end(run.world));
            perform(&run, 3);
        }
        size_t count = qn_history_get_info(run.world).count;
        for (size_t i = 0; i < 2 * count; i++) {
            char *before = dump_world(run.world);
            qn_status status = i < count ? qn_history_undo(run.world) : qn_history_redo(run.world);
            made += status == QN_OK;
            if (status != QN_OK) {
                assert_reported(&run.on.test, status, "do \"edit\": ");
                assert_dump(run.world, before);
                size_t left_out = 0;
                assert_ok(i < count ? qn_history_undo_partly(run.world, &left_out)
                                    : qn_history_redo_partly(run.world, &left_out));
                assert_true(left_out > 0);
                refused++;
            }
            free(before);
        }
        trial_close(&run);
    }
    assert_true(refused > SEEDS && made > SEEDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(undoing_everything_gives_the_first_world_back),
        cmocka_unit_test(an_undo_without_memory_changes_nothing),
        cmocka_unit_test(an_edit_without_memory_can_be_taken_back),
        cmocka_unit_test(an_undo_after_any_play_is_whole_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
