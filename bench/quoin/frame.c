// A whole frame of a game.
#include "../harness/battle.h"
#include "adapter.h"

QN_REFLECT(Ship, (uint32_t, number));
QN_REFLECT(Turret, (float, speed));
QN_REFLECT(Gun, (int32_t, wait), (uint32_t, aim));
QN_REFLECT(Bullet, (int32_t, fuse), (uint32_t, target));
QN_REFLECT(Burning, (int32_t, frames));
QN_REFLECT(Bar, (float, length));

typedef struct battle {
    qn_entity *roster;
    size_t ships;
    uint64_t seen;
} battle;

static qn_entity launch(qn_world *world, uint32_t number) {
    qn_entity ship = qn_spawn(world, QN(Ship, {number}), QN(Position, position_of(number)),
                              QN(Velocity, velocity_of(number)), QN(Global),
                              QN(Health, hull_of(number)), QN(Bar, bar_of(hull_of(number))));
    for (uint32_t i = number * TURRETS; i < (number + 1) * TURRETS; i++) {
        qn_entity turret =
            qn_spawn(world, QN(Turret, turret_of(i)), QN(Local, local_of(i % 8)), QN(Global));
        qn_entity barrel = qn_spawn(world, QN(Gun, gun_of(i)), QN(Local, local_of(1)), QN(Global));
        qn_link(world, turret, ChildOf, ship);
        qn_link(world, barrel, ChildOf, turret);
    }
    return ship;
}

static void steer(qn_iter *it, void *context) {
    (void)context;
    Velocity *velocity = qn_write(it, Velocity);
    const Position *position = qn_read(it, Position);
    for (size_t i = 0; i < it->count; i++) {
        steer_ship(&velocity[i], &position[i]);
    }
}

static void drop(qn_iter *it, void *context) {
    (void)context;
    Velocity *velocity = qn_write(it, Velocity);
    for (size_t i = 0; i < it->count; i++) {
        drop_bullet(&velocity[i]);
    }
}

static void move(qn_iter *it, void *context) {
    (void)context;
    move_rows(qn_write(it, Position), qn_read(it, Velocity), it->count);
}

static void locate(qn_iter *it, void *context) {
    (void)context;
    Global *global = qn_write(it, Global);
    const Position *position = qn_read(it, Position);
    for (size_t i = 0; i < it->count; i++) {
        global[i] = locate_ship(&position[i]);
    }
}

static void turn(qn_iter *it, void *context) {
    (void)context;
    Local *local = qn_write(it, Local);
    const Turret *turret = qn_read(it, Turret);
    for (size_t i = 0; i < it->count; i++) {
        turn_turret(&local[i], &turret[i]);
    }
}

static void propagate(qn_iter *it, void *context) {
    (void)context;
    const Local *local = qn_read(it, Local);
    Global *global = qn_write(it, Global);
    const Global *const *parent = qn_read_target(it, ChildOf, Global);
    for (size_t i = 0; i < it->count; i++) {
        global[i] = place_node(&local[i], parent[i]);
    }
}

static void radar(qn_iter *it, void *context) {
    const Global *global = qn_read(it, Global);
    uint64_t seen = 0;
    for (size_t i = 0; i < it->count; i++) {
        seen += on_radar(&global[i]);
    }
    ((battle *)context)->seen += seen;
}

static void burn(qn_iter *it, void *context) {
    (void)context;
    Burning *burning = qn_write(it, Burning);
    for (size_t i = 0, count = it->count; i < count; i++) {
        if (burn_down(&burning[i])) {
            qn_remove(it->world, it->entities[i], Burning);
        }
    }
}

static void burst(qn_iter *it, void *context) {
    const battle *game = context;
    Bullet *bullet = qn_write(it, Bullet);
    for (size_t i = 0, count = it->count; i < count; i++) {
        if (count_down(&bullet[i])) {
            qn_entity ship = game->roster[bullet[i].target];
            qn_get_mut(it->world, ship, Health)->value--;
            qn_set(it->world, ship, Burning, {BURN_FRAMES});
            qn_despawn(it->world, it->entities[i]);
        }
    }
}

static void fire(qn_iter *it, void *context) {
    const battle *game = context;
    Gun *gun = qn_write(it, Gun);
    const Global *global = qn_read(it, Global);
    for (size_t i = 0, count = it->count; i < count; i++) {
        if (reload(&gun[i])) {
            Bullet bullet = fire_gun(&gun[i], game->ships);
            qn_spawn(it->world, QN(Bullet, bullet), QN(Position, muzzle_of(&global[i])),
                     QN(Velocity, velocity_of(bullet.target)));
        }
    }
}

static void show_health(qn_iter *it, void *context) {
    (void)context;
    Bar *bar = qn_write(it, Bar);
    const Health *health = qn_read(it, Health);
    for (size_t i = 0; i < it->count; i++) {
        bar[i] = bar_of(health[i]);
    }
}

static void replace_wrecks(qn_iter *it, void *context) {
    const battle *game = context;
    const Health *health = qn_read(it, Health);
    for (size_t i = 0; i < it->count; i++) {
        if (is_wreck(&health[i])) {
            uint32_t number = qn_read(it, Ship)[i].number;
            qn_despawn(it->world, it->entities[i]);
            game->roster[number] = launch(it->world, number);
        }
    }
}

static const qn_system_desc systems[] = {
    {"steer", .query = "mut Velocity Position, Ship", .batch = steer},
    {"drop", .query = "mut Velocity, Bullet", .batch = drop},
    {"move", .query = "mut Position Velocity", .batch = move},
    {"locate", .query = "mut Global Position", .batch = locate},
    {"turn", .query = "mut Local Turret", .batch = turn},
    {"propagate", .query = "Local mut Global ChildOf:Global", .batch = propagate},
    {"radar", .query = "Global", .batch = radar},
    {"burn", .query = "mut Burning", .batch = burn},
    {"burst", .query = "mut Bullet", .more_queries = {"mut Health"}, .batch = burst},
    {"fire", .query = "mut Gun Global", .batch = fire},
    {"show_health", .query = "mut Bar Health, >Health", .batch = show_health},
    {"replace_wrecks", .query = "Ship Health, >Health", .batch = replace_wrecks, .spawns = true},
};

static void time_frames(bench_sample *sample, bool sparse) {
    battle game = {allocate(sample->size.count, sizeof(qn_entity)), sample->size.count, 0};
    qn_world *world = make_world(1);
    QN_REGISTER(world, Local, Global, Health, Ship, Turret, Gun, Bullet, Bar);
    qn_register(world, Burning, .is.sparse = sparse);
    for (uint32_t number = 0; number < game.ships; number++) {
        game.roster[number] = launch(world, number);
    }
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        qn_system_desc system = systems[i];
        system.context = &game;
        qn_system_add(world, &system);
    }
    for (int i = 0; i < WARM_UP_FRAMES; i++) {
        qn_step(world, STEP);
    }
    while (sample_repeat(sample)) {
        sample_start(sample);
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            qn_step(world, STEP);
        }
        sample_stop(sample, sample->size.passes);
    }
    sample->checksum = game.seen + hash_all(world, Position) + hash_all(world, Global) +
                       hash_all(world, Bar) + hash_all(world, Burning);
    free(game.roster);
    qn_world_destroy(world);
}

static void burning_in_tables(bench_sample *sample) {
    time_frames(sample, false);
}

static void burning_sparse(bench_sample *sample) {
    time_frames(sample, true);
}

const bench_case quoin_frame_cases[] = {
    {"frame", burning_in_tables, "tables"},
    {"frame", burning_sparse, "sparse"},
    {0},
};
