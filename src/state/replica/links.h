// Another world's links, and their order, in a replica's edit.
//
// Entities are given by their handles here, and null stands for one that has no copy: it is yet to
// come, or the game has despawned it. Whatever needs such an entity is passed over.
#ifndef QUOIN_STATE_REPLICA_LINKS_H
#define QUOIN_STATE_REPLICA_LINKS_H

#include "state/replica/edit.h"

// The data of a link that the world has, or null.
QN_API const void *qn_replica_link_data(const qn_replica_edit *e, qn_entity source,
                                        const qn_component_info *relation, qn_entity target);

// Makes a link, or gives it its data.
QN_API bool qn_replica_link(qn_replica_edit *e, qn_entity source, qn_value data, qn_entity target);

// The same for a receiver that learns of links out of order, so that one may close a cycle for a
// while. Both ends must have copies. QN_ERROR_CYCLE is not reported, and the edit may go on after
// it.
// If the data is the newest value from qn_replica_make_value, such a refusal ends it.
QN_API qn_status qn_replica_try_link(qn_replica_edit *e, qn_entity source, qn_value data,
                                     qn_entity target);

// Cuts those of an entity's links to targets for which `is_stale` holds. Cut before linking, or a
// link that has been turned round looks like a cycle.
QN_API bool qn_replica_cut_links(qn_replica_edit *e, qn_entity source, qn_component relation,
                                 bool (*is_stale)(qn_entity source, qn_entity target,
                                                  const void *context),
                                 const void *context);

// Adds to the wanted order, which the next of the two calls below uses up. Both ignore an entity
// that is not in the list.
QN_INLINE bool qn_replica_want(qn_replica_edit *e, qn_entity member) {
    if (member == 0) {
        return true;
    }
    return qn_vector_push(e->world, &e->wanted, member);
}

// The wanted members go last, at a cost that follows their number.
QN_API bool qn_replica_order_last(qn_replica_edit *e, qn_link_list list);

// The wanted members trade places among themselves, so that links which the game made stay where
// they are. Of one that is wanted twice, the first counts.
QN_API bool qn_replica_order_among(qn_replica_edit *e, qn_link_list list);

// The sender's list, as seen from one member. `look` returns false if the list has no member at
// that distance, which is negative for earlier ones. Otherwise it gives the member's entity, or
// null if that is itself waiting to be placed.
typedef struct qn_neighbours {
    bool (*look)(int64_t distance, qn_entity *entity, const void *context);
    const void *context;
} qn_neighbours;

// Moves a new member of a list to its place, given that the others stand in the sender's order.
QN_API bool qn_replica_place(qn_replica_edit *e, qn_link_list list, qn_entity member,
                             qn_neighbours neighbours);

#endif
