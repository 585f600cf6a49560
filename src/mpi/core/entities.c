#include "mpi/core/entities.h"

static bool learn_component(qn_cluster *cluster, const qn_component_info *info) {
    const qn_world *world = cluster->world;
    if (cluster->infos.count == QN_SHARD_COMPONENTS) {
        return qn_cluster_refuse(cluster, "a cluster may have at most %d components",
                                 QN_SHARD_COMPONENTS);
    }
    if (!qn_cluster_reserve_map(cluster, &cluster->numbers, 1) ||
        !qn_vector_push(world, &cluster->infos, info)) {
        return false;
    }
    qn_map_put(&cluster->numbers, info->component.id, cluster->infos.count - 1);
    cluster->infos_digest = qn_shard_mix(cluster->infos_digest, info->component.id);
    if (info->is.relation && !qn_vector_push(world, &cluster->relations, info)) {
        return false;
    }
    return (info->type->traits & QN_TRAIT_ENTITIES) == 0 ||
           qn_vector_push(world, &cluster->referrers, info);
}

bool qn_learn_components(qn_cluster *cluster) {
    const uint64_t revision = qn_component_revision(cluster->world);
    if (revision == cluster->infos_revision) {
        return true;
    }
    for (const qn_component_info *info;
         (info = qn_component_at(cluster->world, cluster->infos.count)) != NULL;) {
        if (!learn_component(cluster, info)) {
            return false;
        }
    }
    cluster->infos_revision = revision;
    return true;
}

bool qn_refuse_twins(const qn_cluster *cluster) {
    return qn_cluster_refuse(
        cluster, "two entities of the cluster have the same key: a loop has acted "
                 "twice for one entity, or else it is by chance, and another seed helps");
}

static bool index_key(qn_cluster *cluster, qn_entity entity) {
    const uint64_t key = qn_key_of(cluster, entity);
    const qn_entity other = qn_find_key(cluster, key);
    if (other != 0 && other != entity) {
        return qn_refuse_twins(cluster);
    }
    if (other == 0 && !qn_cluster_reserve_map(cluster, &cluster->slots, 1)) {
        return false;
    }
    if (other == 0) {
        qn_map_put(&cluster->slots, key, qn_entity_slot(entity));
    }
    return true;
}

bool qn_index_all(qn_cluster *cluster) {
    if (cluster->finds_all) {
        return true;
    }
    cluster->finds_all = true;
    QN_FOR_ENTITIES(entity, cluster) {
        if (!index_key(cluster, entity)) {
            return false;
        }
    }
    return true;
}

static void forget_key(qn_cluster *cluster, uint64_t key) {
    if (qn_map_get(&cluster->slots, key) != QN_NO_INDEX) {
        qn_map_remove(&cluster->slots, key);
    }
}

bool qn_enter_entity(qn_cluster *cluster, qn_entity entity, uint64_t key, uint32_t holder) {
    const uint32_t slot = qn_entity_slot(entity);
    if (!qn_vector_reserve(cluster->world, &cluster->holders, (size_t)slot + 1) ||
        !qn_vector_reserve(cluster->world, &cluster->shard.keys, (size_t)slot + 1)) {
        return false;
    }
    if (cluster->shard.keys.items[slot] == 0) {
        cluster->present++;
    } else {
        cluster->owned -= qn_is_own(cluster, entity);
    }
    cluster->shard.keys.items[slot] = key;
    cluster->holders.items[slot] = holder;
    cluster->owned += qn_is_own(cluster, entity);
    if (qn_is_own(cluster, entity) && !cluster->finds_all && key < QN_KEY_BORN) {
        forget_key(cluster, key);
        return true;
    }
    return index_key(cluster, entity);
}

bool qn_remove_entity(qn_cluster *cluster, qn_entity entity) {
    forget_key(cluster, qn_key_of(cluster, entity));
    cluster->present--;
    cluster->owned -= qn_is_own(cluster, entity);
    cluster->shard.keys.items[qn_entity_slot(entity)] = 0;
    if (!cluster->is_tangled) {
        return qn_despawn(cluster->world, entity) == QN_OK;
    }
    bool applied = false;
    if (!qn_replica_begin(&cluster->edit) || !qn_replica_take_away(&cluster->edit, entity, NULL)) {
        qn_replica_cancel(&cluster->edit);
        return false;
    }
    return qn_replica_commit(&cluster->edit, NULL, NULL, &applied) == QN_OK;
}

static bool make_stub(qn_cluster *cluster, qn_entity entity, uint64_t key, uint32_t owner) {
    return qn_set(cluster->world, entity, QuoinGhost, {true}) == QN_OK &&
           qn_vector_push(cluster->world, &cluster->stubs, entity) &&
           qn_enter_entity(cluster, entity, key, owner | QN_HOLDER_STUB);
}

bool qn_let_go(qn_cluster *cluster, qn_entity entity, uint32_t owner) {
    if (!cluster->is_tangled) {
        return qn_remove_entity(cluster, entity);
    }
    return make_stub(cluster, entity, qn_key_of(cluster, entity), owner);
}

qn_entity qn_need_end(qn_cluster *cluster, uint64_t key, uint32_t owner) {
    if (!qn_index_all(cluster)) {
        return 0;
    }
    qn_entity entity = qn_find_key(cluster, key);
    if (entity != 0) {
        return entity;
    }
    entity = qn_spawn(cluster->world);
    return entity != 0 && make_stub(cluster, entity, key, owner) ? entity : 0;
}

bool qn_cut_own_links(qn_cluster *cluster, qn_entity entity) {
    for (uint32_t i = 0; i < cluster->relations.count; i++) {
        const qn_component relation = cluster->relations.items[i]->component;
        if (qn_has_id(cluster->world, entity, relation) &&
            qn_unlink_all_id(cluster->world, entity, relation) != QN_OK) {
            return false;
        }
    }
    return true;
}

static bool has_sources(const qn_cluster *cluster, qn_entity entity) {
    for (uint32_t i = 0; i < cluster->relations.count; i++) {
        if (qn_source_count_id(cluster->world, entity, cluster->relations.items[i]->component) >
            0) {
            return true;
        }
    }
    return false;
}

static bool is_still_stub(const qn_cluster *cluster, qn_entity entity) {
    return qn_has_key(cluster, entity) && qn_is_stub(cluster, entity);
}

static bool strip_stub(qn_cluster *cluster, qn_entity stub) {
    return qn_components_of(cluster->world, stub, NULL, 0) == 1 ||
           (qn_clear(cluster->world, stub) == QN_OK &&
            qn_set(cluster->world, stub, QuoinGhost, {true}) == QN_OK);
}

bool qn_sweep_stubs(qn_cluster *cluster) {
    qn_entity_list *stubs = &cluster->stubs;
    // All links go first, or two stubs could keep each other.
    for (uint32_t i = 0; i < stubs->count; i++) {
        if (is_still_stub(cluster, stubs->items[i]) &&
            !qn_cut_own_links(cluster, stubs->items[i])) {
            return false;
        }
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < stubs->count; i++) {
        const qn_entity stub = stubs->items[i];
        if (!is_still_stub(cluster, stub)) {
            continue;
        }
        const bool stays = has_sources(cluster, stub);
        if (stays ? !strip_stub(cluster, stub) : !qn_remove_entity(cluster, stub)) {
            return false;
        }
        stubs->items[kept] = stub;
        kept += stays;
    }
    stubs->count = kept;
    return true;
}
