// A game with timers, a fixed set, states and random streams is stopped half way, and must go on
// exactly as one that never stopped.
#include "support/fixture.h"

#include <quoin/snapshot.h>
#include <quoin/state.h>

#include <string.h>

QN_COMPONENT(Body, (float, x), (float, speed));
QN_COMPONENT(Tally, (int32_t, entered), (int32_t, left), (int32_t, waves));

enum {
    HALF_WAY = 50,
    STEPS = 100
};

static qn_random take(qn_world *world, const char *stream) {
    qn_random random;
    assert_ok(qn_random_take(world, stream, &random));
    return random;
}

static void begin_round(qn_iter *it, void *context) {
    (void)context;
    qn_write_resource(it, Tally)->entered++;
}

static void end_round(qn_iter *it, void *context) {
    (void)context;
    qn_write_resource(it, Tally)->left++;
}

static void send_wave(qn_iter *it, void *world) {
    (void)it;
    qn_random random = take(world, "waves");
    qn_get_resource_mut(world, Tally)->waves++;
    for (int64_t count = qn_random_int(&random, 20, 60); count > 0; count--) {
        qn_entity body = qn_spawn(world, QN(Body, {0, (float)qn_random_float(&random)}));
        if (qn_random_chance(&random, 0.5)) {
            assert_ok(qn_state_tie(world, body, "Mode", "play"));
        }
    }
}

static void move(qn_iter *it, void *context) {
    (void)context;
    Body *bodies = qn_write(it, Body);
    qn_random wind;
    qn_random_of_step(it->world, "wind", &wind);
    for (size_t i = 0; i < it->count; i++) {
        qn_random gust = qn_random_for(it->world, &wind, it->entities[i]);
        bodies[i].x += (bodies[i].speed + (float)qn_random_float(&gust)) * it->dt;
    }
}

static void switch_mode(qn_iter *it, void *world) {
    (void)it;
    qn_random random = take(world, "referee");
    assert_ok(qn_state_set(world, "Mode", qn_random_chance(&random, 0.7) ? "play" : "rest"));
}

static qn_status define_game(qn_world *world, void *context) {
    (void)context;
    assert_ok(QN_REGISTER(world, Body, Tally));
    assert_ok(qn_state_add(world, "Mode", "play rest"));
    assert_ok(qn_system_set_add(
        world, &(qn_system_set_desc){.name = "physics", .fixed = 1.0 / 70, .during = "Mode.play"}));
    const char *tally = "mut res Tally";
    const qn_system_desc systems[] = {
        {.name = "begin", .query = tally, .batch = begin_round, .on_enter = "Mode.play"},
        {.name = "end", .query = tally, .batch = end_round, .on_exit = "Mode.play"},
        {.name = "move",
         .query = "mut Body",
         .batch = move,
         .set = "physics",
         .parallel = true,
         .grain = 64},
        {.name = "wave", .run = send_wave, .context = world, .exclusive = true, .every = 0.37},
        {.name = "referee", .run = switch_mode, .context = world, .exclusive = true, .every = 0.11},
    };
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        assert_ok(qn_system_add(world, &systems[i]));
    }
    return QN_OK;
}

static void define(qn_world *world) {
    assert_ok(qn_module_define(world, &(qn_module_desc){.name = "game", .define = define_game}));
}

static void play(qn_world *world, int first, int end) {
    for (int step = first; step < end; step++) {
        assert_ok(qn_step(world, 1.0 / (24 + step % 7)));
    }
}

static uint64_t hash_of(const qn_world *world) {
    uint64_t hash = 0;
    assert_ok(qn_world_hash(world, &hash));
    return hash;
}

// The new world has another seed and another number of threads.
static uint64_t resume(const void *bytes, size_t length, bool defines_first) {
    fixture test;
    fixture_open(&test, &(qn_world_desc){.threads = 3});
    if (defines_first) {
        define(test.world);
    }
    const qn_snapshot_load_desc load = {.bytes = bytes, .length = length, .replace = defines_first};
    assert_ok(qn_snapshot_load(test.world, &load));
    if (!defines_first) {
        define(test.world);
    }
    play(test.world, HALF_WAY, STEPS);
    uint64_t hash = hash_of(test.world);
    fixture_close(&test);
    return hash;
}

static void a_resumed_run_ends_as_one_that_never_stopped(void **state) {
    (void)state;
    int rounds = 0;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        fixture test;
        fixture_open(&test, &(qn_world_desc){.seed = seed});
        qn_world *world = test.world;
        define(world);
        assert_ok(qn_set_resource(world, Tally));
        play(world, 0, HALF_WAY);
        size_t length = 0;
        void *bytes = qn_snapshot_save_bytes(world, NULL, &length);
        qn_checkpoint *checkpoint = qn_checkpoint_take(world);
        play(world, HALF_WAY, STEPS);
        uint64_t hash = hash_of(world);
        assert_int_equal(qn_clock_read(world).steps, STEPS);
        assert_int_equal(qn_get_resource(world, Tally)->waves, 10);
        rounds += qn_get_resource(world, Tally)->left;

        assert_int_equal(resume(bytes, length, true), hash);
        assert_int_equal(resume(bytes, length, false), hash);
        assert_ok(qn_checkpoint_restore(world, checkpoint));
        assert_int_not_equal(hash_of(world), hash);
        play(world, HALF_WAY, STEPS);
        assert_int_equal(hash_of(world), hash);
        qn_memory_resize(world, bytes, 0);
        fixture_close(&test);
    }
    assert_true(rounds > 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_resumed_run_ends_as_one_that_never_stopped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
