#include "mpi/core/references.h"

#include "mpi/core/entities.h"

typedef struct reference_walk {
    qn_cluster *cluster;
    void (*visit)(qn_entity *reference, void *walk);
    uint8_t *marks; // of the component at hand
    bool is_own;    // the entity at hand
    bool forgives;
    bool failed;
} reference_walk;

static void name_reference(qn_entity *reference, void *context) {
    reference_walk *walk = context;
    if (*reference == 0 || (*reference & QN_NAME) != 0) {
        return;
    }
    if (qn_has_key(walk->cluster, *reference)) {
        *reference = QN_NAME | qn_key_of(walk->cluster, *reference);
    } else if (walk->forgives) {
        *reference = QN_NAME | QN_NAME_DEAD;
    } else {
        walk->failed = true;
    }
}

bool qn_name_references(const qn_cluster *cluster, const qn_type *type, void *value) {
    reference_walk walk = {.cluster = (qn_cluster *)cluster};
    qn_value_visit_entities(type, value, name_reference, &walk);
    return !walk.failed;
}

bool qn_refuse_reference(const qn_world *world, const qn_component_info *info) {
    qn_fail(world, QN_ERROR_DEAD,
            "in a cluster, %s cannot refer to a resource's entity, or by a handle that has ended",
            info->name);
    return false;
}

// A reference stands for the same entity in either form, so no value is marked as changed.
static void visit_values(reference_walk *walk, const qn_component_info *info, qn_entity entity) {
    const qn_world *world = walk->cluster->world;
    if (!info->is.relation) {
        const void *value = qn_get_id(world, entity, info->component, info->type->size);
        if (value != NULL) {
            qn_value_visit_entities(info->type, (void *)value, walk->visit, walk);
        }
        return;
    }
    for (qn_walk link = qn_targets_id(world, entity, info->component); qn_walk_next(&link);) {
        qn_value_visit_entities(info->type, (void *)link.data, walk->visit, walk);
    }
}

static void visit_component(reference_walk *walk, const qn_component_info *info) {
    qn_cluster *cluster = walk->cluster;
    walk->marks = &cluster->shard.marks[qn_map_get(&cluster->numbers, info->component.id)];
    *walk->marks &= (uint8_t)~QN_SHARD_REFERS_FAR;
    QN_FOR_ENTITIES(entity, cluster) {
        walk->is_own = qn_is_own(cluster, entity);
        visit_values(walk, info, entity);
    }
}

bool qn_name_all_references(qn_cluster *cluster, bool forgives) {
    reference_walk walk = {.cluster = cluster, .visit = name_reference, .forgives = forgives};
    for (uint32_t i = 0; i < cluster->referrers.count; i++) {
        const qn_component_info *info = cluster->referrers.items[i];
        visit_component(&walk, info);
        if (!info->is.relation && qn_resource_entity_id(cluster->world, info->component) != 0) {
            visit_values(&walk, info, qn_resource_entity_id(cluster->world, info->component));
        }
        if (walk.failed) {
            return qn_refuse_reference(cluster->world, info);
        }
    }
    return true;
}

static bool is_live_name(qn_entity reference) {
    return (reference & (QN_NAME | QN_NAME_DEAD)) == QN_NAME;
}

// A resource is the same on all ranks, so its references stay names.
static void mark_if_dead(qn_entity *reference, void *context) {
    const reference_walk *walk = context;
    if (is_live_name(*reference) &&
        qn_map_get(&walk->cluster->dead, *reference & QN_KEY_BITS) != QN_NO_INDEX) {
        *reference |= QN_NAME_DEAD;
    }
}

static void resolve_reference(qn_entity *reference, void *context) {
    reference_walk *walk = context;
    qn_cluster *cluster = walk->cluster;
    mark_if_dead(reference, walk);
    if (!is_live_name(*reference) || walk->failed) {
        return;
    }
    const uint64_t key = *reference & QN_KEY_BITS;
    const qn_entity entity = qn_find_key(cluster, key);
    if (entity != 0 && !qn_is_stub(cluster, entity)) {
        *reference = entity;
        return;
    }
    *walk->marks |= walk->is_own ? QN_SHARD_REFERS_FAR : 0;
    if (qn_map_get(&cluster->shard.far, key) != QN_NO_INDEX) {
        return;
    }
    walk->failed = !qn_cluster_reserve_map(cluster, &cluster->shard.far, 1);
    if (!walk->failed) {
        qn_map_put(&cluster->shard.far, key, 0);
    }
}

bool qn_resolve_all_references(qn_cluster *cluster) {
    reference_walk walk = {.cluster = cluster};
    walk.failed = cluster->referrers.count > 0 && !qn_index_all(cluster);
    qn_map_clear(&cluster->shard.far);
    for (uint32_t i = 0; i < cluster->referrers.count && !walk.failed; i++) {
        const qn_component_info *info = cluster->referrers.items[i];
        walk.visit = resolve_reference;
        visit_component(&walk, info);
        if (!info->is.relation && qn_resource_entity_id(cluster->world, info->component) != 0) {
            walk.visit = mark_if_dead;
            visit_values(&walk, info, qn_resource_entity_id(cluster->world, info->component));
        }
    }
    qn_map_clear(&cluster->dead);
    return !walk.failed;
}
