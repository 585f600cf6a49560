// A world's named streams, and the generators that updates and shuffled queries draw from.
//
// A generator is derived from the seed, the stream's name, and either the number of the step or
// how many the stream has handed out. So those counts are all the state that there is.
#ifndef QUOIN_WORLD_RANDOM_STREAMS_H
#define QUOIN_WORLD_RANDOM_STREAMS_H

#include "world/core/core.h"
#include "world/random/generator.h"

// For one run of something that draws for each entity, the first gives the generator and changes
// nothing. The second must follow, with the run's world, so that the next run gets another.
//
// Systems that run side by side cannot share a count. Theirs follows from the step and the system's
// name, and is the same for all runs in the system's turn.
qn_random qn_random_peek(const qn_world *world, const char *stream);
qn_status qn_random_advance(qn_world *world, const char *stream);

// Whether the world has the resource, and that holds nothing but a seed.
bool qn_random_is_only_seeded(const qn_core *core);

#endif
