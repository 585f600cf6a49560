// Handing entities over to the ranks where they now live.
#ifndef QUOIN_MPI_SETTLE_MIGRATE_H
#define QUOIN_MPI_SETTLE_MIGRATE_H

#include "mpi/core/cluster.h"

// Collective. It joins each family on one rank, balances the regions, and moves each family to the
// region of its head.
bool qn_migrate(qn_cluster *cluster);

#endif
