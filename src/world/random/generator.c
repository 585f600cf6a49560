// Drawing from a generator. Saved worlds rely on these numbers, so no method here may change.
#include "world/random/generator.h"

#include "world/shard/rules.h"

#include <assert.h>
#include <math.h>

uint64_t qn_random_label_of(const qn_world *world, qn_entity entity) {
    return QN_UNLIKELY(world->core_->shard != NULL) ? qn_shard_key(world, entity) : entity;
}

qn_random qn_random_for(const qn_world *world, const qn_random *parent, qn_entity entity) {
    return qn_random_derive(parent, qn_random_label_of(world, entity));
}

uint64_t qn_random_bits(qn_random *random) {
    uint64_t number = random->drawn_++;
    if (number % 2 == 1) {
        return random->spare_;
    }
    qn_philox_block block =
        qn_philox(random->key_, (qn_philox_block){number / 2, random->sequence_});
    random->spare_ = block.high;
    return block.low;
}

// From zero to `most`. Taking just enough bits, and trying again if they are too much, has no bias
// and needs fewer than two tries on average.
static uint64_t draw_up_to(qn_random *random, uint64_t most) {
    uint64_t mask = most;
    for (int shift = 1; shift < 64; shift *= 2) {
        mask |= mask >> shift;
    }
    uint64_t drawn = qn_random_bits(random) & mask;
    while (drawn > most) {
        drawn = qn_random_bits(random) & mask;
    }
    return drawn;
}

int64_t qn_random_int(qn_random *random, int64_t low, int64_t high) {
    // The span may not fit a signed integer, so the sums are made in unsigned ones.
    uint64_t least = (uint64_t)QN_MIN(low, high);
    uint64_t drawn = least + draw_up_to(random, (uint64_t)QN_MAX(low, high) - least);
    int64_t result;
    memcpy(&result, &drawn, sizeof result);
    return result;
}

double qn_random_float(qn_random *random) {
    return (double)(qn_random_bits(random) >> 11) * 0x1p-53;
}

// The C library's logarithm differs between platforms in its last bit. This one uses only
// operations that IEEE 754 defines exactly.
static double portable_log(double x) {
    assert(x > 0);
    int exponent;
    double fraction = frexp(x, &exponent);
    if (fraction < 0.7071067811865476) {
        fraction *= 2;
        exponent--;
    }
    // log(f) is 2 (z + z^3/3 + z^5/5 + ...). Here |z| < 0.172, so eleven terms fill a double.
    static const double factors[] = {1.0 / 21, 1.0 / 19, 1.0 / 17, 1.0 / 15, 1.0 / 13, 1.0 / 11,
                                     1.0 / 9,  1.0 / 7,  1.0 / 5,  1.0 / 3,  1};
    double z = (fraction - 1) / (fraction + 1);
    double sum = 0;
    for (size_t i = 0; i < QN_COUNT_OF(factors); i++) {
        sum = sum * (z * z) + factors[i];
    }
    return 2 * z * sum + exponent * 0.6931471805599453;
}

// Marsaglia's polar method, from a point in the unit circle.
double qn_random_normal(qn_random *random, double mean, double deviation) {
    for (;;) {
        double x = 2 * qn_random_float(random) - 1;
        double y = 2 * qn_random_float(random) - 1;
        double square = x * x + y * y;
        if (square > 0 && square < 1) {
            return mean + deviation * (x * sqrt(-2 * portable_log(square) / square));
        }
    }
}

bool qn_random_chance(qn_random *random, double probability) {
    return qn_random_float(random) < probability;
}

static void swap_items(char *first, char *second, size_t size) {
    for (size_t i = 0; i < size; i++) {
        char kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
}

// Fisher and Yates: each place from the last takes one of the items that are left.
void qn_random_shuffle(qn_random *random, void *items, size_t count, size_t size) {
    char *bytes = items;
    for (size_t left = count; left > 1; left--) {
        size_t chosen = (size_t)draw_up_to(random, left - 1);
        swap_items(bytes + (left - 1) * size, bytes + chosen * size, size);
    }
}

void qn_random_fill_ints(qn_random *random, int64_t *values, size_t count, int64_t low,
                         int64_t high) {
    for (size_t i = 0; i < count; i++) {
        values[i] = qn_random_int(random, low, high);
    }
}

void qn_random_fill_floats(qn_random *random, double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] = qn_random_float(random);
    }
}

void qn_random_fill_normals(qn_random *random, double *values, size_t count, double mean,
                            double deviation) {
    for (size_t i = 0; i < count; i++) {
        values[i] = qn_random_normal(random, mean, deviation);
    }
}
