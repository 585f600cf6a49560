#include "mpi/settle/families.h"

#include "mpi/core/bytes.h"
#include "mpi/core/entities.h"
#include "mpi/core/talk.h"
#include "mpi/settle/regions.h"

#define LINK_MARKS (QN_SHARD_CROSSES | QN_SHARD_TO_PLACELESS)

qn_entity qn_leader_of(const qn_cluster *cluster, const qn_space_view *space, qn_entity entity) {
    if (!cluster->is_tangled || qn_point_of(space, entity) != NULL) {
        return 0;
    }
    for (uint32_t i = 0; i < cluster->relations.count; i++) {
        const qn_component_info *relation = cluster->relations.items[i];
        const qn_entity target =
            relation->is.owned ? qn_target_id(cluster->world, entity, relation->component) : 0;
        if (target != 0) {
            return target;
        }
    }
    return 0;
}

static bool list_followers(const qn_cluster *cluster, const qn_space_view *space, qn_entity leader,
                           qn_entity_list *family) {
    const uint32_t first = family->count;
    for (uint32_t i = 0; i < cluster->relations.count; i++) {
        const qn_component_info *relation = cluster->relations.items[i];
        if (!relation->is.owned) {
            continue;
        }
        const uint32_t earlier = family->count;
        for (qn_walk source = qn_sources_id(cluster->world, leader, relation->component);
             qn_walk_next(&source);) {
            bool follows = qn_is_own(cluster, source.entity) &&
                           qn_leader_of(cluster, space, source.entity) == leader;
            // Two relations may join the same two entities.
            for (uint32_t j = first; j < earlier && follows; j++) {
                follows = family->items[j] != source.entity;
            }
            if (follows && !qn_vector_push(cluster->world, family, source.entity)) {
                return false;
            }
        }
    }
    return true;
}

bool qn_list_family(const qn_cluster *cluster, const qn_space_view *space, qn_entity head,
                    qn_entity_list *family) {
    uint32_t next = family->count;
    if (!qn_vector_push(cluster->world, family, head)) {
        return false;
    }
    for (; next < family->count && cluster->is_tangled; next++) {
        if (!list_followers(cluster, space, family->items[next], family)) {
            return false;
        }
    }
    return true;
}

// Null if the way there leaves this rank's entities and ghosts, or goes round in a circle.
static qn_entity head_of(const qn_cluster *cluster, const qn_space_view *space, qn_entity entity) {
    for (size_t steps = 0; steps <= cluster->present; steps++) {
        if (!qn_has_key(cluster, entity) || qn_is_stub(cluster, entity)) {
            return 0;
        }
        const qn_entity leader = qn_leader_of(cluster, space, entity);
        if (leader == 0) {
            return entity;
        }
        entity = leader;
    }
    return 0;
}

static bool is_within_halo(const qn_cluster *cluster, const qn_geometry *geometry,
                           const qn_point *from, const qn_point *to) {
    double gaps[QN_MAX_AXES];
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        gaps[axis] = qn_gap(from->at[axis], to->at[axis], geometry->lengths[axis]);
    }
    return qn_square_of(gaps, 1) <= cluster->shard.halo * cluster->shard.halo;
}

// It goes by distance and not by rank, so a model that passes on one rank passes on any number.
static bool check_link(const qn_cluster *cluster, const qn_space_view *space, qn_entity source,
                       qn_entity target, uint8_t *marks) {
    const qn_entity from = head_of(cluster, space, source);
    const qn_entity to = head_of(cluster, space, target);
    if (from == 0 || to == 0 || from == to) {
        return from != 0 && to != 0;
    }
    if (qn_point_of(space, to) == NULL) {
        *marks |= QN_SHARD_TO_PLACELESS;
        return true;
    }
    *marks |= QN_SHARD_CROSSES;
    return qn_point_of(space, from) != NULL &&
           is_within_halo(cluster, &space->geometry, qn_point_of(space, from),
                          qn_point_of(space, to));
}

static bool check_relation(qn_cluster *cluster, const qn_space_view *space,
                           const qn_component_info *relation, uint8_t *marks) {
    QN_FOR_ENTITIES(source, cluster) {
        if (!qn_is_own(cluster, source)) {
            continue;
        }
        for (qn_walk link = qn_targets_id(cluster->world, source, relation->component);
             qn_walk_next(&link);) {
            if (relation->is.symmetric) {
                return qn_cluster_refuse(cluster,
                                         "a cluster cannot have links of %s, since it is symmetric",
                                         relation->name);
            }
            if (!check_link(cluster, space, source, link.entity, marks)) {
                return qn_cluster_refuse(cluster,
                                         "a link of %s reaches beyond the cluster's halo of %g, or "
                                         "its target is not alive",
                                         relation->name, cluster->shard.halo);
            }
        }
    }
    return true;
}

static int compare_by_key(const qn_world *world, qn_entity a, qn_entity b, void *cluster) {
    (void)world;
    return (qn_key_of(cluster, a) > qn_key_of(cluster, b)) -
           (qn_key_of(cluster, a) < qn_key_of(cluster, b));
}

static bool has_ordered_sources(const qn_cluster *cluster, qn_entity target,
                                qn_component relation) {
    uint64_t last = 0;
    for (qn_walk source = qn_sources_id(cluster->world, target, relation); qn_walk_next(&source);) {
        if (qn_key_of(cluster, source.entity) < last) {
            return false;
        }
        last = qn_key_of(cluster, source.entity);
    }
    return true;
}

bool qn_order_sources(qn_cluster *cluster) {
    for (uint32_t i = 0; i < cluster->relations.count; i++) {
        const qn_component relation = cluster->relations.items[i]->component;
        QN_FOR_ENTITIES(target, cluster) {
            if (!has_ordered_sources(cluster, target, relation) &&
                qn_sort_sources_id(cluster->world, target, relation, compare_by_key, cluster) !=
                    QN_OK) {
                return false;
            }
        }
    }
    return true;
}

bool qn_check_links(qn_cluster *cluster) {
    qn_space_view space;
    if (!qn_view_partition(cluster, &space)) {
        return false;
    }
    const bool has_links = qn_world_get_stats(cluster->world).links > 0;
    const qn_info_list *relations = &cluster->relations;
    cluster->scratch.length = 0;
    for (uint32_t i = 0; i < relations->count; i++) {
        uint8_t marks = 0;
        if ((has_links && !check_relation(cluster, &space, relations->items[i], &marks)) ||
            !qn_append(&cluster->scratch, &marks, 1)) {
            return false;
        }
    }
    if (!qn_gather(cluster, qn_bytes_of(&cluster->scratch))) {
        return false;
    }
    for (uint32_t i = 0; i < relations->count; i++) {
        uint8_t *marks =
            &cluster->shard.marks[qn_map_get(&cluster->numbers, relations->items[i]->component.id)];
        *marks &= (uint8_t)~LINK_MARKS;
        for (uint32_t rank = 0; rank < cluster->size; rank++) {
            *marks |= qn_received_from(cluster, rank).data[i];
        }
    }
    return !has_links || qn_order_sources(cluster);
}
