// Catching up: the one place where entities are born, change owners and die.
#ifndef QUOIN_MPI_SETTLE_SETTLE_H
#define QUOIN_MPI_SETTLE_SETTLE_H

#include "mpi/core/cluster.h"

typedef bool qn_cluster_job(qn_cluster *cluster, void *context);

// Runs a collective job while the shard is detached. If that fails on any rank, all come to agree
// on the failure, and report it.
bool qn_run_detached(qn_cluster *cluster, qn_cluster_job *job, void *context);

// Within such a job: see `catch_up` of qn_shard_calls.
bool qn_settle(qn_cluster *cluster, bool ghosts);

#endif
