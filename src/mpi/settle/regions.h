// Cutting the space into one box for each rank, so that each has about as many entities.
#ifndef QUOIN_MPI_SETTLE_REGIONS_H
#define QUOIN_MPI_SETTLE_REGIONS_H

#include "mpi/core/cluster.h"

typedef QN_VECTOR(uint32_t) qn_rank_list;

// Collective. It lays the regions out anew if the loads have come to differ.
bool qn_balance(qn_cluster *cluster, const qn_space_view *space);

uint32_t qn_rank_at(const qn_cluster *cluster, const qn_point *point);

// Replaces `ranks` by the other ranks that have a point within their halo. It has room for all.
void qn_ranks_near(const qn_cluster *cluster, const qn_geometry *geometry, const qn_point *point,
                   qn_rank_list *ranks);

// The part of this rank's region that lies in no other's halo, without its edges.
qn_box qn_interior(const qn_cluster *cluster, const qn_geometry *geometry);

QN_INLINE bool qn_is_inside(const qn_box *box, const qn_point *point) {
    bool is_inside = true;
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        is_inside &= (point->at[axis] > box->low[axis]) & (point->at[axis] < box->high[axis]);
    }
    return is_inside;
}

// Null if the entity has no position.
QN_INLINE const qn_point *qn_point_of(const qn_space_view *space, qn_entity entity) {
    const uint32_t slot = qn_entity_slot(entity);
    const bool is_placed =
        slot / 64 < space->words && (space->placed[slot / 64] >> slot % 64 & 1) != 0;
    return is_placed ? &space->points[slot] : NULL;
}

#endif
