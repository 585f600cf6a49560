// A rank's state. docs/internals/cluster.md has the design.
//
// All work on entities is done while the world is detached from its shard, and so an ordinary one.
// Meanwhile every reference in a value is a name. A function that returns false has reported why.
#ifndef QUOIN_MPI_CORE_CLUSTER_H
#define QUOIN_MPI_CORE_CLUSTER_H

#include "sdk/bytes.h"
#include "sdk/shard.h"
#include "state/replica/edit.h"

#include <quoin/cluster.h>
#include <quoin/wire.h>

#include <mpi.h>

// Of an entity's holder, beside the rank that owns it.
#define QN_HOLDER_STUB (UINT32_C(1) << 31)
#define QN_HOLDER_UNKNOWN (QN_HOLDER_STUB - 1)

typedef QN_VECTOR(qn_entity) qn_entity_list;
typedef QN_VECTOR(const qn_component_info *) qn_info_list;

// What is kept for each rank, this one included.
typedef struct qn_peer_rank {
    qn_buffer out;    // for the next exchange
    qn_buffer posts;  // for the next catching up
    qn_buffer ghosts; // the records that it has of this rank's entities
    qn_map offsets;   // of those, by key
} qn_peer_rank;

// A box of the space, and the ranks that share it. Its first half follows it in the list.
typedef struct qn_region {
    qn_box box;
    uint32_t first_rank;
    uint32_t rank_count;
    uint32_t axis;
    double cut;
} qn_region;

struct qn_cluster {
    qn_shard shard;
    qn_world *world;
    const qn_index_ *index; // the world's, which the debug checks hide while systems run
    char partition[QN_MAX_NAME + 1];

    MPI_Comm communicator;
    uint32_t rank;
    uint32_t size;
    bool has_started_mpi;
    qn_error agreed; // the failure that all ranks know of, after which none calls MPI
    qn_peer_rank *peers;
    int *counts;        // three for each rank
    qn_buffer received; // by the last exchange or gathering
    qn_buffer scratch;

    // The components in the order registered, which gives their numbers in records.
    qn_info_list infos;
    qn_map numbers;
    qn_info_list relations;
    qn_info_list referrers; // those whose values have references
    uint64_t infos_revision;
    uint64_t infos_digest;
    QN_VECTOR(qn_component) listed; // of the entity at hand

    QN_VECTOR(uint32_t) holders; // by slot
    qn_map slots;                // by key; see qn_find_key
    bool finds_all;
    bool is_tangled; // entities may have links or references; the same on all ranks
    size_t present;  // entities with a key
    size_t owned;
    qn_entity_list stubs; // and some that were
    qn_replica_edit edit;

    qn_buffer births;    // records of what this rank is to spawn
    qn_map unborn;       // the keys of those that loops have spawned
    qn_buffer unchecked; // those keys, in a tangled world, until all ranks have seen them
    uint64_t settled;    // the last key of common code's that has been spawned
    qn_entity_list dying;
    qn_map dead; // the keys of those that have died in this catching up, on any rank

    bool resends_ghosts; // whole, at the next refresh

    qn_region *regions;
    uint64_t balanced_count; // of all entities, when the regions were laid out
    uint64_t balanced_at;    // and of exchanges

    qn_rank_stats stats;
};

QN_INLINE const qn_heap *qn_cluster_heap(const qn_cluster *cluster) {
    return qn_world_heap(cluster->world);
}

QN_INLINE bool qn_cluster_reserve_map(const qn_cluster *cluster, qn_map *map, size_t more) {
    return qn_map_reserve(qn_cluster_heap(cluster), map, map->count + more) ||
           qn_no_memory(cluster->world);
}

// Reports, and returns false.
#define qn_cluster_refuse(cluster, ...) \
    (qn_fail((cluster)->world, QN_ERROR_STATE, __VA_ARGS__), false)

#endif
