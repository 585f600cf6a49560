#include "mpi/core/talk.h"

#include "mpi/core/bytes.h"

#include <limits.h>
#include <stdio.h>

enum {
    LARGE_BUFFER = 1 << 20
};

// The greatest of each word is taken. A word is equal on all ranks if that is so for its inverse
// too.
enum {
    FAILED, // how far from the last the first rank is that has
    DIGEST,
    INVERSE_DIGEST,
    RESOURCES,
    INVERSE_RESOURCES,
    HAS_POSTS,
    NEEDS_GHOSTS,
    IS_TANGLED,
    WORDS
};

static void keep_failure(qn_cluster *cluster, qn_status status, const char *message) {
    qn_error *failure = &cluster->shard.failure;
    if (failure->status == QN_OK) {
        failure->status = status;
        (void)snprintf(failure->message, sizeof failure->message, "%s", message);
    }
}

static bool agree_on_failure(qn_cluster *cluster) {
    cluster->agreed = cluster->shard.failure;
    return false;
}

bool qn_meet(qn_cluster *cluster, qn_agenda *agenda) {
    qn_shard *shard = &cluster->shard;
    if (cluster->agreed.status != QN_OK) {
        return false;
    }
    if (shard->has_left_early) {
        keep_failure(cluster, QN_ERROR_STATE,
                     "in a cluster, a loop cannot be left early, since each rank would leave it at "
                     "another entity");
    }
    const uint64_t digest = qn_shard_mix(shard->digest, agenda->purpose);
    uint64_t words[WORDS] = {[FAILED] =
                                 shard->failure.status != QN_OK ? cluster->size - cluster->rank : 0,
                             [DIGEST] = digest,
                             [INVERSE_DIGEST] = ~digest,
                             [RESOURCES] = agenda->resources,
                             [INVERSE_RESOURCES] = ~agenda->resources,
                             [HAS_POSTS] = agenda->has_posts,
                             [NEEDS_GHOSTS] = agenda->needs_ghosts,
                             [IS_TANGLED] = agenda->is_tangled};
    const double start = MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, words, WORDS, MPI_UINT64_T, MPI_MAX, cluster->communicator);
    cluster->stats.waiting_seconds += MPI_Wtime() - start;
    if (words[FAILED] != 0) {
        MPI_Bcast(&shard->failure, sizeof shard->failure, MPI_BYTE,
                  (int)(cluster->size - words[FAILED]), cluster->communicator);
        return agree_on_failure(cluster);
    }
    if (words[DIGEST] != ~words[INVERSE_DIGEST]) {
        keep_failure(
            cluster, QN_ERROR_STATE,
            "the ranks of the cluster have gone different ways: outside loops, all must "
            "register, spawn, change and run the same things in the same order. A variable "
            "that a loop has changed, or the order of `pairs`, differs between them");
        return agree_on_failure(cluster);
    }
    agenda->has_posts = words[HAS_POSTS] != 0;
    agenda->needs_ghosts = words[NEEDS_GHOSTS] != 0;
    agenda->is_tangled = words[IS_TANGLED] != 0;
    agenda->resources_differ = words[RESOURCES] != ~words[INVERSE_RESOURCES];
    return true;
}

bool qn_meet_to(qn_cluster *cluster, qn_purpose purpose) {
    return qn_meet(cluster, &(qn_agenda){.purpose = purpose});
}

bool qn_meet_on(qn_cluster *cluster, bool *flag) {
    qn_agenda agenda = {.purpose = QN_MEET_TO_GO_ON, .has_posts = *flag};
    const bool met = qn_meet(cluster, &agenda);
    *flag = agenda.has_posts;
    return met;
}

void qn_give_up(qn_cluster *cluster) {
    if (cluster->agreed.status == QN_OK) {
        keep_failure(cluster, qn_last_failure(cluster->world),
                     qn_last_error(cluster->world)->message);
        qn_meet_to(cluster, QN_MEET_TO_GO_ON);
    }
}

// The three lists of `counts`.
typedef struct message_sizes {
    int *sent;
    int *received;
    int *received_at;
} message_sizes;

static message_sizes sizes_of(const qn_cluster *cluster) {
    int *counts = cluster->counts;
    const size_t size = cluster->size;
    return (message_sizes){counts, counts + size, counts + 2 * size};
}

static int size_of_message(qn_cluster *cluster, size_t length) {
    if (length > INT_MAX) {
        keep_failure(
            cluster, QN_ERROR_LIMIT,
            "a rank of the cluster would send or receive more than 2 GiB at once; use more "
            "ranks");
        return 0;
    }
    return (int)length;
}

// Any rank may fail here, so they meet again before the bytes go.
static bool make_room_to_receive(qn_cluster *cluster) {
    const message_sizes sizes = sizes_of(cluster);
    size_t total = 0;
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        sizes.received_at[rank] = size_of_message(cluster, total);
        total += (size_t)sizes.received[rank];
    }
    cluster->received.length = 0;
    if (qn_buffer_reserve(&cluster->received, (size_t)size_of_message(cluster, total))) {
        cluster->received.length = total;
    } else {
        keep_failure(cluster, QN_ERROR_MEMORY, "out of memory for what the other ranks send");
    }
    return qn_meet_to(cluster, QN_MEET_TO_GO_ON);
}

bool qn_gather(qn_cluster *cluster, qn_bytes own) {
    const message_sizes sizes = sizes_of(cluster);
    const int length = size_of_message(cluster, own.length);
    if (!qn_meet_to(cluster, QN_MEET_TO_GATHER)) {
        return false;
    }
    double start = MPI_Wtime();
    MPI_Allgather(&length, 1, MPI_INT, sizes.received, 1, MPI_INT, cluster->communicator);
    cluster->stats.waiting_seconds += MPI_Wtime() - start;
    if (!make_room_to_receive(cluster)) {
        return false;
    }
    start = MPI_Wtime();
    MPI_Allgatherv(own.data, length, MPI_BYTE, cluster->received.data, sizes.received,
                   sizes.received_at, MPI_BYTE, cluster->communicator);
    cluster->stats.waiting_seconds += MPI_Wtime() - start;
    cluster->stats.bytes_sent += own.length * (cluster->size - 1);
    return true;
}

// Each round pairs every rank with the one so far ahead and the one so far behind. Most have
// nothing to say to each other, and skip it.
static void send_all(qn_cluster *cluster) {
    const message_sizes sizes = sizes_of(cluster);
    for (uint32_t round = 0; round < cluster->size; round++) {
        const uint32_t to = (cluster->rank + round) % cluster->size;
        const uint32_t from = (cluster->rank + cluster->size - round) % cluster->size;
        qn_buffer *out = &cluster->peers[to].out;
        MPI_Sendrecv(out->data, sizes.sent[to], MPI_BYTE,
                     sizes.sent[to] > 0 ? (int)to : MPI_PROC_NULL, 0,
                     cluster->received.data + sizes.received_at[from], sizes.received[from],
                     MPI_BYTE, sizes.received[from] > 0 ? (int)from : MPI_PROC_NULL, 0,
                     cluster->communicator, MPI_STATUS_IGNORE);
        cluster->stats.bytes_sent += round > 0 ? out->length : 0;
        qn_trim_buffer(out);
    }
}

bool qn_exchange(qn_cluster *cluster) {
    const message_sizes sizes = sizes_of(cluster);
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        sizes.sent[rank] = size_of_message(cluster, cluster->peers[rank].out.length);
    }
    if (!qn_meet_to(cluster, QN_MEET_TO_EXCHANGE)) {
        return false;
    }
    double start = MPI_Wtime();
    MPI_Alltoall(sizes.sent, 1, MPI_INT, sizes.received, 1, MPI_INT, cluster->communicator);
    cluster->stats.waiting_seconds += MPI_Wtime() - start;
    if (!make_room_to_receive(cluster)) {
        return false;
    }
    start = MPI_Wtime();
    send_all(cluster);
    cluster->stats.waiting_seconds += MPI_Wtime() - start;
    return true;
}

qn_bytes qn_received_from(const qn_cluster *cluster, uint32_t rank) {
    const message_sizes sizes = sizes_of(cluster);
    return (qn_bytes){cluster->received.data + sizes.received_at[rank],
                      (size_t)sizes.received[rank]};
}

void qn_trim_buffer(qn_buffer *buffer) {
    buffer->length = 0;
    if (buffer->capacity > LARGE_BUFFER) {
        qn_buffer_free(buffer);
    }
}
