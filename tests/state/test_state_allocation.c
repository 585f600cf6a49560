// Fails each allocation of each call in turn. The call must then have changed nothing, and succeed
// when it is made again.
#include "village.h"

#include <stdlib.h>

typedef struct trial {
    fixture test;
    qn_world *world;
    qn_bytes saved;
    qn_checkpoint *checkpoints[2];
    uint64_t hashes[2]; // of those
} trial;

typedef void arrangement(trial *t);
typedef qn_status attempt(trial *t);

static void ignore_batch(qn_iter *it, void *context) {
    (void)it;
    (void)context;
}

static void ignore_event(const qn_event *event, void *context) {
    (void)event;
    (void)context;
}

static void leave_bare(trial *t) {
    (void)t;
}

static void watch(trial *t) {
    village_register(t->world);
    const qn_component logged[] = {QN_ID(Villager), QN_ID(Fever), QN_ID(Trusts), QN_ID(ChildOf)};
    assert_non_null(qn_log_create(t->world, &(qn_log_desc){.spawns = true,
                                                           .despawns = true,
                                                           .components = logged,
                                                           .count = COUNT_OF(logged)}));
    assert_ok(qn_observer_add(t->world, &(qn_observer_desc){.on = QN_ON_ADD,
                                                            .component = QN_ID(Villager),
                                                            .callback = ignore_event}));
    assert_ok(qn_system_add(t->world, &(qn_system_desc){.name = "watch",
                                                        .query = "Entity, >Villager | +Trusts",
                                                        .batch = ignore_batch}));
    assert_ok(qn_step(t->world, 1));
}

// Values must be converted, and two components are stored in the other way.
QN_COMPONENT(Person, (double, age), (qn_string, motto));

static void evolve(trial *t) {
    qn_register(t->world, Person, .was = "Villager", .is.sparse = true);
    assert_ok(QN_REGISTER(t->world, Fever));
}

static void populate(trial *t) {
    watch(t);
    village_build(t->world);
}

// Two checkpoints, with changes after each.
static void make_history(trial *t) {
    populate(t);
    for (int i = 0; i < 2; i++) {
        t->checkpoints[i] = qn_checkpoint_take(t->world);
        t->hashes[i] = hash_of(t->world);
        assert_ok(qn_despawn(t->world, qn_lookup(t->world, 0, i == 0 ? "ann/bob" : "ann")));
        assert_ok(qn_spawn_many(t->world, 70, NULL, QN(Fever)));
        qn_spawn(t->world, QN(Name, {"new"}), i == 0 ? QN(Route) : QN(Elder));
    }
}

static void ignore_warning(const char *message, void *context) {
    (void)message;
    (void)context;
}

static qn_status load(trial *t) {
    return load_bytes(t->world, t->saved, (qn_snapshot_load_desc){.on_warning = ignore_warning});
}

static qn_status replace(trial *t) {
    return load_bytes(t->world, t->saved,
                      (qn_snapshot_load_desc){.replace = true, .on_warning = ignore_warning});
}

static qn_status merge(trial *t) {
    return load_bytes(t->world, t->saved,
                      (qn_snapshot_load_desc){.merge = true, .on_warning = ignore_warning});
}

static qn_status save(trial *t) {
    size_t length = 0;
    void *bytes =
        qn_snapshot_save_bytes(t->world, &(qn_snapshot_save_desc){.compress = true}, &length);
    if (bytes == NULL) {
        return qn_last_error(t->world)->status;
    }
    assert_int_equal(length, t->saved.length);
    assert_memory_equal(bytes, t->saved.data, length);
    qn_memory_resize(t->world, bytes, 0);
    return QN_OK;
}

static qn_status hash(trial *t) {
    return qn_world_hash(t->world, &(uint64_t){0});
}

static qn_status compare(trial *t) {
    return qn_world_compare(t->world, t->world, &(qn_difference){0});
}

static qn_status take(trial *t) {
    qn_checkpoint *checkpoint = qn_checkpoint_take(t->world);
    t->checkpoints[1] = checkpoint != NULL ? checkpoint : t->checkpoints[1];
    return checkpoint != NULL ? QN_OK : qn_last_error(t->world)->status;
}

static qn_status restore(trial *t) {
    return qn_checkpoint_restore(t->world, t->checkpoints[0]);
}

// Returns the hash that the call led to.
static uint64_t try_failure(trial *t, arrangement *arrange, attempt *call, size_t nth,
                            failure_mode mode) {
    *t = (trial){.saved = t->saved};
    fixture_open(&t->test, NULL);
    t->world = t->test.world;
    arrange(t);
    const uint64_t before = hash_of(t->world);
    const size_t components = qn_world_get_stats(t->world).components;
    if (nth > 0) {
        allocator_fail(&t->test.allocator, nth, mode);
    }
    const qn_status status = call(t);
    allocator_recover(&t->test.allocator);
    if (status != QN_OK) {
        assert_refused(&t->test, status, QN_ERROR_MEMORY, "memory");
        assert_int_equal(hash_of(t->world), before);
        assert_int_equal(qn_world_get_stats(t->world).components, components);
        if (call == restore && mode == FAIL_ONCE) {
            assert_ok(qn_checkpoint_restore(t->world, t->checkpoints[1]));
            assert_int_equal(hash_of(t->world), t->hashes[1]);
        }
        assert_ok(call(t));
    }
    const uint64_t after = hash_of(t->world);
    t->hashes[1] = before;
    for (int i = 1; call == take && i >= 0 && t->checkpoints[i] != NULL; i--) {
        assert_ok(qn_world_clear(t->world));
        assert_ok(qn_checkpoint_restore(t->world, t->checkpoints[i]));
        assert_int_equal(hash_of(t->world), t->hashes[i]);
    }
    assert_true(call != restore || after == t->hashes[0]);
    fixture_close(&t->test);
    return after;
}

static void sweep(arrangement *arrange, attempt *call) {
    trial t = {0};
    fixture_open(&t.test, NULL);
    village_build(t.test.world);
    t.saved = snapshot_of(t.test.world, true);
    fixture_close(&t.test);
    const uint64_t expected = try_failure(&t, arrange, call, 0, FAIL_ONCE);
    size_t nth = 0;
    do {
        nth++;
        assert_int_equal(try_failure(&t, arrange, call, nth, FAIL_ONCE), expected);
        assert_int_equal(try_failure(&t, arrange, call, nth, FAIL_FROM_THEN_ON), expected);
    } while (t.test.allocator.refusals > 0);
    assert_true(nth > 3);
    free((void *)t.saved.data);
}

static void reading_a_world_fails_cleanly(void **state) {
    (void)state;
    sweep(populate, save);
    sweep(populate, hash);
    sweep(populate, compare);
}

static void a_load_is_all_or_nothing(void **state) {
    (void)state;
    sweep(leave_bare, load);
    sweep(watch, load);
    sweep(evolve, load);
    sweep(make_history, replace);
}

static void a_merge_is_all_or_nothing(void **state) {
    (void)state;
    sweep(evolve, merge);
    sweep(populate, merge);
}

static void a_checkpoint_and_a_restore_are_all_or_nothing(void **state) {
    (void)state;
    sweep(populate, take);
    sweep(make_history, take);
    sweep(make_history, restore);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_a_world_fails_cleanly),
        cmocka_unit_test(a_load_is_all_or_nothing),
        cmocka_unit_test(a_merge_is_all_or_nothing),
        cmocka_unit_test(a_checkpoint_and_a_restore_are_all_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
