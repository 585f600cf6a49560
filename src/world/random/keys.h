// Random bits for many entities at once.
#ifndef QUOIN_WORLD_RANDOM_KEYS_H
#define QUOIN_WORLD_RANDOM_KEYS_H

#include <quoin/random.h>

// Replaces each entity by the key of the generator that qn_random_for would give it. Such a key is
// as random as a first draw, at half the cost.
void qn_random_keys_for(const qn_world *world, const qn_random *parent, uint64_t *entities,
                        size_t count);

#endif
