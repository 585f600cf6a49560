// Iterating.
#include "adapter.hpp"

namespace {

// A pool a tag, told apart by the number of its bit.
struct Tag {};

entt::sparse_set &tag_pool(entt::registry &registry, size_t bit) {
    return registry.storage<Tag>(static_cast<entt::id_type>(bit));
}

void add_tags(entt::registry &registry, entt::entity entity, size_t bits) {
    for (size_t bit = 1; bit <= bits; bit <<= 1) {
        if (bits & bit) {
            tag_pool(registry, bit).push(entity);
        }
    }
}

void time_moving(bench_sample *sample, entt::registry &registry) {
    const bench_size size = sample->size;
    registry.group<Position, Velocity>();
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            move_group(registry);
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
    sample->checksum = hash_all<Position>(registry);
}

void iterate(bench_sample *sample) {
    bench_registry registry;
    spawn_movers(registry, sample->size.count);
    time_moving(sample, registry);
}

void iterate_fragmented(bench_sample *sample) {
    bench_registry registry;
    std::vector<entt::entity> entities = spawn_movers(registry, sample->size.count);
    for (size_t i = 0; i < entities.size(); i++) {
        add_tags(registry, entities[i], i % sample->size.kinds);
    }
    time_moving(sample, registry);
}

void spawn_fighters(entt::registry &registry, size_t count) {
    for (size_t i = 0; i < count; i++) {
        entt::entity entity = registry.create();
        registry.emplace<Health>(entity, health_of(i));
        registry.emplace<Damage>(entity, damage_of(i));
        if (i & HAS_ARMOR) {
            registry.emplace<Armor>(entity, armor_of(i));
        }
        add_tags(registry, entity, i % FIGHTER_KINDS & ~size_t{HAS_ARMOR});
    }
}

// A runtime view has no "or". Walking each branch's tag pool by hand is also quicker than three
// views.
size_t hurt_matches(entt::registry &registry) {
    auto &health = registry.storage<Health>();
    auto &damage = registry.storage<Damage>();
    auto &armor = registry.storage<Armor>();
    const entt::sparse_set &players = tag_pool(registry, IS_PLAYER);
    const entt::sparse_set &invincible = tag_pool(registry, IS_INVINCIBLE);
    const entt::sparse_set &bosses = tag_pool(registry, IS_BOSS);
    size_t matches = 0;
    auto hurt = [&](entt::entity entity) {
        if (health.contains(entity) && damage.contains(entity)) {
            const Armor *worn = armor.contains(entity) ? &armor.get(entity) : nullptr;
            hurt_rows(&health.get(entity), &damage.get(entity), worn, 1);
            matches++;
        }
    };
    for (entt::entity entity : players) {
        if (!invincible.contains(entity)) {
            hurt(entity);
        }
    }
    for (entt::entity entity : tag_pool(registry, IS_ENEMY)) {
        if (!bosses.contains(entity) &&
            (!players.contains(entity) || invincible.contains(entity))) {
            hurt(entity);
        }
    }
    return matches;
}

void query_dynamic(bench_sample *sample) {
    bench_registry registry;
    spawn_fighters(registry, sample->size.count);
    while (sample_repeat(sample)) {
        size_t matches = 0;
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            matches += hurt_matches(registry);
        }
        sample_stop(sample, matches);
    }
    sample->checksum = hash_all<Health>(registry);
}

// EnTT's views compare no fields, so the loop does, over the pages of an owning group.
uint32_t sum_weak(entt::registry &registry) {
    constexpr size_t page_size = entt::component_traits<Health>::page_size;
    auto group = registry.group<Health, Damage>();
    Health **health = group.storage<Health>()->raw();
    Damage **damage = group.storage<Damage>()->raw();
    uint32_t sum = 0;
    for (size_t row = 0, count = group.size(); row < count; row += page_size) {
        sum += sum_weak_rows(*health++, *damage++, std::min(page_size, count - row));
    }
    return sum;
}

void query_value(bench_sample *sample) {
    const bench_size size = sample->size;
    bench_registry registry;
    registry.group<Health, Damage>();
    for (size_t i = 0; i < size.count; i++) {
        entt::entity entity = registry.create();
        registry.emplace<Health>(entity, random_health_of(i));
        registry.emplace<Damage>(entity, damage_of(i));
    }
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < size.passes; pass++) {
            sample->checksum += sum_weak(registry);
            barrier();
        }
        sample_stop(sample, size.passes * size.count);
    }
}

} // namespace

const bench_case entt_query_cases[] = {
    {"iter_1m", iterate, nullptr},
    {"iter_10k", iterate, nullptr},
    {"iter_fragmented", iterate_fragmented, nullptr},
    {"iter_archetypes", iterate_fragmented, nullptr},
    {"query_dynamic", query_dynamic, nullptr},
    {"query_value", query_value, nullptr},
    {},
};
