// Adding Health to every entity and removing it again, or setting it, through its pool.
#include "adapter.hpp"

namespace {

enum class health_variant {
    ordinary,
    shuffled, // anew before each adding and each removing
    observed, // only the adding is timed
};

void time_health(bench_sample *sample, entt::registry &registry, health_variant variant) {
    size_t count = sample->size.count;
    std::vector<entt::entity> entities = spawn_movers(registry, count);
    auto &health = registry.storage<Health>();
    auto remove_all = [&] {
        for (entt::entity entity : entities) {
            health.erase(entity);
        }
    };
    auto reorder = [&] {
        if (variant == health_variant::shuffled) {
            shuffle_handles(entities.data(), sizeof(entt::entity), count);
        }
    };
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            reorder();
            sample_start(sample);
            for (size_t i = 0; i < count; i++) {
                health.emplace(entities[i], health_of(i));
            }
            sample_stop(sample, count);
            sample->checksum += hash_all<Health>(registry);
            if (variant == health_variant::observed) {
                remove_all();
                continue;
            }
            reorder();
            sample_start(sample);
            remove_all();
            sample_stop(sample, count);
        }
    }
    sample->checksum += hash_all<Health>(registry) + hash_all<Position>(registry);
}

// An owning group is EnTT's table: it keeps the three components in step, for iterating as arrays.
void add_remove(bench_sample *sample) {
    bench_registry registry;
    registry.group<Position, Velocity, Health>();
    time_health(sample, registry, health_variant::ordinary);
}

void add_remove_random(bench_sample *sample) {
    bench_registry registry;
    time_health(sample, registry, health_variant::shuffled);
}

void add_remove_sparse(bench_sample *sample) {
    bench_registry registry;
    time_health(sample, registry, health_variant::ordinary);
}

void count_event(uint64_t &events) {
    events++;
}

void observer(bench_sample *sample) {
    bench_registry registry;
    registry.on_construct<Health>().connect<&count_event>(sample->checksum);
    time_health(sample, registry, health_variant::observed);
}

void observer_set(bench_sample *sample) {
    size_t count = sample->size.count;
    bench_registry registry;
    std::vector<entt::entity> entities = spawn_movers(registry, count);
    auto &health = registry.storage<Health>();
    for (size_t i = 0; i < count; i++) {
        health.emplace(entities[i], health_of(i));
    }
    registry.on_update<Health>().connect<&count_event>(sample->checksum);
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            for (size_t i = 0; i < count; i++) {
                health.patch(entities[i], [&](Health &value) { value = health_of(i + pass); });
            }
        }
        sample_stop(sample, sample->size.passes * count);
    }
    sample->checksum += hash_all<Health>(registry);
}

} // namespace

const bench_case entt_component_cases[] = {
    {"add_remove", add_remove, nullptr},
    {"add_remove_random", add_remove_random, nullptr},
    {"add_remove_sparse", add_remove_sparse, nullptr},
    {"observer", observer, nullptr},
    {"observer_set", observer_set, nullptr},
    {"observer_sparse", observer, nullptr},
    {},
};
