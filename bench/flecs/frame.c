// A whole frame of a game. flecs detects changes by table, and every table of ships changes in
// every frame, so the last two systems look at all ships and no change is tracked.
#include "../harness/battle.h"
#include "adapter.h"

static ECS_COMPONENT_DECLARE(Ship);
static ECS_COMPONENT_DECLARE(Turret);
static ECS_COMPONENT_DECLARE(Gun);
static ECS_COMPONENT_DECLARE(Bullet);
static ECS_COMPONENT_DECLARE(Burning);
static ECS_COMPONENT_DECLARE(Bar);

typedef struct battle {
    ecs_entity_t *roster;
    size_t ships;
    uint64_t seen;
} battle;

#define SET(world, entity, T, value) ecs_set_ptr(world, entity, T, ((T[]){value}))

static ecs_entity_t mount(ecs_world_t *world, ecs_entity_t parent, Local local) {
    ecs_entity_t entity = ecs_new(world);
    SET(world, entity, Local, local);
    ecs_set(world, entity, Global, {0});
    ecs_set(world, entity, EcsParent, {parent});
    return entity;
}

static ecs_entity_t launch(ecs_world_t *world, uint32_t number) {
    ecs_entity_t ship = ecs_new(world);
    ecs_set(world, ship, Ship, {number});
    SET(world, ship, Position, position_of(number));
    SET(world, ship, Velocity, velocity_of(number));
    ecs_set(world, ship, Global, {0});
    SET(world, ship, Health, hull_of(number));
    SET(world, ship, Bar, bar_of(hull_of(number)));
    for (uint32_t i = number * TURRETS; i < (number + 1) * TURRETS; i++) {
        ecs_entity_t turret = mount(world, ship, local_of(i % 8));
        SET(world, turret, Turret, turret_of(i));
        ecs_entity_t barrel = mount(world, turret, local_of(1));
        SET(world, barrel, Gun, gun_of(i));
    }
    return ship;
}

static void steer(ecs_iter_t *it) {
    Velocity *velocity = ecs_field(it, Velocity, 0);
    const Position *position = ecs_field(it, Position, 1);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        steer_ship(&velocity[i], &position[i]);
    }
}

static void drop(ecs_iter_t *it) {
    Velocity *velocity = ecs_field(it, Velocity, 0);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        drop_bullet(&velocity[i]);
    }
}

static void move(ecs_iter_t *it) {
    move_rows(ecs_field(it, Position, 0), ecs_field(it, Velocity, 1), (size_t)it->count);
}

static void locate(ecs_iter_t *it) {
    Global *global = ecs_field(it, Global, 0);
    const Position *position = ecs_field(it, Position, 1);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        global[i] = locate_ship(&position[i]);
    }
}

static void turn(ecs_iter_t *it) {
    Local *local = ecs_field(it, Local, 0);
    const Turret *turret = ecs_field(it, Turret, 1);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        turn_turret(&local[i], &turret[i]);
    }
}

static void radar(ecs_iter_t *it) {
    const Global *global = ecs_field(it, Global, 0);
    uint64_t seen = 0;
    for (int32_t i = 0, count = it->count; i < count; i++) {
        seen += on_radar(&global[i]);
    }
    ((battle *)it->ctx)->seen += seen;
}

static void burn(ecs_iter_t *it) {
    Burning *burning = ecs_field(it, Burning, 0);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        if (burn_down(&burning[i])) {
            ecs_remove(it->world, it->entities[i], Burning);
        }
    }
}

static void burst(ecs_iter_t *it) {
    const battle *game = it->ctx;
    Bullet *bullet = ecs_field(it, Bullet, 0);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        if (count_down(&bullet[i])) {
            ecs_entity_t ship = game->roster[bullet[i].target];
            ecs_get_mut(it->real_world, ship, Health)->value--;
            ecs_set(it->world, ship, Burning, {BURN_FRAMES});
            ecs_delete(it->world, it->entities[i]);
        }
    }
}

static void fire(ecs_iter_t *it) {
    const battle *game = it->ctx;
    Gun *gun = ecs_field(it, Gun, 0);
    const Global *global = ecs_field(it, Global, 1);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        if (reload(&gun[i])) {
            Bullet bullet = fire_gun(&gun[i], game->ships);
            ecs_entity_t entity = ecs_new(it->world);
            SET(it->world, entity, Bullet, bullet);
            SET(it->world, entity, Position, muzzle_of(&global[i]));
            SET(it->world, entity, Velocity, velocity_of(bullet.target));
        }
    }
}

static void show_health(ecs_iter_t *it) {
    Bar *bar = ecs_field(it, Bar, 0);
    const Health *health = ecs_field(it, Health, 1);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        bar[i] = bar_of(health[i]);
    }
}

static void replace_wrecks(ecs_iter_t *it) {
    const battle *game = it->ctx;
    const Ship *ship = ecs_field(it, Ship, 0);
    const Health *health = ecs_field(it, Health, 1);
    for (int32_t i = 0, count = it->count; i < count; i++) {
        if (is_wreck(&health[i])) {
            ecs_delete(it->world, it->entities[i]);
            game->roster[ship[i].number] = launch(it->world, ship[i].number);
        }
    }
}

static const struct {
    const char *query;
    ecs_iter_action_t callback;
} systems[] = {
    {"Velocity, [in] Position, [none] Ship", steer},
    {"Velocity, [none] Bullet", drop},
    {"Position, [in] Velocity", move},
    {"Global, [in] Position", locate},
    {"Local, [in] Turret", turn},
    {"[in] Local, Global, [in] Parent", place_under_each},
    {"[in] Global", radar},
    {"Burning", burn},
    {"Bullet", burst},
    {"Gun, [in] Global", fire},
    {"Bar, [in] Health", show_health},
    {"[in] Ship, [in] Health", replace_wrecks},
};

static ecs_world_t *make_battle(battle *game) {
    ecs_world_t *world = make_stepping_world();
    ECS_COMPONENT_DEFINE(world, Ship);
    ECS_COMPONENT_DEFINE(world, Turret);
    ECS_COMPONENT_DEFINE(world, Gun);
    ECS_COMPONENT_DEFINE(world, Bullet);
    ECS_COMPONENT_DEFINE(world, Burning);
    ECS_COMPONENT_DEFINE(world, Bar);

    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        bool by_depth = systems[i].callback == place_under_each;
        ecs_system(world, {.entity = new_in_update_phase(world),
                           .query = {.expr = systems[i].query,
                                     .group_by = by_depth ? EcsParentDepth : 0,
                                     .flags = by_depth ? EcsQueryGroupByOrdered : 0},
                           .callback = systems[i].callback,
                           .ctx = game});
    }
    for (uint32_t number = 0; number < game->ships; number++) {
        game->roster[number] = launch(world, number);
    }
    return world;
}

static void frame(bench_sample *sample) {
    battle game = {allocate(sample->size.count, sizeof(ecs_entity_t)), sample->size.count, 0};
    ecs_world_t *world = make_battle(&game);
    ecs_entity_t pipeline = ecs_get_pipeline(world);
    for (int i = 0; i < WARM_UP_FRAMES; i++) {
        ecs_run_pipeline(world, pipeline, STEP);
    }
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            ecs_run_pipeline(world, pipeline, STEP);
        }
        sample_stop(sample, sample->size.passes);
    }
    sample->checksum = game.seen + hash_all(world, Position) + hash_all(world, Global) +
                       hash_all(world, Bar) + hash_all(world, Burning);
    free(game.roster);
    ecs_fini(world);
}

const bench_case flecs_frame_cases[] = {
    {"frame", frame, NULL},
    {0},
};
