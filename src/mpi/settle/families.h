// Where an entity lives. One with a position lives there. One without follows the entity that owns
// it, and with that makes a family, which is always on one rank and is copied whole. A family whose
// head has no position is copied to all ranks.
#ifndef QUOIN_MPI_SETTLE_FAMILIES_H
#define QUOIN_MPI_SETTLE_FAMILIES_H

#include "mpi/core/cluster.h"

QN_INLINE bool qn_view_partition(const qn_cluster *cluster, qn_space_view *space) {
    return qn_view_space(cluster->world, cluster->shard.space, space) == QN_OK;
}

// The entity that this one follows, or null for the head of a family.
qn_entity qn_leader_of(const qn_cluster *cluster, const qn_space_view *space, qn_entity entity);

// Appends an entity of this rank's own, and all of those that follow it.
bool qn_list_family(const qn_cluster *cluster, const qn_space_view *space, qn_entity head,
                    qn_entity_list *family);

// Collective, once the ghosts are there. It refuses a link that is longer than the halo, notes
// which relations cross borders, and puts each entity's sources in the order of their keys.
bool qn_check_links(qn_cluster *cluster);

// Only the last of that.
bool qn_order_sources(qn_cluster *cluster);

#endif
