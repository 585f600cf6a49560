#include "mpi/settle/migrate.h"

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/records.h"
#include "mpi/core/talk.h"
#include "mpi/settle/families.h"
#include "mpi/settle/regions.h"

enum {
    MOST_DEPARTURES = 2048, // in one exchange, so that a rank never holds its share twice
    MOST_ROUNDS = 1000      // of joining families; each brings at least one more generation home
};

// The space's view ends with the first change, so all who leave are written before any is let go.
typedef struct departures {
    qn_entity_list entities;
    qn_rank_list ranks;
    size_t next_word; // of the space's, for the next exchange
    bool has_more;
} departures;

static bool send_family(qn_cluster *cluster, const qn_space_view *space, qn_entity head,
                        uint32_t rank, departures *leaving) {
    if (!qn_list_family(cluster, space, head, &leaving->entities)) {
        return false;
    }
    while (leaving->ranks.count < leaving->entities.count) {
        const qn_entity member = leaving->entities.items[leaving->ranks.count];
        if (!qn_write_record(cluster, member, false, &cluster->peers[rank].out) ||
            !qn_vector_push(cluster->world, &leaving->ranks, rank)) {
            return false;
        }
    }
    return true;
}

static bool list_strays(qn_cluster *cluster, const qn_space_view *space, departures *leaving) {
    QN_FOR_ENTITIES(entity, cluster) {
        const qn_entity leader =
            qn_is_own(cluster, entity) ? qn_leader_of(cluster, space, entity) : 0;
        if (leader == 0 || !qn_has_key(cluster, leader) || qn_is_own(cluster, leader)) {
            continue;
        }
        const uint32_t rank = qn_owner_of(cluster, leader);
        if (rank == QN_HOLDER_UNKNOWN || rank == cluster->rank) {
            return qn_cluster_refuse(cluster,
                                     "an entity without a position cannot be given an owner that "
                                     "lies beyond the cluster's halo, or is not alive");
        }
        if (!send_family(cluster, space, entity, rank, leaving)) {
            return false;
        }
    }
    return true;
}

static bool list_emigrants(qn_cluster *cluster, const qn_space_view *space, departures *leaving) {
    const qn_box interior = qn_interior(cluster, &space->geometry);
    while (leaving->next_word < space->words && leaving->ranks.count < MOST_DEPARTURES) {
        const size_t word = leaving->next_word++;
        QN_FOR_BITS(bit, space->placed[word]) {
            const qn_point *point = &space->points[word * 64 + bit];
            if (qn_is_inside(&interior, point) || !qn_has_key(cluster, point->entity) ||
                !qn_is_own(cluster, point->entity)) {
                continue;
            }
            const uint32_t rank = qn_rank_at(cluster, point);
            if (rank != cluster->rank &&
                !send_family(cluster, space, point->entity, rank, leaving)) {
                return false;
            }
        }
    }
    leaving->has_more = leaving->next_word < space->words;
    return true;
}

static bool take_arrivals(qn_cluster *cluster) {
    for (qn_bytes left = qn_bytes_of(&cluster->received); left.length > 0;) {
        qn_entity_record record;
        if (!qn_take_record(cluster, &left, &record) ||
            !qn_apply_record(cluster, &cluster->infos, record, cluster->rank)) {
            return false;
        }
    }
    qn_trim_buffer(&cluster->received);
    return true;
}

typedef bool departure_lister(qn_cluster *cluster, const qn_space_view *space, departures *leaving);

// Those who leave go first, so that those who come can take their slots and rows.
static bool let_leave(qn_cluster *cluster, departure_lister *list, departures *leaving) {
    qn_space_view space;
    leaving->entities.count = 0;
    leaving->ranks.count = 0;
    bool done = qn_view_partition(cluster, &space) && list(cluster, &space, leaving);
    for (uint32_t i = 0; i < leaving->ranks.count && done; i++) {
        done = qn_let_go(cluster, leaving->entities.items[i], leaving->ranks.items[i]);
    }
    cluster->stats.migrated += leaving->ranks.count;
    return done;
}

// An entity that goes to its leader may find only the stub that the leader has left, and goes on.
static bool join_families(qn_cluster *cluster, departures *leaving) {
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (!let_leave(cluster, list_strays, leaving)) {
            return false;
        }
        bool any = leaving->ranks.count > 0;
        if (!qn_meet_on(cluster, &any)) {
            return false;
        }
        if (!any) {
            return true;
        }
        if (!qn_exchange(cluster) || !take_arrivals(cluster)) {
            return false;
        }
        // It may come back, and what its old owner last sent of it would be wrong by then.
        cluster->resends_ghosts = true;
    }
    return qn_cluster_refuse(cluster, "entities without a position own each other in a circle");
}

static bool move_to_regions(qn_cluster *cluster, departures *leaving) {
    qn_space_view space;
    if (!qn_view_partition(cluster, &space) || !qn_balance(cluster, &space)) {
        return false;
    }
    do {
        if (!let_leave(cluster, list_emigrants, leaving) || !qn_exchange(cluster) ||
            !take_arrivals(cluster) || !qn_meet_on(cluster, &leaving->has_more)) {
            return false;
        }
    } while (leaving->has_more);
    return true;
}

bool qn_migrate(qn_cluster *cluster) {
    departures leaving = {0};
    const bool migrated = (!cluster->is_tangled || join_families(cluster, &leaving)) &&
                          move_to_regions(cluster, &leaving);
    qn_vector_free(cluster->world, &leaving.entities);
    qn_vector_free(cluster->world, &leaving.ranks);
    return migrated;
}
