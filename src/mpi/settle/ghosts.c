// An owner keeps the records that it last sent to each rank, and compares the new ones with them.
#include "mpi/settle/ghosts.h"

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/records.h"
#include "mpi/core/talk.h"
#include "mpi/settle/families.h"
#include "mpi/settle/regions.h"

// A byte of these comes before each record.
enum {
    GHOST_WHOLE,
    GHOST_CHANGES, // it has only the values that differ
    GHOST_GONE,
    GHOST_COUNT // in the place of a key: how many the sender has given, unless none
};

typedef struct border_scan {
    qn_space_view space;
    qn_entity_list family;
    qn_rank_list ranks; // that the family at hand goes to
    qn_buffer *records; // by rank
} border_scan;

static bool copy_family(qn_cluster *cluster, border_scan *scan, qn_entity head) {
    scan->family.count = 0;
    cluster->scratch.length = 0;
    if (scan->ranks.count > 0 && !qn_list_family(cluster, &scan->space, head, &scan->family)) {
        return false;
    }
    for (uint32_t i = 0; i < scan->family.count; i++) {
        if (!qn_write_record(cluster, scan->family.items[i], true, &cluster->scratch)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < scan->ranks.count; i++) {
        if (!qn_append(&scan->records[scan->ranks.items[i]], cluster->scratch.data,
                       cluster->scratch.length)) {
            return false;
        }
    }
    return true;
}

static bool copy_border(qn_cluster *cluster, border_scan *scan) {
    const qn_space_view *space = &scan->space;
    const qn_box interior = qn_interior(cluster, &space->geometry);
    for (size_t word = 0; word < space->words; word++) {
        QN_FOR_BITS(bit, space->placed[word]) {
            const qn_point *point = &space->points[word * 64 + bit];
            if (qn_is_inside(&interior, point) || !qn_has_key(cluster, point->entity) ||
                !qn_is_own(cluster, point->entity)) {
                continue;
            }
            qn_ranks_near(cluster, &space->geometry, point, &scan->ranks);
            if (!copy_family(cluster, scan, point->entity)) {
                return false;
            }
        }
    }
    return true;
}

static bool copy_placeless(qn_cluster *cluster, border_scan *scan) {
    // A resource's entity may have a position too, and has no key.
    const bool has_resource =
        qn_get_resource_id(
            cluster->world, cluster->shard.space,
            qn_component_get_info(cluster->world, cluster->shard.space)->type->size) != NULL;
    if (cluster->present == scan->space.count && !has_resource) {
        return true;
    }
    scan->ranks.count = 0;
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        if (rank != cluster->rank) {
            qn_vector_append(&scan->ranks, rank);
        }
    }
    QN_FOR_ENTITIES(entity, cluster) {
        if (qn_is_own(cluster, entity) && qn_point_of(&scan->space, entity) == NULL &&
            qn_leader_of(cluster, &scan->space, entity) == 0 &&
            !copy_family(cluster, scan, entity)) {
            return false;
        }
    }
    return true;
}

static bool write_message(qn_buffer *out, uint8_t kind, qn_entity_record record) {
    return qn_append(out, &kind, 1) && qn_append_u64(out, record.key) &&
           qn_append_piece(out, record.parts);
}

// Leaves in `scratch` the parts that differ. False if more than values do.
static bool find_changes(qn_cluster *cluster, qn_bytes before, qn_bytes now) {
    cluster->scratch.length = 0;
    while (before.length > 0 && now.length > 0) {
        qn_record_part old_part;
        qn_record_part part;
        if (!qn_take_part(cluster, &cluster->infos, &before, &old_part) ||
            !qn_take_part(cluster, &cluster->infos, &now, &part) || part.info != old_part.info) {
            return false;
        }
        if (!qn_bytes_equal(part.value, old_part.value) &&
            (part.info->is.relation ||
             !qn_append(&cluster->scratch, part.whole.data, part.whole.length))) {
            return false;
        }
    }
    return before.length == now.length;
}

// It takes the record out of the peer's `offsets`.
static bool write_news(qn_cluster *cluster, qn_peer_rank *peer, qn_entity_record record) {
    const uint32_t offset = qn_map_get(&peer->offsets, record.key);
    if (offset == QN_NO_INDEX) {
        return write_message(&peer->out, GHOST_WHOLE, record);
    }
    qn_map_remove(&peer->offsets, record.key);
    qn_bytes sent = {peer->ghosts.data + offset, peer->ghosts.length - offset};
    qn_entity_record before;
    if (cluster->resends_ghosts || !qn_take_record(cluster, &sent, &before) ||
        !find_changes(cluster, before.parts, record.parts)) {
        return write_message(&peer->out, GHOST_WHOLE, record);
    }
    record.parts = qn_bytes_of(&cluster->scratch);
    return record.parts.length == 0 || write_message(&peer->out, GHOST_CHANGES, record);
}

static bool index_records(qn_cluster *cluster, qn_peer_rank *peer) {
    if (peer->ghosts.length >= QN_NO_INDEX) {
        return qn_cluster_refuse(cluster,
                                 "a rank's ghosts take more than 4 GiB; use a smaller halo");
    }
    qn_map_clear(&peer->offsets);
    for (qn_bytes left = qn_bytes_of(&peer->ghosts); left.length > 0;) {
        const uint32_t offset = (uint32_t)(peer->ghosts.length - left.length);
        qn_entity_record record;
        if (!qn_take_record(cluster, &left, &record) ||
            !qn_cluster_reserve_map(cluster, &peer->offsets, 1)) {
            return false;
        }
        qn_map_put(&peer->offsets, record.key, offset);
    }
    return true;
}

// The peer takes over the new records, and leaves its old ones in their place.
static bool write_differences(qn_cluster *cluster, qn_peer_rank *peer, qn_buffer *records) {
    qn_entity_record record;
    for (qn_bytes left = qn_bytes_of(records); left.length > 0;) {
        if (!qn_take_record(cluster, &left, &record) || !write_news(cluster, peer, record)) {
            return false;
        }
    }
    for (qn_bytes left = qn_bytes_of(&peer->ghosts); left.length > 0;) {
        if (!qn_take_record(cluster, &left, &record)) {
            return false;
        }
        if (qn_map_get(&peer->offsets, record.key) != QN_NO_INDEX &&
            !write_message(&peer->out, GHOST_GONE, (qn_entity_record){.key = record.key})) {
            return false;
        }
    }
    const qn_buffer old = peer->ghosts;
    peer->ghosts = *records;
    *records = old;
    return index_records(cluster, peer) &&
           (peer->ghosts.length == 0 ||
            write_message(&peer->out, GHOST_COUNT, (qn_entity_record){.key = peer->offsets.count}));
}

static bool write_all_differences(qn_cluster *cluster) {
    border_scan scan = {.records =
                            qn_memory_zeroed(cluster->world, cluster->size * sizeof(qn_buffer))};
    if (scan.records == NULL) {
        return false;
    }
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        scan.records[rank].world = cluster->world;
    }
    bool written = qn_vector_reserve(cluster->world, &scan.ranks, cluster->size) &&
                   qn_view_partition(cluster, &scan.space) && copy_border(cluster, &scan) &&
                   copy_placeless(cluster, &scan);
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        written = written && write_differences(cluster, &cluster->peers[rank], &scan.records[rank]);
        qn_buffer_free(&scan.records[rank]);
    }
    cluster->resends_ghosts = false;
    qn_memory_free(cluster->world, scan.records);
    qn_vector_free(cluster->world, &scan.family);
    qn_vector_free(cluster->world, &scan.ranks);
    return written;
}

static bool apply_changes(qn_cluster *cluster, qn_entity ghost, qn_bytes parts) {
    while (parts.length > 0) {
        qn_record_part part;
        if (!qn_take_part(cluster, &cluster->infos, &parts, &part)) {
            return false;
        }
        const qn_type *type = part.info->type;
        void *value = qn_get_mut_once_(cluster->world, ghost, part.info->component, type->size);
        if (value == NULL || qn_value_decode(cluster->world, type, value, &part.value) != QN_OK) {
            return false;
        }
    }
    return true;
}

static bool take_message(qn_cluster *cluster, uint32_t sender, qn_bytes *left, uint64_t *given) {
    const uint8_t kind = *qn_bytes_take(left, 1);
    qn_entity_record record;
    if (!qn_take_record(cluster, left, &record)) {
        return false;
    }
    if (kind == GHOST_COUNT) {
        *given += record.key;
        return true;
    }
    if (kind == GHOST_WHOLE) {
        return qn_apply_record(cluster, &cluster->infos, record, sender);
    }
    const qn_entity ghost = qn_find_key(cluster, record.key);
    if (kind == GHOST_CHANGES) {
        return ghost != 0 ? apply_changes(cluster, ghost, record.parts) : qn_refuse_twins(cluster);
    }
    // It may have died, or have another owner by now.
    const bool is_senders =
        ghost != 0 && !qn_is_stub(cluster, ghost) && qn_owner_of(cluster, ghost) == sender;
    return !is_senders || qn_let_go(cluster, ghost, QN_HOLDER_UNKNOWN);
}

static size_t count_ghosts(const qn_cluster *cluster) {
    size_t count = cluster->present - cluster->owned;
    if (cluster->stubs.count > 0) {
        QN_FOR_ENTITIES(entity, cluster) {
            count -= qn_is_stub(cluster, entity);
        }
    }
    return count;
}

bool qn_refresh_ghosts(qn_cluster *cluster) {
    if (!write_all_differences(cluster) || !qn_exchange(cluster)) {
        return false;
    }
    uint64_t given = 0;
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        for (qn_bytes left = qn_received_from(cluster, rank); left.length > 0;) {
            if (!take_message(cluster, rank, &left, &given)) {
                return false;
            }
        }
    }
    // One is missing if another entity with its key has taken its place.
    return count_ghosts(cluster) == given || qn_refuse_twins(cluster);
}

void qn_forget_ghosts(qn_cluster *cluster) {
    for (uint32_t rank = 0; rank < cluster->size; rank++) {
        qn_buffer_free(&cluster->peers[rank].ghosts);
        qn_map_clear(&cluster->peers[rank].offsets);
    }
}
