// A seeded generator that gives the same numbers on every platform.
#ifndef QUOIN_TESTS_RANDOM_H
#define QUOIN_TESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

// Any state is a good seed: `random_source random = {seed};`.
typedef struct random_source {
    uint64_t state;
} random_source;

uint64_t random_bits(random_source *source);

// From zero up to, but not including, `limit`, which is positive.
int random_below(random_source *source, int limit);

bool random_one_in(random_source *source, int times);

#endif
