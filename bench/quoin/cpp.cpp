// The same work as iter_10k, spawn and get_10k, through the C++ API.
#include "../harness/compile.h"
#include "../harness/data.h"

#include <quoin/quoin.hpp>

extern "C" {
#include "adapter.h"
}

template <typename Pass> static void time_iterating(bench_sample *sample, Pass pass_over) {
    const bench_size size = sample->size;
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            pass_over([](Position &position, const Velocity &velocity) {
                position.x += velocity.x * STEP;
                position.y += velocity.y * STEP;
                position.z += velocity.z * STEP;
            });
        }
        sample_stop(sample, size.passes * size.count);
    }
}

template <bool KeepsQuery> static void iterate(bench_sample *sample) {
    quoin::world_ref world = make_world(1);
    free(spawn_movers(world, sample->size.count));
    if constexpr (KeepsQuery) {
        quoin::query<Position &, const Velocity &> movers(world);
        time_iterating(sample, [&](auto move) { movers.each(move); });
    } else {
        time_iterating(sample, [&](auto move) { world.each(move); });
    }
    sample->checksum += hash_all(world, Position);
    qn_world_destroy(world);
}

static void spawn_each(quoin::world_ref world, size_t count) {
    for (size_t i = 0; i < count; i++) {
        world.spawn(position_of(i), velocity_of(i));
    }
}

static void spawn(bench_sample *sample) {
    while (sample_repeat(sample)) {
        quoin::world_ref world = make_world(1);
        sample_start(sample);
        spawn_each(world, sample->size.count);
        sample_stop(sample, sample->size.count);
        sample->checksum += hash_all(world, Position) + hash_all(world, Velocity);
        qn_world_destroy(world);
    }
}

static uint64_t read_each(quoin::world_ref world, const qn_entity *entities, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += bits_of(&world.get<Position>(quoin::entity(entities[i])));
    }
    return sum;
}

static void get(bench_sample *sample) {
    const bench_size size = sample->size;
    quoin::world_ref world = make_world(1);
    qn_entity *entities = spawn_movers(world, size.count);
    shuffle_handles(entities, sizeof *entities, size.count);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample->checksum += read_each(world, entities, size.count);
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    free(entities);
    qn_world_destroy(world);
}

static void compile(bench_sample *sample) {
    time_compiling(sample, "quoin.cpp", BENCH_QUOIN_INCLUDES, BENCH_QUOIN_ARCHIVE);
}

const bench_case quoin_cpp_cases[] = {
    {"cpp_iter", iterate<true>, "kept query"},
    {"cpp_iter", iterate<false>, "world.each"},
    {"cpp_spawn", spawn, nullptr},
    {"cpp_get", get, nullptr},
    {"cpp_compile", compile, nullptr},
    {nullptr, nullptr, nullptr},
};
