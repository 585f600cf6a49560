// Despawning, with all that an entity owns on any rank.
#ifndef QUOIN_MPI_SETTLE_DEATHS_H
#define QUOIN_MPI_SETTLE_DEATHS_H

#include "mpi/core/cluster.h"

// Collective. It empties `dying`. Where entities may have links or references, all ranks hear of
// each death, and have its key in `dead`.
bool qn_bury_dying(qn_cluster *cluster);

#endif
