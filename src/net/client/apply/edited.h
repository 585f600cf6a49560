// The replicas as they will be once the edit at hand is committed.
//
// While the edit is gathered, each replica that it writes has its next version in `applying`, and
// one that it spawns has its handle already. A function that returns false has reported why, and
// the edit must then be cancelled.
#ifndef QUOIN_NET_CLIENT_APPLY_EDITED_H
#define QUOIN_NET_CLIENT_APPLY_EDITED_H

#include "net/client/client.h"

// The remote slots that a replica names, and whose entities have come or gone in this edit.
#define NET_FOR_WAKEUPS(wakeup, client, replica) \
    QN_FOR_WAKEUPS(wakeup, &(client)->replicas.waiting, net_referrer(net_index_of(client, replica)))

// Whether it has an entity once the edit is committed. The game may have despawned it.
QN_INLINE bool net_has_entity(const qn_client *client, const net_replica *replica) {
    return replica->is_spawning || qn_alive(client->world, replica->copy.local);
}

// The version that its entity will stand for by then.
QN_INLINE const net_version *net_version_of(const net_replica *replica) {
    return replica->applying != NULL ? replica->applying : replica->applied;
}

// Whether the world may lack what the new section says, whatever has become of the entities in it.
QN_INLINE bool net_section_is_new(const net_replica *replica, const net_pairing *pair) {
    return replica->is_unknown ||
           (pair->old.cells != pair->new.cells && !net_same_section(pair->old, pair->new));
}

// Whether a section that names entities is dealt with whole, or else only where they have come or
// gone.
QN_INLINE bool net_goes_whole(const net_replica *replica, net_section section) {
    return replica->has_new_references || !net_is_long(section);
}

// A net_translate for the edit: it also gives the entities that are yet to be spawned.
qn_entity qn_net_to_edited(qn_entity remote, void *client);

// Those of net_version_of, which are made when first needed. Null on failure.
qn_sites *qn_net_sites_of(const qn_client *client, net_replica *replica);

#endif
