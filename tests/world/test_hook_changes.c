// Hooks that change the world, in the calls that run them.
#include "support/fixture.h"

#include <quoin/checkpoint.h>

QN_COMPONENT(Tether, (int32_t, length));

enum {
    TETHERS = 40
};

// The next hook to run despawns the victim, whose row is the last of the table that is being worked
// on.
typedef struct trap {
    qn_world *world;
    qn_entity entities[TETHERS];
    qn_entity victim;
    bool armed;
    bool waited;
} trap;

static void spring(trap *set) {
    if (set->armed) {
        set->armed = false;
        set->waited =
            qn_despawn(set->world, set->victim) == QN_OK && qn_alive(set->world, set->victim);
    }
}

static bool on_copy(void *to, const void *from, void *set) {
    (void)to;
    (void)from;
    spring(set);
    return true;
}

static void on_move(void *to, void *from, void *set) {
    (void)on_copy(to, from, set);
}

static void on_free(void *value, void *set) {
    (void)value;
    spring(set);
}

static void lay(trap *set, const fixture *test) {
    *set = (trap){.world = test->world};
    qn_register(test->world, Tether, .is.sparse = test->sparse,
                .hooks = {.copy = on_copy, .move = on_move, .free = on_free, .context = set});
    for (int i = 0; i < TETHERS; i++) {
        set->entities[i] = qn_spawn(test->world, QN(Tether, {i}));
    }
    set->victim = set->entities[TETHERS - 1];
}

static void assert_applied_afterwards(const trap *set) {
    assert_true(set->waited);
    assert_false(qn_alive(set->world, set->victim));
    assert_int_equal(qn_get(set->world, set->entities[0], Tether)->length, 0);
}

static void a_change_waits_for_the_end_of_a_despawn(void **state) {
    static trap set;
    lay(&set, *state);
    set.armed = true;
    assert_ok(qn_despawn(set.world, set.entities[1]));
    assert_applied_afterwards(&set);
}

static void a_change_waits_for_the_end_of_a_set(void **state) {
    static trap set;
    lay(&set, *state);
    set.armed = true;
    assert_ok(qn_set(set.world, set.entities[1], Tether, {77}));
    assert_applied_afterwards(&set);
    assert_int_equal(qn_get(set.world, set.entities[1], Tether)->length, 77);
}

static void a_change_waits_for_the_end_of_a_shrink(void **state) {
    static trap set;
    lay(&set, *state);
    for (int i = 1; i < TETHERS - 1; i++) {
        assert_ok(qn_despawn(set.world, set.entities[i]));
    }
    set.armed = true;
    assert_ok(qn_world_shrink(set.world));
    assert_applied_afterwards(&set);
}

static void a_change_waits_until_a_checkpoint_is_taken(void **state) {
    static trap set;
    lay(&set, *state);
    set.armed = true;
    qn_checkpoint *checkpoint = qn_checkpoint_take(set.world);
    assert_applied_afterwards(&set);
    assert_ok(qn_checkpoint_restore(set.world, checkpoint));
    assert_int_equal(qn_get(set.world, set.victim, Tether)->length, TETHERS - 1);
}

static void a_change_waits_until_a_checkpoint_is_restored(void **state) {
    static trap set;
    lay(&set, *state);
    qn_checkpoint *checkpoint = qn_checkpoint_take(set.world);
    assert_ok(qn_set(set.world, set.entities[0], Tether, {7}));
    set.armed = true;
    assert_ok(qn_checkpoint_restore(set.world, checkpoint));
    assert_applied_afterwards(&set);
}

static void a_change_waits_until_a_checkpoint_is_destroyed(void **state) {
    static trap set;
    lay(&set, *state);
    qn_checkpoint *checkpoint = qn_checkpoint_take(set.world);
    set.armed = true;
    qn_checkpoint_destroy(checkpoint);
    assert_applied_afterwards(&set);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_change_waits_for_the_end_of_a_despawn),
        STORAGE_TESTS(a_change_waits_for_the_end_of_a_set),
        STORAGE_TESTS(a_change_waits_for_the_end_of_a_shrink),
        STORAGE_TESTS(a_change_waits_until_a_checkpoint_is_taken),
        STORAGE_TESTS(a_change_waits_until_a_checkpoint_is_restored),
        STORAGE_TESTS(a_change_waits_until_a_checkpoint_is_destroyed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
