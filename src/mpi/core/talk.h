// What the ranks do together.
//
// Each such act begins with a meeting, which is always the same MPI call. So a rank that has
// failed, or has gone another way, meets the others wherever they are, and nobody waits for ever.
#ifndef QUOIN_MPI_CORE_TALK_H
#define QUOIN_MPI_CORE_TALK_H

#include "mpi/core/cluster.h"

typedef enum qn_purpose {
    QN_MEET_TO_BEGIN,
    QN_MEET_TO_CATCH_UP,
    QN_MEET_TO_GATHER,
    QN_MEET_TO_EXCHANGE,
    QN_MEET_TO_GO_ON,
    QN_MEET_TO_SAVE,
    QN_MEET_TO_END,
} qn_purpose;

// Each flag becomes whether it is set on any rank.
typedef struct qn_agenda {
    qn_purpose purpose;
    bool has_posts;
    bool needs_ghosts;
    bool is_tangled;
    uint64_t resources; // a hash of them, or zero
    bool resources_differ;
} qn_agenda;

// These return false without a report. The cluster has then `agreed` on a failure.
bool qn_meet(qn_cluster *cluster, qn_agenda *agenda);
bool qn_meet_to(qn_cluster *cluster, qn_purpose purpose);

// Replaces the flag by whether it is set on any rank.
bool qn_meet_on(qn_cluster *cluster, bool *flag);

// Leaves all ranks' bytes in `received`, in the order of the ranks.
bool qn_gather(qn_cluster *cluster, qn_bytes own);

// Sends each peer's `out` and empties it. qn_received_from gives what came.
bool qn_exchange(qn_cluster *cluster);
qn_bytes qn_received_from(const qn_cluster *cluster, uint32_t rank);

// Empties a buffer, and frees it if it is large.
void qn_trim_buffer(qn_buffer *buffer);

// Tells the other ranks of the world's last failure, unless the cluster has had one before.
void qn_give_up(qn_cluster *cluster);

#endif
