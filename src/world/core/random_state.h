// What a world keeps of its random streams beside their resource; see world/random/streams.h.
#ifndef QUOIN_WORLD_CORE_RANDOM_STATE_H
#define QUOIN_WORLD_CORE_RANDOM_STATE_H

#include <quoin/declare.h>

// `taken` counts the generators that the stream has handed out.
QN_COMPONENT(QuoinStream, (qn_string, name), (uint64_t, taken));

// The streams are in order of name, so the order in which they were first used leaves no trace.
QN_COMPONENT(QuoinRandom, (uint64_t, seed), (QuoinStream, streams, QN_LIST));

typedef struct qn_random_state {
    uint64_t first_seed; // for as long as the world lacks the resource
    // The resource's value while its first set waits in a queue, since draws cannot wait.
    QuoinRandom waiting;
    bool is_waiting;
} qn_random_state;

#endif
