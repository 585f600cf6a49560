// Changes on their way to the entities' owners.
#ifndef QUOIN_MPI_SETTLE_POSTS_H
#define QUOIN_MPI_SETTLE_POSTS_H

#include "mpi/core/cluster.h"

// Keeps a change for the next catching up. Unlike the rest, it runs while the shard is attached.
bool qn_keep_post(qn_cluster *cluster, const qn_world *world, const qn_post *post);

// Collective. It spawns and changes entities, and lists in `dying` those that are to be despawned.
bool qn_deliver_posts(qn_cluster *cluster);

void qn_drop_posts(qn_cluster *cluster);

#endif
