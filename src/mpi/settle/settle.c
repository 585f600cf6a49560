#include "mpi/settle/settle.h"

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/records.h"
#include "mpi/core/references.h"
#include "mpi/core/talk.h"
#include "mpi/settle/deaths.h"
#include "mpi/settle/families.h"
#include "mpi/settle/ghosts.h"
#include "mpi/settle/migrate.h"
#include "mpi/settle/posts.h"
#include "mpi/settle/twins.h"

bool qn_run_detached(qn_cluster *cluster, qn_cluster_job *job, void *context) {
    qn_world *world = cluster->world;
    if (cluster->agreed.status == QN_OK && (qn_is_deferred(world) || qn_shard_is_local(world))) {
        qn_shard_refuse(world, "the ranks of a cluster cannot act together within a loop, or while "
                               "changes are queued");
    }
    const double start = MPI_Wtime() - cluster->stats.waiting_seconds;
    bool done = cluster->shard.failure.status == QN_OK;
    if (done) {
        qn_world_flush(world);
        qn_shard_attach(world, NULL);
        done = qn_learn_components(cluster) && job(cluster, context);
        qn_shard_attach(world, &cluster->shard);
    }
    cluster->stats.exchange_seconds += MPI_Wtime() - cluster->stats.waiting_seconds - start;
    if (done) {
        return true;
    }
    qn_give_up(cluster);
    if (strcmp(qn_last_error(world)->message, cluster->agreed.message) != 0) {
        qn_fail(world, cluster->agreed.status, "%s", cluster->agreed.message);
    }
    return false;
}

static bool has_news_for_ghosts(qn_cluster *cluster) {
    qn_shard *shard = &cluster->shard;
    const uint32_t position = qn_map_get(&cluster->numbers, shard->space.id);
    if (position != QN_NO_INDEX) {
        shard->marks[position] |= QN_SHARD_SHARED;
    }
    for (uint32_t i = 0; i < cluster->infos.count; i++) {
        const qn_component_info *info = cluster->infos.items[i];
        // A name that has been written into a value is yet to become a handle.
        const bool matters = (shard->marks[i] & QN_SHARD_SHARED) != 0 || info->is.relation ||
                             info->is.hides || (info->type->traits & QN_TRAIT_ENTITIES) != 0;
        if (matters && (shard->marks[i] & QN_SHARD_WRITTEN) != 0) {
            return true;
        }
    }
    return shard->needs_ghosts;
}

// Compares this rank's resources, which are in `scratch`, with the first rank's.
static bool refuse_resources(qn_cluster *cluster) {
    if (!qn_gather(cluster, qn_bytes_of(&cluster->scratch))) {
        return false;
    }
    qn_bytes own_bytes = qn_bytes_of(&cluster->scratch);
    qn_bytes first_bytes = qn_received_from(cluster, 0);
    qn_entity_record own;
    qn_entity_record first;
    if (!qn_take_record(cluster, &own_bytes, &own) ||
        !qn_take_record(cluster, &first_bytes, &first)) {
        return false;
    }
    while (own.parts.length > 0 || first.parts.length > 0) {
        qn_record_part part = {0};
        qn_record_part other = {0};
        if ((own.parts.length > 0 && !qn_take_part(cluster, &cluster->infos, &own.parts, &part)) ||
            (first.parts.length > 0 &&
             !qn_take_part(cluster, &cluster->infos, &first.parts, &other))) {
            return false;
        }
        if (!qn_bytes_equal(part.whole, other.whole)) {
            const qn_component_info *info = part.info != NULL ? part.info : other.info;
            return qn_cluster_refuse(
                cluster,
                "the resource %s differs between the ranks of the cluster; work "
                "it out with a summary or an update, not in a loop",
                info != NULL ? info->name : "");
        }
    }
    // Another rank has found it.
    return qn_meet_to(cluster, QN_MEET_TO_GO_ON);
}

static bool meet_to_settle(qn_cluster *cluster, qn_agenda *agenda) {
    qn_shard *shard = &cluster->shard;
    shard->digest = qn_shard_mix(shard->digest, cluster->infos_digest);
    if (cluster->size > 1) {
        cluster->scratch.length = 0;
        if (!qn_write_resources(cluster, &cluster->scratch)) {
            return false;
        }
        agenda->resources = qn_bytes_hash(qn_bytes_of(&cluster->scratch), 0);
    }
    return qn_meet(cluster, agenda) && (!agenda->resources_differ || refuse_resources(cluster));
}

// Whether any entity anywhere may lead to another. It stays so, even if the last link goes.
static bool agree_on_tangles(qn_cluster *cluster, bool has_posts) {
    if (cluster->is_tangled) {
        return qn_index_all(cluster) && (!has_posts || qn_check_noted_keys(cluster));
    }
    qn_agenda agenda = {.purpose = QN_MEET_TO_GO_ON,
                        .is_tangled = cluster->referrers.count > 0 ||
                                      qn_world_get_stats(cluster->world).links > 0 ||
                                      cluster->stubs.count > 0};
    if (!qn_meet(cluster, &agenda)) {
        return false;
    }
    cluster->is_tangled = agenda.is_tangled;
    return !cluster->is_tangled ||
           (qn_index_all(cluster) && qn_note_all_keys(cluster) && qn_check_noted_keys(cluster));
}

static bool bring_borders_up(qn_cluster *cluster) {
    qn_space_view space;
    if (!qn_view_partition(cluster, &space) ||
        (cluster->size > 1 && !(qn_migrate(cluster) && qn_refresh_ghosts(cluster))) ||
        !qn_sweep_stubs(cluster) || (cluster->is_tangled && !qn_check_links(cluster))) {
        return false;
    }
    for (uint32_t i = 0; i < cluster->infos.count; i++) {
        cluster->shard.marks[i] &= (uint8_t)~QN_SHARD_WRITTEN;
    }
    cluster->shard.needs_ghosts = false;
    cluster->stats.exchanges++;
    return true;
}

bool qn_settle(qn_cluster *cluster, bool ghosts) {
    qn_agenda agenda = {.purpose = QN_MEET_TO_CATCH_UP,
                        .has_posts = cluster->shard.has_posts,
                        .needs_ghosts = has_news_for_ghosts(cluster)};
    cluster->shard.digest = qn_shard_mix(cluster->shard.digest, ghosts);
    if (!meet_to_settle(cluster, &agenda)) {
        return false;
    }
    const bool moves = ghosts && (agenda.needs_ghosts || agenda.has_posts);
    if (!agenda.has_posts && !moves) {
        return true;
    }
    cluster->shard.needs_ghosts = true;
    if (!qn_name_all_references(cluster, false) ||
        (agenda.has_posts && !qn_deliver_posts(cluster)) ||
        !agree_on_tangles(cluster, agenda.has_posts) ||
        (agenda.has_posts && !qn_bury_dying(cluster)) || (moves && !bring_borders_up(cluster))) {
        return false;
    }
    qn_trim_buffer(&cluster->received);
    return qn_resolve_all_references(cluster);
}
