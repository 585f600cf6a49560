// Spawning and despawning, and the memory that it takes. Each repeat has a new world.
#include "adapter.h"

static void spawn_each(qn_world *world, size_t count) {
    for (size_t i = 0; i < count; i++) {
        qn_spawn(world, QN(Position, position_of(i)), QN(Velocity, velocity_of(i)));
    }
}

static void hash_and_destroy(bench_sample *sample, qn_world *world) {
    sample->checksum += hash_all(world, Position) + hash_all(world, Velocity);
    qn_world_destroy(world);
}

static void spawn(bench_sample *sample) {
    while (sample_repeat(sample)) {
        qn_world *world = make_world(1);
        sample_start(sample);
        spawn_each(world, sample->size.count);
        sample_stop(sample, sample->size.count);
        hash_and_destroy(sample, world);
    }
}

static void spawn_bulk(bench_sample *sample) {
    size_t count = sample->size.count;
    Position *positions = make_positions(count);
    Velocity *velocities = make_velocities(count);
    while (sample_repeat(sample)) {
        qn_world *world = make_world(1);
        sample_start(sample);
        qn_spawn_many(world, count, NULL, QN_ARRAY(Position, positions),
                      QN_ARRAY(Velocity, velocities));
        sample_stop(sample, count);
        hash_and_destroy(sample, world);
    }
    free(positions);
    free(velocities);
}

static void time_worst_spawn(bench_sample *sample, size_t reserved) {
    while (sample_repeat(sample)) {
        qn_world *world = make_world(1);
        qn_world_reserve(world, reserved, QN_ID(Position), QN_ID(Velocity));
        sample_start_laps(sample);
        for (size_t i = 0; i < sample->size.count; i++) {
            qn_spawn(world, QN(Position, position_of(i)), QN(Velocity, velocity_of(i)));
            sample_lap(sample);
        }
        hash_and_destroy(sample, world);
    }
}

static void spawn_worst(bench_sample *sample) {
    time_worst_spawn(sample, 0);
}

static void spawn_worst_reserved(bench_sample *sample) {
    time_worst_spawn(sample, sample->size.count);
}

static void time_despawning(bench_sample *sample, bool shuffled) {
    size_t count = sample->size.count;
    while (sample_repeat(sample)) {
        qn_world *world = make_world(1);
        qn_entity *entities = spawn_movers(world, count + SURVIVORS);
        if (shuffled) {
            shuffle_handles(entities, sizeof *entities, count + SURVIVORS);
        }
        sample_start(sample);
        for (size_t i = 0; i < count; i++) {
            qn_despawn(world, entities[i]);
        }
        sample_stop(sample, count);
        free(entities);
        hash_and_destroy(sample, world);
    }
}

static void despawn(bench_sample *sample) {
    time_despawning(sample, false);
}

static void despawn_random(bench_sample *sample) {
    time_despawning(sample, true);
}

static void memory(bench_sample *sample) {
    qn_world *world = make_world(1);
    double before = resident_bytes();
    spawn_each(world, sample->size.count);
    sample->value = (resident_bytes() - before) / (double)sample->size.count;
    hash_and_destroy(sample, world);
}

static void world_empty(bench_sample *sample) {
    double before = allocated_bytes();
    qn_world *world = qn_world_create(NULL);
    sample->value = allocated_bytes() - before;
    qn_world_destroy(world);
}

const bench_case quoin_lifetime_cases[] = {
    {"spawn", spawn, NULL},
    {"spawn_crowded", spawn, NULL},
    {"spawn_bulk", spawn_bulk, NULL},
    {"spawn_worst", spawn_worst, NULL},
    {"spawn_worst_reserved", spawn_worst_reserved, NULL},
    {"despawn", despawn, NULL},
    {"despawn_random", despawn_random, NULL},
    {"memory", memory, NULL},
    {"world_empty", world_empty, NULL},
    {0},
};
