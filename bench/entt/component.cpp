// Adding Health to every entity and removing it again, through its pool.
#include "adapter.hpp"

namespace {

// With an observer, only the adding is timed.
void time_health(bench_sample *sample, entt::registry &registry, bool observed) {
    size_t count = sample->size.count;
    std::vector<entt::entity> entities = spawn_movers(registry, count);
    auto &health = registry.storage<Health>();
    auto remove_all = [&] {
        for (entt::entity entity : entities) {
            health.erase(entity);
        }
    };
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            sample_start(sample);
            for (size_t i = 0; i < count; i++) {
                health.emplace(entities[i], health_of(i));
            }
            sample_stop(sample, count);
            sample->checksum += hash_all<Health>(registry);
            if (observed) {
                remove_all();
                continue;
            }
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
    time_health(sample, registry, false);
}

void add_remove_sparse(bench_sample *sample) {
    bench_registry registry;
    time_health(sample, registry, false);
}

void count_event(uint64_t &events) {
    events++;
}

void observer(bench_sample *sample) {
    bench_registry registry;
    registry.on_construct<Health>().connect<&count_event>(sample->checksum);
    time_health(sample, registry, true);
}

} // namespace

const bench_case entt_component_cases[] = {
    {"add_remove", add_remove, nullptr},
    {"add_remove_sparse", add_remove_sparse, nullptr},
    {"observer", observer, nullptr},
    {},
};
