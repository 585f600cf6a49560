#include "mpi/settle/deaths.h"

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/talk.h"

// Only an entity's owner decides that it dies, since a ghost's links may be out of date.
static bool remove_with_dependents(qn_cluster *cluster, qn_entity entity) {
    for (uint32_t i = 0; i < cluster->relations.count && cluster->is_tangled; i++) {
        const qn_component_info *relation = cluster->relations.items[i];
        if (!relation->is.owned) {
            continue;
        }
        for (qn_walk source = qn_sources_id(cluster->world, entity, relation->component);
             qn_walk_next(&source);) {
            if (qn_is_own(cluster, source.entity) &&
                !qn_vector_push(cluster->world, &cluster->dying, source.entity)) {
                return false;
            }
        }
    }
    return qn_remove_entity(cluster, entity);
}

// Leaves their keys in `scratch`.
static bool bury_own(qn_cluster *cluster) {
    cluster->scratch.length = 0;
    while (cluster->dying.count > 0) {
        const qn_entity entity = cluster->dying.items[--cluster->dying.count];
        if (qn_has_key(cluster, entity) &&
            (!qn_append_u64(&cluster->scratch, qn_key_of(cluster, entity)) ||
             !remove_with_dependents(cluster, entity))) {
            return false;
        }
    }
    return true;
}

static bool hear_of_deaths(qn_cluster *cluster) {
    qn_bytes left = qn_bytes_of(&cluster->received);
    if (!qn_cluster_reserve_map(cluster, &cluster->dead, left.length / sizeof(uint64_t))) {
        return false;
    }
    for (uint64_t key = 0; qn_take_u64(&left, &key);) {
        qn_map_put(&cluster->dead, key, 0);
        const qn_entity ghost = qn_find_key(cluster, key);
        if (ghost != 0 && !remove_with_dependents(cluster, ghost)) {
            return false;
        }
    }
    return true;
}

bool qn_bury_dying(qn_cluster *cluster) {
    if (!cluster->is_tangled) {
        return bury_own(cluster);
    }
    // One death may lead to others on the next rank.
    do {
        if (!bury_own(cluster) || !qn_gather(cluster, qn_bytes_of(&cluster->scratch)) ||
            !hear_of_deaths(cluster)) {
            return false;
        }
    } while (cluster->received.length > 0);
    return true;
}
