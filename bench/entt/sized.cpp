// Components of other sizes.
#include "../harness/sized.h"
#include "adapter.hpp"

namespace {

entt::registry &registry_of(void *world) {
    return *static_cast<bench_registry *>(world);
}

entt::entity handle(uint64_t entity) {
    return static_cast<entt::entity>(entity);
}

template <typename Blob, Blob (*blob_of)(size_t)> constexpr sized_loops make_loops() {
    return {
        []() -> void * { return new bench_registry; },
        [](void *world) { delete static_cast<bench_registry *>(world); },
        [](void *world, uint64_t *entities, size_t count, bool whole) {
            entt::registry &registry = registry_of(world);
            auto &positions = registry.storage<Position>();
            auto &blobs = registry.storage<Blob>();
            for (size_t i = 0; i < count; i++) {
                entt::entity entity = registry.create();
                entities[i] = entt::to_integral(entity);
                positions.emplace(entity, position_of(i));
                if (whole) {
                    blobs.emplace(entity, blob_of(i));
                }
            }
        },
        [](void *world, const uint64_t *entities, size_t count) {
            for (size_t i = 0; i < count; i++) {
                registry_of(world).destroy(handle(entities[i]));
            }
        },
        [](void *world, const uint64_t *entities, size_t count) {
            auto &blobs = registry_of(world).storage<Blob>();
            for (size_t i = 0; i < count; i++) {
                blobs.emplace(handle(entities[i]), blob_of(i));
            }
        },
        [](void *world, const uint64_t *entities, size_t count) {
            auto &blobs = registry_of(world).storage<Blob>();
            for (size_t i = 0; i < count; i++) {
                blobs.erase(handle(entities[i]));
            }
        },
        [](void *world, const uint64_t *entities, size_t count) {
            uint64_t sum = 0;
            for (size_t i = 0; i < count; i++) {
                sum += first_word(registry_of(world).try_get<Blob>(handle(entities[i])));
            }
            return sum;
        },
        [](void *world) { registry_of(world).group<Position, Blob>(); },
    };
}

#define DEFINE_LOOPS(bytes) \
    constexpr sized_loops loops_##bytes = make_loops<Blob##bytes, blob##bytes##_of>();
EACH_SIZE(DEFINE_LOOPS)
EACH_SIZE(DEFINE_SIZED_CASES)

} // namespace

const bench_case entt_sized_cases[] = {EACH_SIZE(SIZED_CASES){}};
