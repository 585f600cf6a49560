// Pointers are kept for as long as the rules allow and written at random, among checkpoints,
// restores, diffs, steps and changes of structure.
#include "mirror.h"
#include "support/random.h"

#include <stdlib.h>

QN_COMPONENT(Gold, (int32_t, coins));
QN_TAG(Rich);

enum {
    CROWD = 150,
    TURNS = 400,
    SEEDS = 8
};

typedef struct trial {
    qn_world *world;
    random_source random;
    qn_entity crowd[CROWD];
    Gold *pointers[CROWD]; // null once they have ended
    int32_t coins[CROWD];
    qn_checkpoint *checkpoint;
    int32_t coins_then[CROWD];
    mirror stream;
    int late_writes;
} trial;

static void end_pointers(trial *run) {
    memset((void *)run->pointers, 0, sizeof run->pointers);
}

static void take_pointers(trial *run) {
    int count = random_one_in(&run->random, 4) ? 60 : 3;
    for (int i = 0; i < count; i++) {
        int who = random_below(&run->random, CROWD);
        run->pointers[who] = qn_get_mut(run->world, run->crowd[who], Gold);
    }
}

static void write_some(trial *run) {
    for (int who = 0; who < CROWD; who++) {
        if (run->pointers[who] != NULL && random_one_in(&run->random, 8)) {
            run->coins[who] = random_below(&run->random, 1000);
            run->pointers[who]->coins = run->coins[who];
            run->late_writes++;
        }
    }
}

static void take_checkpoint(trial *run) {
    qn_checkpoint *old = run->checkpoint;
    run->checkpoint = qn_checkpoint_take(run->world);
    assert_non_null(run->checkpoint);
    qn_checkpoint_destroy(old);
    memcpy(run->coins_then, run->coins, sizeof run->coins);
}

static void end_pointers_somehow(trial *run) {
    qn_entity someone = run->crowd[random_below(&run->random, CROWD)];
    int way = random_below(&run->random, 5);
    if (way == 0) {
        assert_ok(qn_step(run->world, 1));
    } else if (way == 1) {
        assert_ok(qn_world_shrink(run->world));
    } else if (way == 2 || run->checkpoint == NULL) {
        assert_ok(qn_has(run->world, someone, Rich) ? qn_remove(run->world, someone, Rich)
                                                    : qn_add(run->world, someone, Rich));
    } else {
        assert_ok(qn_checkpoint_restore(run->world, run->checkpoint));
        memcpy(run->coins, run->coins_then, sizeof run->coins);
    }
    end_pointers(run);
}

static void take_a_turn(trial *run) {
    int choice = random_below(&run->random, 10);
    if (choice < 2) {
        take_pointers(run);
    } else if (choice < 5) {
        write_some(run);
    } else if (choice < 7) {
        mirror_sync(&run->stream);
        assert_int_equal(mirror_write(&run->stream).length, 0);
    } else if (choice < 9) {
        take_checkpoint(run);
    } else {
        end_pointers_somehow(run);
    }
    for (int who = 0; who < CROWD; who++) {
        assert_int_equal(qn_get(run->world, run->crowd[who], Gold)->coins, run->coins[who]);
    }
}

static void idle(qn_iter *it, void *context) {
    (void)it;
    (void)context;
}

static void checkpoints_and_diffs_miss_no_write(void **state) {
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) {
        fixture ends[2];
        for (int i = 0; i < 2; i++) {
            fixture_open(&ends[i], NULL);
            qn_register(ends[i].world, Gold, .is.sparse = seed % 2 == 1);
            assert_ok(QN_REGISTER(ends[i].world, Rich));
        }
        trial run = {.world = ends[0].world, .random = {(uint64_t)seed}};
        assert_ok(qn_system_add(run.world,
                                &(qn_system_desc){.name = "idle", .query = "Rich", .batch = idle}));
        assert_ok(qn_spawn_many(run.world, CROWD, run.crowd, QN(Gold)));
        take_pointers(&run);
        run.stream = MIRROR(run.world, ends[1].world, "Gold.coins < 800", "Gold");
        for (int turn = 0; turn < TURNS; turn++) {
            take_a_turn(&run);
        }
        assert_true(run.late_writes > TURNS / 4);
        mirror_close(&run.stream);
        fixture_close(&ends[0]);
        fixture_close(&ends[1]);
    }
}

static void a_restore_undoes_a_write_through_an_older_pointer(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(QN_REGISTER(world, Gold));
    qn_entity knight = qn_spawn(world, QN(Gold, {80}));
    Gold *gold = qn_get_mut(world, knight, Gold);
    qn_checkpoint *checkpoint = qn_checkpoint_take(world);
    gold->coins = 1;
    assert_ok(qn_checkpoint_restore(world, checkpoint));
    assert_int_equal(qn_get(world, knight, Gold)->coins, 80);
}

// Writing its coins changes none of its own bytes.
typedef struct Purse {
    int32_t *coins;
} Purse;
QN_OPAQUE(Purse);

static bool copy_purse(void *to, const void *from, void *context) {
    (void)context;
    int32_t *coins = malloc(sizeof *coins);
    if (coins != NULL) {
        *coins = *((const Purse *)from)->coins;
        ((Purse *)to)->coins = coins;
    }
    return coins != NULL;
}

static void free_purse(void *value, void *context) {
    (void)context;
    free(((Purse *)value)->coins);
}

static void a_restore_undoes_a_write_to_what_only_hooks_know_of(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Purse, .is.sparse = test->sparse,
                .hooks = {.copy = copy_purse, .free = free_purse});
    qn_entity knight = qn_spawn(world, QN(Purse, {&(int32_t){80}}));
    Purse *purse = qn_get_mut(world, knight, Purse);
    qn_checkpoint *checkpoint = qn_checkpoint_take(world);
    *purse->coins = 1;
    assert_ok(qn_checkpoint_restore(world, checkpoint));
    assert_int_equal(*qn_get(world, knight, Purse)->coins, 80);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checkpoints_and_diffs_miss_no_write),
        WORLD_TEST(a_restore_undoes_a_write_through_an_older_pointer),
        STORAGE_TESTS(a_restore_undoes_a_write_to_what_only_hooks_know_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
