// Giving each rank copies of the entities within its halo.
#ifndef QUOIN_MPI_SETTLE_GHOSTS_H
#define QUOIN_MPI_SETTLE_GHOSTS_H

#include "mpi/core/cluster.h"

// Collective, once every entity is with its owner. It sends only what differs from the last time.
bool qn_refresh_ghosts(qn_cluster *cluster);

// For when the other ranks have dropped all their ghosts.
void qn_forget_ghosts(qn_cluster *cluster);

#endif
