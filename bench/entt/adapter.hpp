// EnTT, in the quickest form that does each workload.
#ifndef BENCH_ENTT_ADAPTER_HPP
#define BENCH_ENTT_ADAPTER_HPP

#include "../harness/data.h"

#include <entt/entity/registry.hpp>
#include <vector>

// Spawns entities with a Position and a Velocity.
std::vector<entt::entity> spawn_movers(entt::registry &registry, size_t count);

// The same, with the handles in the order of shuffled_indices.
std::vector<entt::entity> spawn_shuffled(entt::registry &registry, size_t count);

template <typename T> uint64_t hash_all(entt::registry &registry) {
    uint64_t sum = 0;
    for (const T &value : registry.storage<T>()) {
        sum += hash_rows(&value, sizeof value, 1);
    }
    return sum;
}

extern const bench_case entt_query_cases[];
extern const bench_case entt_lifetime_cases[];
extern const bench_case entt_component_cases[];
extern const bench_case entt_access_cases[];
extern const bench_case entt_tree_cases[];

#endif
