// A cluster's file. docs/internals/cluster.md gives the format.
#ifndef QUOIN_MPI_SNAPSHOT_H
#define QUOIN_MPI_SNAPSHOT_H

#include "mpi/core/cluster.h"

#define QN_CLUSTER_MAGIC "QUOINCL1"

// The file is the magic, its own length, and then blocks. Each begins with its length and checksum.
enum {
    QN_CLUSTER_PREAMBLE = 16,
    QN_BLOCK_PREAMBLE = 16
};

// A component's options in the first block, a bit each.
enum {
    QN_FILE_SPARSE = 1 << 0,
    QN_FILE_HIDES = 1 << 1,
    QN_FILE_RELATION = 1 << 2,
    QN_FILE_MANY = 1 << 3,
    QN_FILE_OWNED = 1 << 4,
    QN_FILE_ACYCLIC = 1 << 5,
};

// A job for qn_run_detached, whose context is the path.
bool qn_save_cluster(qn_cluster *cluster, void *path);

// Replaces the rank's entities by its share of the file. References are left as names. It is not
// collective.
bool qn_load_share(qn_cluster *cluster, const char *path);

// Appends the options and the type by which a file describes a component.
bool qn_describe_component(const qn_component_info *info, qn_buffer *out);

#endif
