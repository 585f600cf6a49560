// Digests that tell whether two exports of a model say the same. None outlasts a reload.
#ifndef QUOIN_SCENE_MATCH_DIGEST_H
#define QUOIN_SCENE_MATCH_DIGEST_H

#include "scene/record/keys.h"

#include <xxhash.h>

static inline uint64_t qn_digest_text(uint64_t digest, const char *text, size_t length) {
    return XXH3_64bits_withSeed(text, length, digest);
}

static inline uint64_t qn_digest(uint64_t digest, uint64_t word) {
    return XXH3_64bits_withSeed(&word, sizeof word, digest);
}

static inline uint64_t qn_digest_number(uint64_t digest, double number) {
    return qn_digest(digest, qn_rounded_bits(number));
}

#endif
