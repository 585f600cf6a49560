// EnTT, in the quickest form that does each workload.
#ifndef BENCH_ENTT_ADAPTER_HPP
#define BENCH_ENTT_ADAPTER_HPP

#include "../harness/data.h"

#include <algorithm>
#include <entt/entity/registry.hpp>
#include <vector>

// A registry with a pool for each of the `bystanders`.
struct bench_registry : entt::registry {
    bench_registry();
};

// move_rows for every entity. An owning group lines its pools up, so their pages can be walked as
// arrays.
inline void move_group(entt::registry &registry) {
    constexpr size_t page_size = entt::component_traits<Position>::page_size;
    auto group = registry.group<Position, Velocity>();
    Position **positions = group.storage<Position>()->raw();
    Velocity **velocities = group.storage<Velocity>()->raw();
    for (size_t row = 0, count = group.size(); row < count; row += page_size) {
        move_rows(*positions++, *velocities++, std::min(page_size, count - row));
    }
}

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
extern const bench_case entt_frame_cases[];
extern const bench_case entt_sized_cases[];
extern const bench_case entt_state_cases[];

#endif
