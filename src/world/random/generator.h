// Generators, and deriving one from another.
//
// A generator's words are the blocks of Philox under its key, for the counters whose high half is
// its `sequence_` and whose low half goes up from zero.
#ifndef QUOIN_WORLD_RANDOM_GENERATOR_H
#define QUOIN_WORLD_RANDOM_GENERATOR_H

#include "world/random/philox.h"

#include <quoin/random.h>

// The generator that a label picks among those below `parent`. Two labels never give the same one.
QN_INLINE qn_random qn_random_derive(const qn_random *parent, uint64_t label) {
    // Under another key, so that no number which the parent draws gives a child away.
    qn_philox_block block = qn_philox(~parent->key_, (qn_philox_block){label, parent->sequence_});
    return (qn_random){.key_ = block.low, .sequence_ = block.high};
}

// What stands for an entity wherever its numbers are derived. Nothing else may use its handle for
// that, since in a shard it must be the entity's key.
uint64_t qn_random_label_of(const qn_world *world, qn_entity entity);

#endif
