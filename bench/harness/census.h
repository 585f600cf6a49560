// The input of the summary workloads, and their checksum.
#ifndef BENCH_CENSUS_H
#define BENCH_CENSUS_H

#include "data.h"

enum {
    TEAMS = 16
};

typedef struct Team {
    int32_t id;
} Team;

typedef struct Mass {
    float kg;
} Mass;

// In no order that a processor could predict.
static inline Team team_of(size_t i) {
    Team team = {random_health_of(~i - 1).value % TEAMS};
    return team;
}

// Sixty-fourths add up exactly in a double, so the checksums agree however a side adds them.
static inline Mass mass_of(size_t i) {
    Mass mass = {(float)random_health_of(i).value / 64};
    return mass;
}

static inline uint64_t hash_mean(int64_t team, double mean) {
    return (uint64_t)(team + 1) * hash_rows(&mean, sizeof mean, 1);
}

#endif
