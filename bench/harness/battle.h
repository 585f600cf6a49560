// The game of the `frame` workload: its components, and what its twelve systems do to them.
//
// Each ship carries turrets, and each turret a barrel. Barrels fire bullets, which burst after a
// while and set a ship on fire. A wreck is replaced. The systems run in the order of this file, and
// what they leave does not depend on the order of rows.
#ifndef BENCH_BATTLE_H
#define BENCH_BATTLE_H

#include "data.h"

// Its place in the roster of ships.
typedef struct Ship {
    uint32_t number;
} Ship;

typedef struct Turret {
    float speed;
} Turret;

typedef struct Gun {
    int32_t wait;
    uint32_t aim;
} Gun;

typedef struct Bullet {
    int32_t fuse;
    uint32_t target; // a place in the roster
} Bullet;

typedef struct Burning {
    int32_t frames;
} Burning;

typedef struct Bar {
    float length;
} Bar;

enum {
    TURRETS = 2,
    RELOAD_FRAMES = 32,
    FUSE_FRAMES = 48,
    BURN_FRAMES = 8,
    HULL = 20,
    WARM_UP_FRAMES = 2 * FUSE_FRAMES, // by when as much dies as is born
};

static inline Health hull_of(uint32_t ship) {
    Health health = {(int32_t)(ship * 7 % HULL) + 1};
    return health;
}

static inline Turret turret_of(uint32_t turret) {
    Turret value = {(float)(turret % 5)};
    return value;
}

static inline Gun gun_of(uint32_t turret) {
    Gun gun = {(int32_t)(turret * 11 % RELOAD_FRAMES) + 1, turret};
    return gun;
}

static inline Bar bar_of(Health health) {
    Bar bar = {(float)health.value / 4};
    return bar;
}

static inline void steer_ship(Velocity *velocity, const Position *position) {
    velocity->x += position->x < 512 ? 0.25F : -0.25F;
}

static inline void drop_bullet(Velocity *velocity) {
    velocity->z -= 0.25F;
}

// move_rows comes here.

static inline Global locate_ship(const Position *position) {
    Global global = {position->x, position->y, position->z};
    return global;
}

static inline void turn_turret(Local *local, const Turret *turret) {
    local->z += turret->speed * STEP;
}

// place_node comes here, parents first.

static inline uint64_t on_radar(const Global *global) {
    return global->x < 600;
}

// Whether the fire is out.
static inline bool burn_down(Burning *burning) {
    return --burning->frames == 0;
}

// Whether it bursts: its target then loses a point of Health and burns for BURN_FRAMES.
static inline bool count_down(Bullet *bullet) {
    return --bullet->fuse == 0;
}

// Whether it fires.
static inline bool reload(Gun *gun) {
    return --gun->wait == 0;
}

static inline Bullet fire_gun(Gun *gun, size_t ships) {
    gun->wait = RELOAD_FRAMES;
    gun->aim = gun->aim * 1664525U + 1013904223U;
    Bullet bullet = {FUSE_FRAMES, (uint32_t)((uint64_t)gun->aim * ships >> 32)};
    return bullet;
}

static inline Position muzzle_of(const Global *global) {
    Position position = {global->x, global->y, global->z};
    return position;
}

// The last two look at ships whose Health has changed: one sets bar_of, and one replaces wrecks.
static inline bool is_wreck(const Health *health) {
    return health->value <= 0;
}

#endif
