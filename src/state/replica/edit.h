// An edit that brings another world's entities into this one, whole or not at all. A diff reader, a
// snapshot's merge and a client each make their changes through one.
//
// Its steps come in this order: entities arrive and leave, they get their values, links are cut and
// made, and lists of links are put in order. A call that returns false or null has reported why,
// and the edit can then only be cancelled.
#ifndef QUOIN_STATE_REPLICA_EDIT_H
#define QUOIN_STATE_REPLICA_EDIT_H

#include "sdk/edit.h"
#include "sdk/world_memory.h"

typedef struct qn_replica_value {
    const qn_type *type;
    void *value;
} qn_replica_value;

// Zeroed but for its world, it is ready to begin. It keeps its memory from one edit to the next.
typedef struct qn_replica_edit {
    qn_world *world;
    qn_edit *edit;                    // null between edits
    qn_arena arena;                   // for what must last until the commit; the owner resets it
    QN_VECTOR(qn_replica_value) made; // values that will need freeing

    // For the entity at hand.
    QN_VECTOR(qn_value) values;
    QN_VECTOR(qn_component) removed;

    // For the list of links at hand.
    QN_VECTOR(qn_entity) listed; // as it is
    QN_VECTOR(qn_entity) wanted; // as the sender has it
    qn_map ranks;

    void (*when_sure)(void *context);
    void *context;
} qn_replica_edit;

QN_API bool qn_replica_begin(qn_replica_edit *e);
QN_API void qn_replica_cancel(qn_replica_edit *e); // also after a begin that failed
QN_API void qn_replica_free(qn_replica_edit *e);

// As qn_edit_commit_telling. `when_sure` is null, or is called once the commit can no longer fail,
// before any observer.
QN_API qn_status qn_replica_commit(qn_replica_edit *e, void (*when_sure)(void *context),
                                   void *context, bool *applied);

// The entity that a remote resource's entity becomes: the world's own, or else a new one.
QN_API qn_entity qn_replica_resource_entity(qn_replica_edit *e, qn_component resource);

// Despawns a live entity. If `resource` is not null, that is removed and its entity stays, as it
// does when the game removes a resource.
QN_API bool qn_replica_take_away(qn_replica_edit *e, qn_entity entity,
                                 const qn_component_info *resource);

// A copy of `from`, or the default if that is null. The edit frees it when it ends.
QN_API void *qn_replica_make_value(qn_replica_edit *e, const qn_type *type, const void *from);

// These gather the changes to one entity, which qn_replica_edit_entity then adds to the edit. What
// is both set and removed is set.
QN_INLINE void qn_replica_next_entity(qn_replica_edit *e) {
    e->values.count = 0;
    e->removed.count = 0;
}

QN_INLINE bool qn_replica_set(qn_replica_edit *e, qn_value value) {
    return qn_vector_push(e->world, &e->values, value);
}

QN_INLINE bool qn_replica_remove(qn_replica_edit *e, qn_component component) {
    return qn_vector_push(e->world, &e->removed, component);
}

// The sender alone says whether an entity has a component that it sends. So this keeps the world
// from adding those that `info` requires and for which `is_sent` holds.
QN_API bool qn_replica_refuse_required(qn_replica_edit *e, qn_entity entity,
                                       const qn_component_info *info,
                                       bool (*is_sent)(qn_component component, const void *context),
                                       const void *context);

QN_INLINE bool qn_replica_edit_entity(qn_replica_edit *e, qn_entity entity) {
    if (e->values.count == 0 && e->removed.count == 0) {
        return true;
    }
    return qn_edit_entity(e->edit, entity, e->values.items, e->values.count, e->removed.items,
                          e->removed.count) == QN_OK;
}

#endif
