// The components, inputs and inner loops that all libraries share, so that only the library
// differs.
#ifndef BENCH_DATA_H
#define BENCH_DATA_H

#include "sample.h"

#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Position {
    float x, y, z;
} Position;

typedef struct Velocity {
    float x, y, z;
} Velocity;

// A tree node's position relative to its parent, and to the root.
typedef struct Local {
    float x, y, z;
} Local;

typedef struct Global {
    float x, y, z;
} Global;

typedef struct Health {
    int32_t value;
} Health;

typedef struct Damage {
    int32_t value;
} Damage;

typedef struct Armor {
    int32_t value;
} Armor;

#define STEP (1.0F / 64)

enum {
    FRAGMENT_TAGS = 17, // entity i has those of the bits of i % kinds
    WIDE_EXTRAS = 6,    // components of three floats, beside Position and Velocity
    SURVIVORS = 16,     // entities that outlive a despawn workload, for the checksum
    TREE_WIDTH = 10,
};

// In query_dynamic, entity i has those of the bits of i.
enum {
    HAS_ARMOR = 1,
    IS_PLAYER = 2,
    IS_INVINCIBLE = 4,
    IS_ENEMY = 8,
    IS_BOSS = 16,
    IS_VETERAN = 32, // not in the query
    FIGHTER_KINDS = 64,
};

static inline Position position_of(size_t i) {
    Position position = {(float)(i & 1023), (float)(i >> 10 & 1023), 1};
    return position;
}

static inline Velocity velocity_of(size_t i) {
    Velocity velocity = {(float)(i & 7), 1, (float)(i >> 3 & 3)};
    return velocity;
}

static inline Local local_of(size_t i) {
    Local local = {(float)(i & 1023), (float)(i >> 10 & 1023), 1};
    return local;
}

static inline Health health_of(size_t i) {
    Health health = {(int32_t)(i & 0xFFFFFF)};
    return health;
}

static inline Damage damage_of(size_t i) {
    Damage damage = {(int32_t)(i % 13) + 5};
    return damage;
}

static inline Armor armor_of(size_t i) {
    Armor armor = {(int32_t)(i % 5)};
    return armor;
}

// In query_value, the entities whose health is below this are a random half.
#define WEAK_BELOW 500

static inline Health random_health_of(size_t i) {
    uint64_t bits = (i + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 32) * 0xBF58476D1CE4E5B9U;
    Health health = {(int32_t)((bits >> 32) % 1000)};
    return health;
}

// It multiplies, so that the loop has no branch and vectorises.
static inline uint32_t sum_weak_rows(const Health *health, const Damage *damage, size_t count) {
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (uint32_t)((health[i].value < WEAK_BELOW) * damage[i].value);
    }
    return sum;
}

// Node 0 is the root.
static inline size_t parent_of(size_t node) {
    return (node - 1) / TREE_WIDTH;
}

static inline void move_rows(Position *position, const Velocity *velocity, size_t count) {
    for (size_t i = 0; i < count; i++) {
        position[i].x += velocity[i].x * STEP;
        position[i].y += velocity[i].y * STEP;
        position[i].z += velocity[i].z * STEP;
    }
}

static inline void nudge(Position *position) {
    position->x += STEP;
    position->y += STEP;
    position->z += STEP;
}

// The first of the `batch` entities in a row that change in a turn.
static inline size_t stretch_of(bench_size size, size_t turn) {
    return turn * 7919 % (size.count - size.batch + 1);
}

// `armor` may be null.
static inline void hurt_rows(Health *health, const Damage *damage, const Armor *armor,
                             size_t count) {
    if (armor == NULL) {
        for (size_t i = 0; i < count; i++) {
            health[i].value -= damage[i].value;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            health[i].value -= damage[i].value - armor[i].value;
        }
    }
}

// `parent` is null for the root.
static inline Global place_node(const Local *local, const Global *parent) {
    Global global = {local->x, local->y, local->z};
    if (parent != NULL) {
        global.x += parent->x;
        global.y += parent->y;
        global.z += parent->z;
    }
    return global;
}

// What a read adds to the checksum: an integer, as a chain of float additions would set the pace.
// The read is volatile because gcc otherwise turns some libraries' loops into slow vector gathers.
static inline uint64_t bits_of(const Position *position) {
    float x = *(const volatile float *)&position->x;
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

// Much arithmetic on little memory.
void simulate_rows(Position *position, const Velocity *velocity, size_t count);

// The sum of the rows' hashes, which depends neither on their order nor on how they are batched.
uint64_t hash_rows(const void *rows, size_t size, size_t count);

// The caller frees each array that these return.
Position *make_positions(size_t count);
Velocity *make_velocities(size_t count);
uint32_t *shuffled_indices(size_t count);

// Puts any library's handles in the order of shuffled_indices.
void shuffle_handles(void *handles, size_t size, size_t count);

// `batch` moves for each pass of each repeat. Every pass gives the same leaves new parents, so the
// tree does not grow more disordered as the sample goes on.
typedef struct tree_move {
    uint32_t leaf;
    uint32_t parent;
} tree_move;
tree_move *make_tree_moves(bench_size size);

// 1 + `passes` lists of `batch` of the `count` handles in `pool`. Each keeps nine tenths of the one
// before, in another order.
void *make_child_lists(bench_size size, const void *pool, size_t handle_size);

#ifdef __cplusplus
}
#endif

#endif
