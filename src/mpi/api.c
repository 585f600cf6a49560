// The public calls on a cluster that has been made.
#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/records.h"
#include "mpi/core/references.h"
#include "mpi/core/talk.h"
#include "mpi/settle/ghosts.h"
#include "mpi/settle/posts.h"
#include "mpi/settle/settle.h"
#include "mpi/snapshot.h"

#include <stdio.h>

static qn_status run_job(qn_cluster *cluster, qn_cluster_job *job, void *context) {
    return qn_run_detached(cluster, job, context) ? QN_OK : cluster->agreed.status;
}

int qn_cluster_rank(const qn_cluster *cluster) {
    return (int)cluster->rank;
}

int qn_cluster_size(const qn_cluster *cluster) {
    return (int)cluster->size;
}

uint64_t qn_cluster_key(const qn_cluster *cluster, qn_entity entity) {
    return qn_shard_key(cluster->world, entity);
}

void qn_cluster_act_for(const qn_world *world, qn_entity entity) {
    if (qn_shard_of(world) != NULL && qn_shard_is_local(world)) {
        qn_shard_act_for(world, entity);
    }
}

void qn_cluster_begin_loop(qn_cluster *cluster) {
    if (qn_shard_is_local(cluster->world)) {
        qn_shard_refuse(cluster->world, "in a cluster, a loop cannot begin within another");
        return;
    }
    cluster->shard.loop = cluster;
}

// The end of its system may have closed it already.
void qn_cluster_end_loop(qn_cluster *cluster, bool is_finished) {
    qn_shard *shard = &cluster->shard;
    if (shard->loop != cluster) {
        return;
    }
    shard->loop = NULL;
    shard->has_left_early |= !is_finished;
    qn_shard_act_for(cluster->world, 0);
    for (uint32_t i = 0; i < QN_SHARD_COMPONENTS; i++) {
        shard->marks[i] &= (uint8_t)~QN_SHARD_READ;
    }
}

static bool share_job(qn_cluster *cluster, void *context) {
    const qn_component *component = context;
    const uint32_t number = qn_map_get(&cluster->numbers, component->id);
    if (number == QN_NO_INDEX) {
        qn_fail(cluster->world, QN_ERROR_NOT_FOUND, "cannot share %s: it is not registered",
                component->name != NULL ? component->name : "a component");
        return false;
    }
    qn_shard *shard = &cluster->shard;
    shard->digest = qn_shard_mix(shard->digest, component->id);
    shard->needs_ghosts |= (shard->marks[number] & QN_SHARD_SHARED) == 0;
    shard->marks[number] |= QN_SHARD_SHARED;
    return true;
}

qn_status qn_cluster_share(qn_cluster *cluster, qn_component component) {
    return run_job(cluster, share_job, &component);
}

// A rank may fail in the last steps of a catching up, which the others would not hear of otherwise.
static bool sync_job(qn_cluster *cluster, void *unused) {
    (void)unused;
    return qn_settle(cluster, true) && qn_meet_to(cluster, QN_MEET_TO_GO_ON);
}

qn_status qn_cluster_sync(qn_cluster *cluster) {
    return run_job(cluster, sync_job, NULL);
}

static bool any_job(qn_cluster *cluster, void *flag) {
    return qn_meet_on(cluster, flag);
}

qn_status qn_cluster_any(qn_cluster *cluster, bool *flag) {
    return run_job(cluster, any_job, flag);
}

void qn_cluster_fail(qn_cluster *cluster, const char *message) {
    qn_error *failure = &cluster->shard.failure;
    message = message != NULL ? message : "the program has failed";
    // A script's error may be a refusal with the place where it happened.
    if (failure->status == QN_OK ||
        (cluster->agreed.status == QN_OK && message != failure->message &&
         strstr(message, failure->message) != NULL)) {
        failure->status = failure->status != QN_OK ? failure->status : QN_ERROR_INVALID;
        (void)snprintf(failure->message, sizeof failure->message, "%s", message);
    }
    qn_give_up(cluster);
}

const qn_error *qn_cluster_failure(const qn_cluster *cluster) {
    return cluster->agreed.status != QN_OK ? &cluster->agreed : NULL;
}

// The hashes of the entities are added up, which gives the same in any order.
static bool hash_own(qn_cluster *cluster, uint64_t *sum) {
    if (cluster->rank == 0 && !qn_hash_entity(cluster, 0, sum)) {
        return false;
    }
    QN_FOR_ENTITIES(entity, cluster) {
        uint64_t hash = 0;
        if (qn_is_own(cluster, entity) && !qn_hash_entity(cluster, entity, &hash)) {
            return false;
        }
        *sum += hash;
    }
    return true;
}

static bool hash_job(qn_cluster *cluster, void *context) {
    uint64_t own = 0;
    if (!qn_settle(cluster, true) || !qn_name_all_references(cluster, false) ||
        !hash_own(cluster, &own) || !qn_resolve_all_references(cluster) ||
        !qn_gather(cluster, (qn_bytes){(const uint8_t *)&own, sizeof own})) {
        return false;
    }
    uint64_t *hash = context;
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        memcpy(&own, qn_received_from(cluster, rank).data, sizeof own);
        *hash += own;
    }
    return true;
}

qn_status qn_cluster_hash(qn_cluster *cluster, uint64_t *hash) {
    *hash = 0;
    return run_job(cluster, hash_job, hash);
}

static qn_status run_file_job(qn_cluster *cluster, qn_cluster_job *job, const char *path) {
    if (path == NULL) {
        qn_shard_refuse(cluster->world, "a cluster's snapshot needs a path");
    } else {
        cluster->shard.digest =
            qn_bytes_hash((qn_bytes){(const uint8_t *)path, strlen(path)}, cluster->shard.digest);
    }
    return run_job(cluster, job, (void *)path);
}

qn_status qn_cluster_save(qn_cluster *cluster, const char *path) {
    return run_file_job(cluster, qn_save_cluster, path);
}

static bool load_job(qn_cluster *cluster, void *path) {
    if (!qn_meet_to(cluster, QN_MEET_TO_GO_ON) || !qn_load_share(cluster, path)) {
        return false;
    }
    qn_drop_posts(cluster);
    qn_trim_buffer(&cluster->unchecked);
    qn_forget_ghosts(cluster);
    cluster->balanced_count = 0;
    cluster->shard.needs_ghosts = true;
    return qn_meet_to(cluster, QN_MEET_TO_GO_ON) && qn_resolve_all_references(cluster);
}

qn_status qn_cluster_load(qn_cluster *cluster, const char *path) {
    return run_file_job(cluster, load_job, path);
}

static bool stats_job(qn_cluster *cluster, void *ranks) {
    qn_rank_stats own = cluster->stats;
    own.entities = cluster->owned;
    own.ghosts = cluster->present - cluster->owned;
    if (!qn_gather(cluster, (qn_bytes){(const uint8_t *)&own, sizeof own})) {
        return false;
    }
    memcpy(ranks, cluster->received.data, cluster->size * sizeof own);
    return true;
}

qn_status qn_cluster_stats(qn_cluster *cluster, qn_rank_stats *ranks) {
    return run_job(cluster, stats_job, ranks);
}
