// Making and ending a cluster, and what its shard calls it for.
#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/records.h"
#include "mpi/core/references.h"
#include "mpi/core/talk.h"
#include "mpi/settle/families.h"
#include "mpi/settle/posts.h"
#include "mpi/settle/settle.h"
#include "mpi/snapshot.h"

#include <stdio.h>

// The shard is the cluster's first member.
static qn_cluster *cluster_of(qn_shard *shard) {
    return (qn_cluster *)shard;
}

static bool settle_job(qn_cluster *cluster, void *ghosts) {
    return qn_settle(cluster, *(const bool *)ghosts);
}

static bool catch_up(qn_shard *shard, bool ghosts) {
    return qn_run_detached(cluster_of(shard), settle_job, &ghosts);
}

static bool gather(qn_shard *shard, qn_bytes own, qn_bytes *all) {
    const bool gathered = qn_gather(cluster_of(shard), own);
    *all = qn_bytes_of(&cluster_of(shard)->received);
    return gathered;
}

// Where memory runs out, the message has gone to the cluster's world and not to this one.
static bool post(qn_shard *shard, const qn_world *world, const qn_post *change) {
    const qn_error *error = qn_last_error(world);
    if (qn_keep_post(cluster_of(shard), world, change)) {
        return true;
    }
    if (error->status == QN_OK) {
        qn_world_out_of_memory(world);
    }
    if (shard->failure.status == QN_OK) {
        shard->failure = *error;
    }
    return false;
}

static qn_entity find(qn_shard *shard, uint64_t key) {
    return qn_index_all(cluster_of(shard)) ? qn_find_key(cluster_of(shard), key) : 0;
}

static const qn_shard_calls calls = {catch_up, gather, post, find};

static bool begin_state(qn_cluster *cluster, qn_world *world) {
    const qn_buffer empty = {.world = world};
    cluster->world = world;
    cluster->index = world->index_;
    cluster->edit.world = world;
    cluster->received = empty;
    cluster->scratch = empty;
    cluster->births = empty;
    cluster->unchecked = empty;
    cluster->peers = qn_memory_zeroed(world, cluster->size * sizeof *cluster->peers);
    for (uint32_t rank = 0; rank < cluster->size && cluster->peers != NULL; rank++) {
        cluster->peers[rank] = (qn_peer_rank){.out = empty, .posts = empty, .ghosts = empty};
    }
    cluster->counts = qn_memory_zeroed(world, 3 * sizeof(int) * cluster->size);
    cluster->regions = qn_memory_zeroed(world, 2 * sizeof(qn_region) * cluster->size);
    return cluster->peers != NULL && cluster->counts != NULL && cluster->regions != NULL;
}

static void free_state(qn_cluster *cluster) {
    const qn_world *world = cluster->world;
    const qn_heap *heap = qn_cluster_heap(cluster);
    for (uint32_t rank = 0; rank < cluster->size && cluster->peers != NULL; rank++) {
        qn_peer_rank *peer = &cluster->peers[rank];
        qn_buffer_free(&peer->out);
        qn_buffer_free(&peer->posts);
        qn_buffer_free(&peer->ghosts);
        qn_map_free(heap, &peer->offsets);
    }
    const void *blocks[] = {cluster->peers,           cluster->counts,
                            cluster->regions,         cluster->infos.items,
                            cluster->relations.items, cluster->referrers.items,
                            cluster->listed.items,    cluster->holders.items,
                            cluster->stubs.items,     cluster->shard.keys.items,
                            cluster->dying.items};
    for (size_t i = 0; i < QN_COUNT_OF(blocks); i++) {
        qn_memory_free(world, blocks[i]);
    }
    qn_map *maps[] = {&cluster->numbers, &cluster->slots, &cluster->unborn, &cluster->dead,
                      &cluster->shard.far};
    for (size_t i = 0; i < QN_COUNT_OF(maps); i++) {
        qn_map_free(heap, maps[i]);
    }
    qn_buffer_free(&cluster->received);
    qn_buffer_free(&cluster->scratch);
    qn_buffer_free(&cluster->births);
    qn_buffer_free(&cluster->unchecked);
    qn_replica_free(&cluster->edit);
    qn_memory_free(world, cluster);
}

static bool check_desc(const qn_world *world, const qn_cluster_desc *desc) {
    if (desc->partition == NULL || desc->partition[0] == '\0' ||
        strlen(desc->partition) > QN_MAX_NAME) {
        qn_fail(world, QN_ERROR_INVALID, "a cluster needs the name of a component to partition by");
        return false;
    }
    if (!(desc->halo >= 0) || isinf(desc->halo)) {
        qn_fail(world, QN_ERROR_INVALID, "a cluster's halo must be finite, and not negative");
        return false;
    }
    return true;
}

// A system would make these two at their first use, and only on the ranks where it has a match.
static bool prepare_world(qn_world *world) {
    const qn_component random = qn_component_id("QuoinRandom", strlen("QuoinRandom"));
    const bool has_seed =
        qn_component_get_info(world, random) != NULL && qn_resource_entity_id(world, random) != 0;
    return qn_shard_check_world(world) == QN_OK &&
           qn_register(world, QuoinGhost, .is.hides = true).id != 0 &&
           (has_seed || qn_random_set_seed(world, qn_random_seed(world)) == QN_OK) &&
           qn_clock_start(world) == QN_OK;
}

// A scene's record is about all its entities, which no rank goes on to have.
static bool is_scene_record(const qn_world *world, qn_entity entity) {
    const qn_component record = qn_component_id("QuoinScene", strlen("QuoinScene"));
    return qn_component_get_info(world, record) != NULL && qn_has_id(world, entity, record);
}

static bool give_keys(qn_cluster *cluster) {
    const qn_index_ *index = cluster->index;
    for (uint32_t slot = 0; slot < index->record_count; slot++) {
        const qn_entity entity = qn_pair(index->records[slot].generation, slot);
        if (qn_alive(cluster->world, entity) && !qn_has(cluster->world, entity, IsResource) &&
            !qn_enter_entity(cluster, entity, ++cluster->shard.spawned, cluster->rank)) {
            return false;
        }
    }
    cluster->settled = cluster->shard.spawned;
    return true;
}

// Ranks whose entities differed would otherwise make one world of a part of each.
static bool digest_entities(qn_cluster *cluster) {
    QN_FOR_ENTITIES(entity, cluster) {
        uint64_t hash = 0;
        if (!qn_hash_entity(cluster, entity, &hash)) {
            return false;
        }
        cluster->shard.digest += hash;
    }
    return true;
}

// All ranks have the same entities, and each keeps those that it would have spawned.
static bool adopt_entities(qn_cluster *cluster) {
    cluster->is_tangled = qn_world_get_stats(cluster->world).links > 0;
    if (!qn_learn_components(cluster) || !give_keys(cluster)) {
        return false;
    }
    QN_FOR_ENTITIES(entity, cluster) {
        if (is_scene_record(cluster->world, entity) && !qn_remove_entity(cluster, entity)) {
            return false;
        }
    }
    if (!qn_name_all_references(cluster, true) || !digest_entities(cluster)) {
        return false;
    }
    QN_FOR_ENTITIES(entity, cluster) {
        const uint32_t owner = qn_first_owner(cluster, qn_key_of(cluster, entity));
        if (owner != cluster->rank && !qn_let_go(cluster, entity, owner)) {
            return false;
        }
    }
    return qn_resolve_all_references(cluster);
}

static bool begin_cluster(qn_cluster *cluster, qn_world *world, const qn_cluster_desc *desc) {
    if (!begin_state(cluster, world) || !check_desc(world, desc) || !prepare_world(world) ||
        !adopt_entities(cluster)) {
        return false;
    }
    qn_shard *shard = &cluster->shard;
    const size_t length = strlen(desc->partition);
    memcpy(cluster->partition, desc->partition, length + 1);
    shard->calls = &calls;
    shard->space = (qn_component){qn_component_id(desc->partition, length).id, cluster->partition};
    shard->halo = desc->halo;
    shard->needs_ghosts = true;
    shard->digest = qn_bytes_hash((qn_bytes){(const uint8_t *)&shard->halo, sizeof shard->halo},
                                  qn_shard_mix(shard->space.id, shard->digest));
    return true;
}

static void connect_ranks(qn_cluster *cluster, const qn_cluster_desc *desc) {
    int is_started = 0;
    MPI_Initialized(&is_started);
    if (!is_started) {
        int provided = 0;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
        cluster->has_started_mpi = true;
    }
    // A copy keeps the program's own messages apart.
    MPI_Comm_dup(desc->communicator != NULL ? MPI_Comm_f2c(*desc->communicator) : MPI_COMM_WORLD,
                 &cluster->communicator);
    MPI_Comm_set_errhandler(cluster->communicator, MPI_ERRORS_ARE_FATAL);
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(cluster->communicator, &rank);
    MPI_Comm_size(cluster->communicator, &size);
    cluster->rank = (uint32_t)rank;
    cluster->size = (uint32_t)size;
}

static void disconnect_ranks(qn_cluster *cluster) {
    MPI_Comm_free(&cluster->communicator);
    if (cluster->has_started_mpi) {
        MPI_Finalize();
    }
}

// MPI itself would end the process for each of these.
static bool can_connect(const qn_world *world, const qn_cluster_desc *desc) {
    int is_started = 0;
    int has_ended = 0;
    MPI_Initialized(&is_started);
    MPI_Finalized(&has_ended);
    const char *why = NULL;
    if (has_ended) {
        why = "MPI has been ended; to make several clusters, start it yourself";
    } else if (desc->communicator != NULL && !is_started) {
        why = "the communicator's MPI has not been started, or is not the one that Quoin was built "
              "with";
    } else if (desc->communicator != NULL && MPI_Comm_f2c(*desc->communicator) == MPI_COMM_NULL) {
        why = "a cluster's communicator cannot be the null one";
    }
    if (why != NULL) {
        qn_fail(world, QN_ERROR_STATE, "%s", why);
    }
    return why == NULL;
}

qn_cluster *qn_cluster_create(qn_world *world, const qn_cluster_desc *desc) {
    desc = desc != NULL ? desc : &(const qn_cluster_desc){0};
    if (!can_connect(world, desc)) {
        return NULL;
    }
    // A rank that has no memory for its cluster must still meet the others.
    qn_cluster first = {.world = world};
    connect_ranks(&first, desc);
    qn_cluster *cluster = qn_memory_zeroed(world, sizeof *cluster);
    bool begun = cluster != NULL;
    if (begun) {
        *cluster = first;
        begun = begin_cluster(cluster, world, desc) &&
                (qn_mutex_init(&cluster->shard.lock) || qn_no_memory(world));
    }
    qn_cluster *meeting = cluster != NULL ? cluster : &first;
    if (begun && qn_meet_to(meeting, QN_MEET_TO_BEGIN)) {
        qn_world_retain(world);
        qn_shard_attach(world, &cluster->shard);
        return cluster;
    }
    qn_give_up(meeting);
    if (begun) {
        qn_mutex_destroy(&cluster->shard.lock);
        qn_fail(world, meeting->agreed.status, "%s", meeting->agreed.message);
    }
    disconnect_ranks(meeting);
    if (cluster != NULL) {
        free_state(cluster);
    }
    return NULL;
}

void qn_cluster_destroy(qn_cluster *cluster) {
    if (cluster == NULL) {
        return;
    }
    qn_world *world = cluster->world;
    // A language's finalisers may run after its program has ended MPI.
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (!has_ended) {
        qn_meet_to(cluster, QN_MEET_TO_END);
        disconnect_ranks(cluster);
    }
    qn_cluster_end_loop(cluster, false);
    qn_world_flush(world);
    qn_shard_attach(world, NULL);
    qn_mutex_destroy(&cluster->shard.lock);
    free_state(cluster);
    qn_world_release(world);
}

static bool load_all(qn_cluster *cluster, const char *path) {
    // It is an ordinary world's entities that are linked, so each must be found at once.
    cluster->is_tangled = true;
    if (!qn_register(cluster->world, QuoinGhost, .is.hides = true).id ||
        !qn_learn_components(cluster) || !qn_index_all(cluster) || !qn_load_share(cluster, path)) {
        return false;
    }
    if (cluster->present != cluster->owned) {
        return qn_cluster_refuse(cluster, "cannot load %s: a link in it leads to no entity", path);
    }
    return qn_order_sources(cluster) && qn_resolve_all_references(cluster);
}

qn_status qn_cluster_load_whole(qn_world *world, const char *path) {
    if (path == NULL || qn_shard_of(world) != NULL || qn_is_deferred(world) ||
        qn_world_get_stats(world).entities > qn_resources(world, NULL, 0)) {
        return qn_fail(
            world, QN_ERROR_STATE,
            "to load all of a cluster's snapshot takes a path, and an ordinary world that "
            "has no entities and makes changes at once");
    }
    qn_cluster *cluster = qn_memory_zeroed(world, sizeof *cluster);
    if (cluster == NULL) {
        return QN_ERROR_MEMORY;
    }
    cluster->size = 1;
    qn_status status =
        begin_state(cluster, world) && load_all(cluster, path) ? QN_OK : qn_last_failure(world);
    free_state(cluster);
    if (status != QN_OK) {
        qn_world_clear(world);
    }
    return status;
}
