// The inputs of the workloads on indexes and neighbours.
#ifndef BENCH_CROWD_H
#define BENCH_CROWD_H

#include "data.h"

#include <math.h>

// Each number has its own id, and they are scattered over all 32 bits.
static inline int32_t id_of(size_t number) {
    uint32_t bits = (uint32_t)number * 0x9E3779B1U;
    bits = (bits ^ bits >> 15) * 0x85EBCA6BU;
    return (int32_t)(bits ^ bits >> 13);
}

// A place in a square that wraps. All coordinates are sixteenths, so that distances are exact in
// any precision, and the checksums agree.
typedef struct Spot {
    float x, y;
} Spot;

#define SIGHT 10.0F

// The side of the square in which each of `count` has about 20 others in sight.
static inline float side_for(size_t count) {
    return floorf(sqrtf((float)count * 3.1416F * SIGHT * SIGHT / 20));
}

static inline Spot spot_of(size_t i, float side) {
    uint32_t steps = (uint32_t)side * 16;
    Spot spot = {(float)((uint32_t)id_of(2 * i + 1) % steps) / 16,
                 (float)((uint32_t)id_of(2 * i + 2) % steps) / 16};
    return spot;
}

static inline void drift_rows(Spot *spots, size_t count, float side) {
    for (size_t i = 0; i < count; i++) {
        float x = spots[i].x + (float)(i & 15) / 16;
        float y = spots[i].y + (float)(i >> 4 & 15) / 16;
        spots[i].x = x - (x >= side ? side : 0);
        spots[i].y = y - (y >= side ? side : 0);
    }
}

// What a pair adds to the checksum, by the numbers that its two were made with.
static inline uint64_t pair_hash(size_t a, size_t b) {
    return (uint64_t)(uint32_t)id_of(a) * (uint32_t)id_of(b + 1);
}

#endif
