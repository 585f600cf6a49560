// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"
// (SC11). For each key it is a permutation of 128-bit counters, so any part of any sequence can be
// had without the rest.
#ifndef QUOIN_WORLD_RANDOM_PHILOX_H
#define QUOIN_WORLD_RANDOM_PHILOX_H

#include "base/compiler.h"

#define QN_PHILOX_ROUNDS 10
#define QN_PHILOX_FIRST_FACTOR UINT32_C(0xd2511f53)
#define QN_PHILOX_SECOND_FACTOR UINT32_C(0xcd9e8d57)
#define QN_PHILOX_FIRST_BUMP UINT32_C(0x9e3779b9) // added to the key after each round
#define QN_PHILOX_SECOND_BUMP UINT32_C(0xbb67ae85)

// Four words of 32 bits, the first in the lower half of `low`.
typedef struct qn_philox_block {
    uint64_t low;
    uint64_t high;
} qn_philox_block;

QN_INLINE qn_philox_block qn_philox(uint64_t key, qn_philox_block counter) {
    uint32_t keys[2] = {(uint32_t)key, (uint32_t)(key >> 32)};
    uint32_t words[4] = {(uint32_t)counter.low, (uint32_t)(counter.low >> 32),
                         (uint32_t)counter.high, (uint32_t)(counter.high >> 32)};
    for (int round = 0; round < QN_PHILOX_ROUNDS; round++) {
        uint64_t first = (uint64_t)QN_PHILOX_FIRST_FACTOR * words[0];
        uint64_t second = (uint64_t)QN_PHILOX_SECOND_FACTOR * words[2];
        words[0] = (uint32_t)(second >> 32) ^ words[1] ^ keys[0];
        words[1] = (uint32_t)second;
        words[2] = (uint32_t)(first >> 32) ^ words[3] ^ keys[1];
        words[3] = (uint32_t)first;
        keys[0] += QN_PHILOX_FIRST_BUMP;
        keys[1] += QN_PHILOX_SECOND_BUMP;
    }
    return (qn_philox_block){(uint64_t)words[1] << 32 | words[0],
                             (uint64_t)words[3] << 32 | words[2]};
}

#endif
