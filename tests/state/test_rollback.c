// Random systems and observers, rolled back and replayed, against a run that never went back.
#include "support/random.h"
#include "support/simulation.h"
#include "worlds.h"

#include <stdlib.h>

enum {
    FRAMES = 7,
    ROLLBACKS = 5,
};

typedef struct frame {
    uint64_t hash;
    char trace[4 * QN_MAX_ERROR_TEXT]; // digests of the handles that each system met, in order
} frame;

static simulation_result result;

// What is reported only once, such as an unknown name, is over after the first step.
static simulation *begin(int seed, uint32_t threads) {
    simulation *run = simulation_open(seed, (qn_world_desc){.threads = threads}, &result);
    simulation_step(run);
    return run;
}

static void play(simulation *run, uint64_t input) {
    simulation_forget(run, input);
    simulation_step(run);
}

static char *play_straight(int seed, frame *frames) {
    simulation *run = begin(seed, 1);
    for (uint64_t now = 0; now < FRAMES; now++) {
        play(run, now);
        frames[now].hash = hash_of(simulation_world(run));
        assert_true(strlen(result.trace) < sizeof frames->trace);
        memcpy(frames[now].trace, result.trace, strlen(result.trace) + 1);
    }
    simulation_close(run);
    assert_true(result.systems > 4 && result.batches > 20);
    assert_int_not_equal(frames[0].hash, frames[FRAMES - 1].hash);
    return result.dump;
}

// Each rollback follows a step on a wrong input. The world destroys the last checkpoints.
static char *play_with_rollbacks(int seed, uint32_t threads, const frame *frames) {
    simulation *run = begin(seed, threads);
    qn_world *world = simulation_world(run);
    random_source random = {(uint64_t)seed + threads};
    qn_checkpoint *before[FRAMES] = {NULL};
    for (int now = 0, rollbacks = 0; now < FRAMES; now++) {
        qn_checkpoint *stale = before[now];
        before[now] = qn_checkpoint_take(world);
        qn_checkpoint_destroy(stale);
        if (rollbacks < ROLLBACKS && (now == FRAMES - 1 || random_one_in(&random, 3))) {
            play(run, random_bits(&random));
            now -= random_below(&random, now < 3 ? now + 1 : 4);
            assert_ok(qn_checkpoint_restore(world, before[now]));
            rollbacks++;
        }
        play(run, (uint64_t)now);
        if (strcmp(result.trace, frames[now].trace) != 0) {
            print_error("seed %d, %u threads, frame %d\n", seed, (unsigned)threads, now);
        }
        assert_same_text(result.trace, frames[now].trace);
        assert_int_equal(hash_of(world), frames[now].hash);
    }
    simulation_close(run);
    return result.dump;
}

static void a_replay_gives_the_same_hash_handles_and_order_on_1_and_8_threads(void **state) {
    (void)state;
    for (int seed = 0; seed < seed_count(); seed++) {
        frame frames[FRAMES];
        char *expected = play_straight(seed, frames);
        for (uint32_t threads = 1; threads <= 8; threads += 7) {
            char *actual = play_with_rollbacks(seed, threads, frames);
            assert_same_text(actual, expected);
            free(actual);
        }
        free(expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_gives_the_same_hash_handles_and_order_on_1_and_8_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
