// Twins: two entities that loops have spawned, and whose keys are the same by chance.
//
// Those that come to one rank show in its index, or in the count of its ghosts. Far apart they do
// no harm, unless the world is tangled: then links, references and deaths go by keys at any
// distance.
#ifndef QUOIN_MPI_SETTLE_TWINS_H
#define QUOIN_MPI_SETTLE_TWINS_H

#include "mpi/core/cluster.h"

// Keeps the key of one of the rank's own entities for the next check, if it could have a twin.
bool qn_note_key(qn_cluster *cluster, uint64_t key);
bool qn_note_all_keys(qn_cluster *cluster);

// Collective. Every rank looks for the others' noted keys among its own.
bool qn_check_noted_keys(qn_cluster *cluster);

#endif
