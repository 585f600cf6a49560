// Reading and writing single entities in a random order.
#include "adapter.hpp"

namespace {

template <typename Read>
void time_reading(bench_sample *sample, entt::registry &registry, Read read) {
    const bench_size size = sample->size;
    const std::vector<entt::entity> entities = spawn_shuffled(registry, size.count);
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            for (entt::entity entity : entities) {
                sum += bits_of(read(entity));
            }
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
        sample->checksum += sum;
    }
}

void get(bench_sample *sample) {
    bench_registry registry;
    time_reading(sample, registry,
                 [&](entt::entity entity) { return &registry.get<Position>(entity); });
}

void try_get(bench_sample *sample) {
    bench_registry registry;
    time_reading(sample, registry,
                 [&](entt::entity entity) { return registry.try_get<Position>(entity); });
}

void get_cached(bench_sample *sample) {
    bench_registry registry;
    auto &positions = registry.storage<Position>();
    time_reading(sample, registry, [&](entt::entity entity) { return &positions.get(entity); });
}

void resource(bench_sample *sample) {
    const bench_size size = sample->size;
    bench_registry registry;
    registry.ctx().emplace<Position>(position_of(1));
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sum += bits_of(&registry.ctx().get<Position>());
            barrier();
        }
        sample_stop(sample, size.passes);
        sample->checksum += sum;
    }
}

void changed(bench_sample *sample) {
    const bench_size size = sample->size;
    bench_registry registry;
    const std::vector<entt::entity> entities = spawn_shuffled(registry, size.count);
    auto &positions = registry.storage<Position>();
    auto &changes = registry.storage<entt::reactive>();
    changes.on_update<Position>();
    size_t frame = 0;
    while (sample_repeat(sample)) {
        uint64_t sum = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++, frame++) {
            const entt::entity *written = &entities[frame * size.batch % size.count];
            for (size_t i = 0; i < size.batch; i++) {
                positions.patch(written[i],
                                [&](Position &value) { value = position_of(frame + i); });
            }
            for (entt::entity entity : changes) {
                sum += bits_of(&positions.get(entity));
            }
            changes.clear();
        }
        sample_stop(sample, size.passes);
        sample->checksum += sum;
    }
}

} // namespace

const bench_case entt_access_cases[] = {
    {"get_10k", get, "get"},
    {"get_10k", try_get, "try_get"},
    {"get_1m", get, "get"},
    {"get_1m", try_get, "try_get"},
    {"get_cached", get_cached, nullptr},
    {"resource", resource, nullptr},
    {"changed_100", changed, nullptr},
    {"changed_10k", changed, nullptr},
    {},
};
