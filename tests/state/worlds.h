// Comparing worlds, and carrying one into another.
#ifndef QUOIN_TESTS_WORLDS_H
#define QUOIN_TESTS_WORLDS_H

#include "support/fixture.h"

#include <quoin/snapshot.h>
#include <quoin/state.h>

enum {
    SEEDS = 6
};

// QUOIN_SEEDS from the environment, or else SEEDS.
int seed_count(void);

uint64_t hash_of(const qn_world *world);

// By both the comparison and the hash.
void assert_same_state(const qn_world *first, const qn_world *second);

// Bytes that the caller frees with free.
qn_bytes snapshot_of(const qn_world *world, bool compress);

qn_status load_bytes(qn_world *world, qn_bytes bytes, qn_snapshot_load_desc desc);

// Saves one world and loads it into another.
qn_status carry(const qn_world *from, qn_world *to, qn_snapshot_load_desc desc);

#endif
