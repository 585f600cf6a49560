// A seeded world with a seeded set of systems and observers, which use all that they declare.
#ifndef QUOIN_TESTS_SIMULATION_H
#define QUOIN_TESTS_SIMULATION_H

#include "fixture.h"

typedef struct simulation_result {
    char *dump;        // of the world at the end; the caller frees it
    char trace[32768]; // for each run of a schedule: its status, and digests of all that was seen
    size_t systems;
    size_t batches;
    size_t events;
} simulation_result;

// Fails the test if a debug check reports anything, or if memory leaks.
void simulation_run(int seed, qn_world_desc desc, simulation_result *result);

// The same a step at a time. Closing fills in the dump.
typedef struct simulation simulation;
simulation *simulation_open(int seed, qn_world_desc desc, simulation_result *result);
qn_world *simulation_world(const simulation *run);
void simulation_step(simulation *run);
void simulation_close(simulation *run);

// Empties the trace, and makes the systems forget all that they remember outside the world. What
// they do next follows from the world and `input`.
void simulation_forget(simulation *run, uint64_t input);

#endif
