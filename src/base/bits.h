// Making and counting masks of 64 bits, in forms that compilers make fast without intrinsics.
#ifndef QUOIN_BASE_BITS_H
#define QUOIN_BASE_BITS_H

#include "base/compiler.h"

// Not every processor can shift each lane of a vector by its own amount, but all can load this.
QN_UNUSED static const uint32_t qn_single_bits[32] = {
    1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,  1U << 7,
    1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13, 1U << 14, 1U << 15,
    1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20, 1U << 21, 1U << 22, 1U << 23,
    1U << 24, 1U << 25, 1U << 26, 1U << 27, 1U << 28, 1U << 29, 1U << 30, 1U << 31};

// Sets `mask` to the bits for which a condition holds. That names the bit as `bit`, and is 0 or 1.
#define QN_BITS_WHERE(mask, bit, condition)                                   \
    do {                                                                      \
        uint32_t low_half = 0;                                                \
        uint32_t high_half = 0;                                               \
        for (size_t lane = 0; lane < 32; lane++) {                            \
            size_t bit = lane;                                                \
            low_half |= qn_single_bits[lane] & (0U - (uint32_t)(condition));  \
            (bit) += 32;                                                      \
            high_half |= qn_single_bits[lane] & (0U - (uint32_t)(condition)); \
        }                                                                     \
        (mask) = (uint64_t)high_half << 32 | low_half;                        \
    } while (0)

QN_INLINE uint32_t qn_bit_count(uint64_t bits) {
    // The sums of each two bits, then of each four and each eight, and then of those.
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    bits = (bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (uint32_t)(bits * UINT64_C(0x0101010101010101) >> 56);
}

#endif
