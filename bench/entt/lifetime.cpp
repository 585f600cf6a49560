// Spawning and despawning, and the memory that it takes. Each repeat has a new registry.
#include "adapter.hpp"

namespace {

void spawn_each(entt::registry &registry, size_t count) {
    auto &positions = registry.storage<Position>();
    auto &velocities = registry.storage<Velocity>();
    for (size_t i = 0; i < count; i++) {
        entt::entity entity = registry.create();
        positions.emplace(entity, position_of(i));
        velocities.emplace(entity, velocity_of(i));
    }
}

uint64_t hash_movers(entt::registry &registry) {
    return hash_all<Position>(registry) + hash_all<Velocity>(registry);
}

void spawn(bench_sample *sample) {
    while (sample_repeat(sample)) {
        bench_registry registry;
        sample_start(sample);
        spawn_each(registry, sample->size.count);
        sample_stop(sample, sample->size.count);
        sample->checksum += hash_movers(registry);
    }
}

void spawn_bulk(bench_sample *sample) {
    size_t count = sample->size.count;
    Position *positions = make_positions(count);
    Velocity *velocities = make_velocities(count);
    std::vector<entt::entity> entities(count);
    while (sample_repeat(sample)) {
        bench_registry registry;
        sample_start(sample);
        registry.create(entities.begin(), entities.end());
        registry.insert<Position>(entities.begin(), entities.end(), positions);
        registry.insert<Velocity>(entities.begin(), entities.end(), velocities);
        sample_stop(sample, count);
        sample->checksum += hash_movers(registry);
    }
    free(positions);
    free(velocities);
}

template <bool reserved> void spawn_worst(bench_sample *sample) {
    while (sample_repeat(sample)) {
        bench_registry registry;
        auto &positions = registry.storage<Position>();
        auto &velocities = registry.storage<Velocity>();
        if (reserved) {
            registry.storage<entt::entity>().reserve(sample->size.count);
            positions.reserve(sample->size.count);
            velocities.reserve(sample->size.count);
        }
        sample_start_laps(sample);
        for (size_t i = 0; i < sample->size.count; i++) {
            entt::entity entity = registry.create();
            positions.emplace(entity, position_of(i));
            velocities.emplace(entity, velocity_of(i));
            sample_lap(sample);
        }
        sample->checksum += hash_movers(registry);
    }
}

template <auto populate> void despawn(bench_sample *sample) {
    size_t count = sample->size.count;
    while (sample_repeat(sample)) {
        bench_registry registry;
        std::vector<entt::entity> entities = populate(registry, count + SURVIVORS);
        sample_start(sample);
        for (size_t i = 0; i < count; i++) {
            registry.destroy(entities[i]);
        }
        sample_stop(sample, count);
        sample->checksum += hash_movers(registry);
    }
}

void memory(bench_sample *sample) {
    bench_registry registry;
    double before = resident_bytes();
    spawn_each(registry, sample->size.count);
    sample->value = (resident_bytes() - before) / static_cast<double>(sample->size.count);
    sample->checksum = hash_movers(registry);
}

} // namespace

const bench_case entt_lifetime_cases[] = {
    {"spawn", spawn, nullptr},
    {"spawn_crowded", spawn, nullptr},
    {"spawn_bulk", spawn_bulk, nullptr},
    {"spawn_worst", spawn_worst<false>, nullptr},
    {"spawn_worst_reserved", spawn_worst<true>, nullptr},
    {"despawn", despawn<spawn_movers>, nullptr},
    {"despawn_random", despawn<spawn_shuffled>, nullptr},
    {"memory", memory, nullptr},
    {},
};
