// Finding all that an entity owns, for a despawn or a clone.
#ifndef QUOIN_WORLD_TRANSACTION_GATHER_H
#define QUOIN_WORLD_TRANSACTION_GATHER_H

#include "world/core/core.h"

typedef enum qn_gather_order {
    QN_OWNERS_LAST,  // for a despawn
    QN_OWNERS_FIRST, // for a clone, and so without what is owned through a transient relation
} qn_gather_order;

// Adds a live entity and all that it owns to `core->gathering.entities`, each once, and marks them
// with QN_MEMBER_MARK. Whether it succeeds or not, qn_gather_end or a transaction that despawns
// them must follow.
bool qn_gather_owned(qn_core *core, qn_entity root, qn_gather_order order);
void qn_gather_end(qn_core *core);

// The same without what it owns, whose links to it are then only cut.
bool qn_gather_alone(qn_core *core, qn_entity entity);

// The same for every entity, resources last.
bool qn_gather_all(qn_core *core);

QN_INLINE bool qn_is_gathered(const qn_store *store, qn_entity entity) {
    return (qn_store_members(store, qn_entity_slot(entity)) & QN_MEMBER_MARK) != 0;
}

// The next relation in which the entity may have links; null after the last.
QN_INLINE const qn_info *qn_next_relation(const qn_store *store, qn_entity entity,
                                          uint32_t *position) {
    uint32_t members = qn_store_members(store, qn_entity_slot(entity)) & ~QN_MEMBER_MARK;
    while (members != 0 && *position < store->infos.outsiders.count) {
        const qn_info *info = store->infos.outsiders.items[(*position)++];
        if ((members & info->member_bit) != 0 && info->links != NULL) {
            return info;
        }
    }
    return NULL;
}

// Visits the entities of resources last, and otherwise the highest slots first, so that a world
// that is filled again uses its slots in rising order.
bool qn_each_entity(qn_core *core, bool (*visit)(qn_core *core, qn_entity entity));

#endif
