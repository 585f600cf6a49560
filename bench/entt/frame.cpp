// A whole frame of a game. Changes are made at once, and each system is a loop.
#include "../harness/battle.h"
#include "hierarchy.hpp"

namespace {

class battle {
  public:
    explicit battle(size_t count) : roster(count) {
        hurt.on_update<Health>();
        registry.group<Position, Velocity>();
        for (uint32_t number = 0; number < count; number++) {
            launch(number);
        }
    }

    void step() {
        move();
        place();
        for (const Global &global : globals) {
            seen += on_radar(&global);
        }
        burn();
        burst();
        fire();
        for (entt::entity ship : hurt) {
            bars.get(ship) = bar_of(healths.get(ship));
        }
        replace_wrecks();
    }

    uint64_t hash() {
        return seen + hash_all<Position>(registry) + hash_all<Global>(registry) +
               hash_all<Bar>(registry) + hash_all<Burning>(registry);
    }

  private:
    template <typename T> using pool = entt::storage_for_t<T> &;

    bench_registry registry;
    pool<Family> families = registry.storage<Family>();
    pool<Position> positions = registry.storage<Position>();
    pool<Velocity> velocities = registry.storage<Velocity>();
    pool<Local> locals = registry.storage<Local>();
    pool<Global> globals = registry.storage<Global>();
    pool<Health> healths = registry.storage<Health>();
    pool<Ship> ships = registry.storage<Ship>();
    pool<Turret> turrets = registry.storage<Turret>();
    pool<Gun> guns = registry.storage<Gun>();
    pool<Bullet> bullets = registry.storage<Bullet>();
    pool<Burning> fires = registry.storage<Burning>();
    pool<Bar> bars = registry.storage<Bar>();
    pool<entt::reactive> hurt = registry.storage<entt::reactive>();
    std::vector<entt::entity> roster;
    std::vector<uint32_t> wrecks;
    uint64_t seen = 0;

    entt::entity mount(entt::entity parent, Local local) {
        entt::entity entity = registry.create();
        locals.emplace(entity, local);
        globals.emplace(entity);
        families.emplace(entity);
        attach(families, entity, parent);
        return entity;
    }

    void launch(uint32_t number) {
        entt::entity ship = roster[number] = registry.create();
        ships.emplace(ship, number);
        positions.emplace(ship, position_of(number));
        velocities.emplace(ship, velocity_of(number));
        globals.emplace(ship);
        healths.emplace(ship, hull_of(number));
        bars.emplace(ship, bar_of(hull_of(number)));
        families.emplace(ship);
        for (uint32_t i = number * TURRETS; i < (number + 1) * TURRETS; i++) {
            entt::entity turret = mount(ship, local_of(i % 8));
            turrets.emplace(turret, turret_of(i));
            guns.emplace(mount(turret, local_of(1)), gun_of(i));
        }
    }

    void move() {
        for (auto [ship, unused] : ships.each()) {
            size_t row = positions.index(ship); // the same in both pools of the group
            steer_ship(&velocities.rbegin()[static_cast<ptrdiff_t>(row)],
                       &positions.rbegin()[static_cast<ptrdiff_t>(row)]);
        }
        for (auto [bullet, unused] : bullets.each()) {
            drop_bullet(&velocities.get(bullet));
        }
        move_group(registry);
    }

    void place_under_parents(const entt::sparse_set &level) {
        for (entt::entity node : level) {
            globals.get(node) =
                place_node(&locals.get(node), &globals.get(families.get(node).parent));
        }
    }

    // Knowing that turrets stand above barrels spares it a sort by depth.
    void place() {
        for (auto [ship, unused] : ships.each()) {
            globals.get(ship) = locate_ship(&positions.get(ship));
        }
        for (auto [entity, turret] : turrets.each()) {
            turn_turret(&locals.get(entity), &turret);
        }
        place_under_parents(turrets);
        place_under_parents(guns);
    }

    void burn() {
        for (auto [ship, burning] : fires.each()) {
            if (burn_down(&burning)) {
                fires.erase(ship);
            }
        }
    }

    void burst() {
        for (auto [entity, bullet] : bullets.each()) {
            if (count_down(&bullet)) {
                entt::entity ship = roster[bullet.target];
                healths.patch(ship, [](Health &health) { health.value--; });
                (fires.contains(ship) ? fires.get(ship) : fires.emplace(ship)).frames = BURN_FRAMES;
                registry.destroy(entity);
            }
        }
    }

    void fire() {
        for (auto [barrel, gun] : guns.each()) {
            if (reload(&gun)) {
                entt::entity entity = registry.create();
                Bullet bullet = bullets.emplace(entity, fire_gun(&gun, roster.size()));
                positions.emplace(entity, muzzle_of(&globals.get(barrel)));
                velocities.emplace(entity, velocity_of(bullet.target));
            }
        }
    }

    void replace_wrecks() {
        wrecks.clear();
        for (entt::entity ship : hurt) {
            if (is_wreck(&healths.get(ship))) {
                wrecks.push_back(ships.get(ship).number);
            }
        }
        hurt.clear();
        for (uint32_t number : wrecks) {
            destroy_subtree(registry, families, roster[number]);
            launch(number);
        }
    }
};

void frame(bench_sample *sample) {
    battle game(sample->size.count);
    for (int i = 0; i < WARM_UP_FRAMES; i++) {
        game.step();
    }
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            game.step();
        }
        sample_stop(sample, sample->size.passes);
    }
    sample->checksum = game.hash();
}

} // namespace

const bench_case entt_frame_cases[] = {
    {"frame", frame, nullptr},
    {},
};
