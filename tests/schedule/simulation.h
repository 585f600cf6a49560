// A seeded world with a seeded set of systems and observers, which use all that they declare.
#ifndef QUOIN_TESTS_SIMULATION_H
#define QUOIN_TESTS_SIMULATION_H

#include "support/fixture.h"

typedef struct simulation_result {
    char *dump;        // of the world at the end; the caller frees it
    char trace[32768]; // for each run of a schedule: its status, and digests of all that was seen
    size_t systems;
    size_t batches;
    size_t events;
} simulation_result;

// Fails the test if a debug check reports anything, or if memory leaks.
void simulation_run(int seed, qn_world_desc desc, simulation_result *result);

#endif
