#include "random.h"

// SplitMix64.
uint64_t random_bits(random_source *source) {
    source->state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = source->state;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

int random_below(random_source *source, int limit) {
    return (int)(random_bits(source) % (uint64_t)limit);
}

bool random_one_in(random_source *source, int times) {
    return random_below(source, times) == 0;
}
