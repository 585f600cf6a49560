// The input of the workloads that join and inherit, and their checksum.
#ifndef BENCH_SOCIETY_H
#define BENCH_SOCIETY_H

#include "data.h"

enum {
    FRIENDS = 5,
    SHIPS_PER_PLANET = 100,
    FACTIONS = 16,
    BASES = 100,
};

// A number below `limit`, in no order that a processor could predict.
static inline size_t scatter(size_t i, size_t salt, size_t limit) {
    uint64_t bits = (i * 8 + salt + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 32) * 0xBF58476D1CE4E5B9U;
    return (size_t)(bits >> 32) % limit;
}

static inline bool is_among(const uint32_t *numbers, size_t count, size_t number) {
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] == number) {
            return true;
        }
    }
    return false;
}

// FRIENDS different others for each entity. One of them, at any place in the list, is a partner who
// links back, and the rest are random. The caller frees the array.
static inline uint32_t *make_friends(size_t count) {
    uint32_t *order = shuffled_indices(count);
    uint32_t *friends = allocate(count * FRIENDS, sizeof *friends);
    for (size_t place = 0; place < count; place++) {
        size_t i = order[place];
        uint32_t *own = &friends[i * FRIENDS];
        size_t partner = order[(place ^ 1) % count];
        for (size_t link = 0; link < FRIENDS; link++) {
            size_t other = scatter(i, link, count);
            while (other == i || other == partner || is_among(own, link, other)) {
                other = (other + 1) % count;
            }
            own[link] = (uint32_t)other;
        }
        own[scatter(i, FRIENDS, FRIENDS)] = (uint32_t)partner;
    }
    free(order);
    return friends;
}

static inline size_t planet_count(size_t ships) {
    return ships / SHIPS_PER_PLANET + (ships < SHIPS_PER_PLANET);
}

static inline size_t dock_of(size_t ship, size_t planets) {
    return scatter(ship, 0, planets);
}

static inline size_t owner_of_ship(size_t ship) {
    return scatter(ship, 1, FACTIONS);
}

static inline size_t owner_of_planet(size_t planet) {
    return scatter(planet, 2, FACTIONS);
}

// Each faction has four allies.
static inline bool are_allied(size_t a, size_t b) {
    return (a + b) % 4 == 1;
}

static inline size_t base_of(size_t i) {
    return scatter(i, 3, BASES);
}

// What a result adds to the checksum. Each library numbers entities that are spawned in a row
// consecutively, so an entity's number is its handle less the first one's.
static inline uint64_t hash_pair(uint64_t first, uint64_t second) {
    return (first + 1) * (second + 7);
}

#endif
