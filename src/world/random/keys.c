#include "world/random/keys.h"

#include "world/core/core.h"
#include "world/random/generator.h"

#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)
#include <immintrin.h>

enum {
    KEY_LANES = 4,
    // Each round waits for the one before, so this many vectors take their rounds side by side.
    KEY_VECTORS = 3,
    KEYS_A_PASS = KEY_LANES * KEY_VECTORS
};

// qn_philox in vectors, which compilers do not manage well. Each word is the lower
// half of a lane; a multiplication reads no more, so the upper half may hold anything. Returns how
// many labels it has replaced.
__attribute__((target("avx2"))) static size_t derive_keys_by_avx2(const qn_random *parent,
                                                                  uint64_t *labels, size_t count) {
    const __m256i first_factor = _mm256_set1_epi64x(QN_PHILOX_FIRST_FACTOR);
    const __m256i second_factor = _mm256_set1_epi64x(QN_PHILOX_SECOND_FACTOR);
    const __m256i sequence = _mm256_set1_epi64x((long long)parent->sequence_);
    __m256i keys[QN_PHILOX_ROUNDS][2];
    for (uint32_t round = 0; round < QN_PHILOX_ROUNDS; round++) {
        const uint64_t key = ~parent->key_;
        keys[round][0] = _mm256_set1_epi64x((uint32_t)key + round * QN_PHILOX_FIRST_BUMP);
        keys[round][1] = _mm256_set1_epi64x((uint32_t)(key >> 32) + round * QN_PHILOX_SECOND_BUMP);
    }
    size_t done = 0;
    for (; done + KEYS_A_PASS <= count; done += KEYS_A_PASS) {
        __m256i vectors[KEY_VECTORS][4];
        for (size_t i = 0; i < KEY_VECTORS; i++) {
            __m256i *words = vectors[i];
            words[0] = _mm256_loadu_si256((const void *)(labels + done + i * KEY_LANES));
            words[1] = _mm256_srli_epi64(words[0], 32);
            words[2] = sequence;
            words[3] = _mm256_srli_epi64(sequence, 32);
        }
        for (int round = 0; round < QN_PHILOX_ROUNDS; round++) {
            for (size_t i = 0; i < KEY_VECTORS; i++) {
                __m256i *words = vectors[i];
                const __m256i first = _mm256_mul_epu32(words[0], first_factor);
                const __m256i second = _mm256_mul_epu32(words[2], second_factor);
                words[0] = _mm256_srli_epi64(second, 32) ^ (words[1] ^ keys[round][0]);
                words[1] = second;
                words[2] = _mm256_srli_epi64(first, 32) ^ (words[3] ^ keys[round][1]);
                words[3] = first;
            }
        }
        for (size_t i = 0; i < KEY_VECTORS; i++) {
            const __m256i high = _mm256_slli_epi64(vectors[i][1], 32);
            _mm256_storeu_si256((void *)(labels + done + i * KEY_LANES),
                                _mm256_blend_epi32(vectors[i][0], high, 0xaa));
        }
    }
    return done;
}

static size_t derive_keys_in_vectors(const qn_random *parent, uint64_t *labels, size_t count) {
    const bool helps = count >= KEYS_A_PASS && __builtin_cpu_supports("avx2");
    return helps ? derive_keys_by_avx2(parent, labels, count) : 0;
}
#else
#define derive_keys_in_vectors(parent, labels, count) 0
#endif

void qn_random_keys_for(const qn_world *world, const qn_random *parent, uint64_t *entities,
                        size_t count) {
    uint64_t *labels = entities;
    // Anywhere else an entity is its own label.
    if (world->core_->shard != NULL) {
        for (size_t i = 0; i < count; i++) {
            labels[i] = qn_random_label_of(world, entities[i]);
        }
    }
    for (size_t i = derive_keys_in_vectors(parent, labels, count); i < count; i++) {
        labels[i] = qn_random_derive(parent, labels[i]).key_;
    }
}
