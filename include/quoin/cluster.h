// One world spread over the ranks of an MPI job. Link with quoin-mpi.
//
// Every rank makes a world and a cluster for it, and then runs the same program: it registers the
// same components, spawns the same entities and steps. Each rank keeps only the entities of its
// region of a space, and copies of those within the halo around it. The result is the same on any
// number of ranks, and a call for which that cannot hold is refused. docs/reference/cluster.md
// lists those.
//
// A call here is collective unless it says otherwise: all ranks must make it, in the same order,
// outside loops and where the world makes changes at once. The first failure on any rank ends the
// cluster. Its steps and its collective calls then fail on all ranks, with one message.
#ifndef QUOIN_CLUSTER_H
#define QUOIN_CLUSTER_H

#include "base.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_cluster qn_cluster;

typedef struct qn_cluster_desc {
    // The name of the component whose space is partitioned. It may be declared later.
    const char *partition;
    double halo; // the farthest that a search or a link may reach
    // What MPI_Comm_c2f gives for a communicator, or `py2f` in mpi4py. Default: MPI_COMM_WORLD.
    const int *communicator;
} qn_cluster_desc;

// Spreads a world, or returns null on all ranks after reporting why not. The entities that it has
// must be the same on all ranks; each keeps its share, and their handles end. Give the world its
// seed first. If MPI has not been started, this starts it and qn_cluster_destroy ends it. A program
// that starts MPI itself needs MPI_THREAD_SERIALIZED for a world with threads.
QN_API qn_cluster *qn_cluster_create(qn_world *world, const qn_cluster_desc *desc);

// Call it before the world is destroyed. It takes null. The world is left with this rank's part.
QN_API void qn_cluster_destroy(qn_cluster *cluster);

// These six are not collective, and may be called in any system.
QN_API int qn_cluster_rank(const qn_cluster *cluster);
QN_API int qn_cluster_size(const qn_cluster *cluster);

// What stands for an entity on every rank and in every run. Handles differ from rank to rank, so
// compare and order entities by this. Zero for null, and for a handle that has ended.
QN_API uint64_t qn_cluster_key(const qn_cluster *cluster, qn_entity entity);

// Says for which of a batch's entities the code that follows acts. Say so once for each entity,
// before a loop spawns or takes from a random stream, and before a change that another entity's may
// conflict with. `world` is the iterator's. In an ordinary world it does nothing.
QN_API void qn_cluster_act_for(const qn_world *world, qn_entity entity);

// For a binding that runs a query of entities to its end, and only then hands out the rows. What
// comes between these two counts as within that query's loop. One that is not finished is refused.
QN_API void qn_cluster_begin_loop(qn_cluster *cluster);
QN_API void qn_cluster_end_loop(qn_cluster *cluster, bool is_finished);

// Has the copies of other ranks' entities carry a component that no query reads of them.
QN_API qn_status qn_cluster_share(qn_cluster *cluster, qn_component component);

// Applies the changes that wait, and brings the borders up to date. Steps and loops do so
// themselves.
QN_API qn_status qn_cluster_sync(qn_cluster *cluster);

// Replaces `*flag` by whether it is set on any rank, as for a request to stop.
QN_API qn_status qn_cluster_any(qn_cluster *cluster, bool *flag);

// Ends the cluster for a failure of the program's own. It is not collective: the other ranks hear
// of it in their next collective call, and it waits until then.
QN_API void qn_cluster_fail(qn_cluster *cluster, const char *message);

// The failure that has ended the cluster, which is the same on all ranks; or null. Not collective.
QN_API const qn_error *qn_cluster_failure(const qn_cluster *cluster);

// A hash of all entities, by their keys, and of the resources. It does not depend on the number of
// ranks, and is not that of qn_world_hash.
QN_API qn_status qn_cluster_hash(qn_cluster *cluster, uint64_t *hash);

// All ranks write one file side by side, at `path` with ".part" after it, and then rename it. So
// whatever fails or is killed, the file at `path` is whole.
QN_API qn_status qn_cluster_save(qn_cluster *cluster, const char *path);

// Replaces all entities and resources by those of such a file, from any number of ranks. Each rank
// reads a share. Components that the world lacks are registered, and the others must be as they
// were.
QN_API qn_status qn_cluster_load(qn_cluster *cluster, const char *path);

// Loads all of such a file into an ordinary world that has no entities, and does not use MPI. After
// a failure the world is cleared.
QN_API qn_status qn_cluster_load_whole(qn_world *world, const char *path);

typedef struct qn_rank_stats {
    uint64_t entities; // its own, now
    uint64_t ghosts;   // its copies of other ranks' entities, now
    uint64_t migrated; // entities that it has handed over
    uint64_t bytes_sent;
    uint64_t exchanges;      // times that the borders were brought up to date
    uint64_t balances;       // times that the regions were laid out
    double exchange_seconds; // spent on that and on changes, without waiting
    double waiting_seconds;  // spent within MPI
} qn_rank_stats;

// Gives every rank's figures, in an array with room for qn_cluster_size of them.
QN_API qn_status qn_cluster_stats(qn_cluster *cluster, qn_rank_stats *ranks);

QN_END_DECLARATIONS

#endif
