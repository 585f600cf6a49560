// Spawning and despawning, and the memory that it takes. Each repeat has a new world.
#include "adapter.h"

static void spawn_each(ecs_world_t *world, size_t count) {
    ecs_table_t *table = table_of(world, ecs_id(Position), ecs_id(Velocity));
    for (size_t i = 0; i < count; i++) {
        new_mover(world, table, i);
    }
}

static void hash_and_destroy(bench_sample *sample, ecs_world_t *world) {
    sample->checksum += hash_all(world, Position) + hash_all(world, Velocity);
    ecs_fini(world);
}

static void spawn(bench_sample *sample) {
    while (sample_repeat(sample)) {
        ecs_world_t *world = make_flecs_world();
        sample_start(sample);
        spawn_each(world, sample->size.count);
        sample_stop(sample, sample->size.count);
        hash_and_destroy(sample, world);
    }
}

static void spawn_bulk(bench_sample *sample) {
    size_t count = sample->size.count;
    void *arrays[] = {make_positions(count), make_velocities(count)};
    while (sample_repeat(sample)) {
        ecs_world_t *world = make_flecs_world();
        sample_start(sample);
        ecs_bulk_init(world, &(ecs_bulk_desc_t){.count = (int32_t)count,
                                                .ids = {ecs_id(Position), ecs_id(Velocity)},
                                                .data = arrays});
        sample_stop(sample, count);
        hash_and_destroy(sample, world);
    }
    free(arrays[0]);
    free(arrays[1]);
}

static void spawn_worst(bench_sample *sample) {
    while (sample_repeat(sample)) {
        ecs_world_t *world = make_flecs_world();
        ecs_table_t *table = table_of(world, ecs_id(Position), ecs_id(Velocity));
        sample_start_laps(sample);
        for (size_t i = 0; i < sample->size.count; i++) {
            new_mover(world, table, i);
            sample_lap(sample);
        }
        hash_and_destroy(sample, world);
    }
}

static void time_deleting(bench_sample *sample, bool shuffled) {
    size_t count = sample->size.count;
    while (sample_repeat(sample)) {
        ecs_world_t *world = make_flecs_world();
        ecs_entity_t *entities = new_movers(world, count + SURVIVORS);
        if (shuffled) {
            shuffle_handles(entities, sizeof *entities, count + SURVIVORS);
        }
        sample_start(sample);
        for (size_t i = 0; i < count; i++) {
            ecs_delete(world, entities[i]);
        }
        sample_stop(sample, count);
        free(entities);
        hash_and_destroy(sample, world);
    }
}

static void despawn(bench_sample *sample) {
    time_deleting(sample, false);
}

static void despawn_random(bench_sample *sample) {
    time_deleting(sample, true);
}

static void memory(bench_sample *sample) {
    ecs_world_t *world = make_flecs_world();
    double before = resident_bytes();
    spawn_each(world, sample->size.count);
    sample->value = (resident_bytes() - before) / (double)sample->size.count;
    hash_and_destroy(sample, world);
}

static void world_empty(bench_sample *sample) {
    double before = allocated_bytes();
    ecs_world_t *world = ecs_mini();
    sample->value = allocated_bytes() - before;
    ecs_fini(world);
}

const bench_case flecs_lifetime_cases[] = {
    {"spawn", spawn, NULL},
    {"spawn_crowded", spawn, NULL},
    {"spawn_bulk", spawn_bulk, NULL},
    {"spawn_worst", spawn_worst, NULL},
    {"despawn", despawn, NULL},
    {"despawn_random", despawn_random, NULL},
    {"memory", memory, NULL},
    {"world_empty", world_empty, NULL},
    {0},
};
