// A rank's entities: their keys and owners, and the components that they may have.
#ifndef QUOIN_MPI_CORE_ENTITIES_H
#define QUOIN_MPI_CORE_ENTITIES_H

#include "mpi/core/cluster.h"

// Takes in the components that have been registered since the last call.
bool qn_learn_components(qn_cluster *cluster);

// The handle of the entity with a key in a slot, or null.
QN_INLINE qn_entity qn_entity_in(const qn_cluster *cluster, uint32_t slot) {
    if (slot >= cluster->shard.keys.capacity || cluster->shard.keys.items[slot] == 0) {
        return 0;
    }
    return qn_pair(cluster->index->records[slot].generation, slot);
}

// Loops over all entities with a key. The body may despawn the one at hand.
#define QN_FOR_ENTITIES(entity, cluster)                                      \
    for (uint32_t slot_ = 0; slot_ < (cluster)->shard.keys.capacity; slot_++) \
        for (qn_entity entity = qn_entity_in(cluster, slot_); (entity) != 0; (entity) = 0)

QN_INLINE bool qn_has_key(const qn_cluster *cluster, qn_entity entity) {
    return entity != 0 && qn_entity_in(cluster, qn_entity_slot(entity)) == entity;
}

// The next four are for an entity that has a key.
QN_INLINE uint64_t qn_key_of(const qn_cluster *cluster, qn_entity entity) {
    assert(qn_has_key(cluster, entity));
    return cluster->shard.keys.items[qn_entity_slot(entity)];
}

QN_INLINE uint32_t qn_owner_of(const qn_cluster *cluster, qn_entity entity) {
    return cluster->holders.items[qn_entity_slot(entity)] & ~QN_HOLDER_STUB;
}

QN_INLINE bool qn_is_stub(const qn_cluster *cluster, qn_entity entity) {
    return (cluster->holders.items[qn_entity_slot(entity)] & QN_HOLDER_STUB) != 0;
}

QN_INLINE bool qn_is_own(const qn_cluster *cluster, qn_entity entity) {
    return cluster->holders.items[qn_entity_slot(entity)] == cluster->rank;
}

// The rank that spawns an entity of common code's. Runs of keys go round, so that each rank has a
// fair share before any position is known.
QN_INLINE uint32_t qn_first_owner(const qn_cluster *cluster, uint64_t key) {
    return (uint32_t)(key / 64 % cluster->size);
}

// Null if it is not here. Of the rank's own entities, it finds those of common code's only after
// qn_index_all. The others' keys are hashes, and always indexed so that twins show.
QN_INLINE qn_entity qn_find_key(const qn_cluster *cluster, uint64_t key) {
    return qn_entity_in(cluster, qn_map_get(&cluster->slots, key));
}

// From now on, keeps every entity's key in the index. Many models never need that.
bool qn_index_all(qn_cluster *cluster);

// Reports that two entities have one key.
bool qn_refuse_twins(const qn_cluster *cluster);

// Gives a new entity its key, or one that has it another holder.
bool qn_enter_entity(qn_cluster *cluster, qn_entity entity, uint64_t key, uint32_t holder);

// Despawns just that entity, whatever it owns.
bool qn_remove_entity(qn_cluster *cluster, qn_entity entity);

// For an entity that is another rank's now, or is no longer near. It stays as a stub for as long
// as a link may lead to it.
bool qn_let_go(qn_cluster *cluster, qn_entity entity, uint32_t owner);

// The entity with that key, for which a stub is made if there is none. Null on failure.
qn_entity qn_need_end(qn_cluster *cluster, uint64_t key, uint32_t owner);

bool qn_cut_own_links(qn_cluster *cluster, qn_entity entity);

// Removes the stubs to which no link leads, and all values of the others.
bool qn_sweep_stubs(qn_cluster *cluster);

#endif
