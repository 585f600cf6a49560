#include "adapter.hpp"

#include "../harness/compile.h"
#include "../harness/libraries.h"

static void compile(bench_sample *sample) {
    time_compiling(sample, "entt.cpp", BENCH_ENTT_INCLUDES, nullptr);
}

static const bench_case compile_cases[] = {{"cpp_compile", compile, nullptr}, {}};

const bench_case *const entt_topics[] = {
    entt_query_cases, entt_lifetime_cases, entt_component_cases, entt_access_cases, entt_tree_cases,
    entt_frame_cases, entt_sized_cases,    entt_state_cases,     compile_cases,     nullptr,
};

bench_registry::bench_registry() {
    for (size_t i = 0; i < bystanders; i++) {
        storage<Local>(static_cast<entt::id_type>(~i));
    }
}

std::vector<entt::entity> spawn_movers(entt::registry &registry, size_t count) {
    if (count >= entt::entt_traits<entt::entity>::entity_mask) {
        die("EnTT's 32-bit handles cannot number %zu entities", count);
    }
    std::vector<entt::entity> entities(count);
    auto &positions = registry.storage<Position>();
    auto &velocities = registry.storage<Velocity>();
    for (size_t i = 0; i < count; i++) {
        entities[i] = registry.create();
        positions.emplace(entities[i], position_of(i));
        velocities.emplace(entities[i], velocity_of(i));
    }
    return entities;
}

std::vector<entt::entity> spawn_shuffled(entt::registry &registry, size_t count) {
    std::vector<entt::entity> entities = spawn_movers(registry, count);
    shuffle_handles(entities.data(), sizeof(entt::entity), count);
    return entities;
}
