// Digests that tell whether two exports of a model say the same. Saved games hold some, so the
// arithmetic must not change.
#ifndef QUOIN_SCENE_COMMON_DIGEST_H
#define QUOIN_SCENE_COMMON_DIGEST_H

#include "scene/common/load.h"

#include <math.h>

static inline uint64_t qn_digest(uint64_t digest, uint64_t word) {
    digest = ((digest ^ word) + 1) * UINT64_C(0x9e3779b97f4a7c15);
    digest = (digest ^ (digest >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ (digest >> 32);
}

static inline uint64_t qn_digest_text(uint64_t digest, const char *text, size_t length) {
    return qn_digest(digest, qn_hash_text(text, length));
}

// Exports differ in their last digits, so a number counts to about a thousandth.
static inline uint64_t qn_digest_number(uint64_t digest, double number) {
    double rounded = round(number * 1024) + 0.0; // adding zero takes the sign off a negative zero
    uint64_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return qn_digest(digest, bits);
}

#endif
