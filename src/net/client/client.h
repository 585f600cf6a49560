// The inside of a client.
//
// Reading a datagram only adds versions to replicas (receive.h). Applying then writes them into the
// world, all at once (apply.h); if it cannot they stay due, so an acknowledged version is never
// lost.
#ifndef QUOIN_NET_CLIENT_CLIENT_H
#define QUOIN_NET_CLIENT_CLIENT_H

#include "net/channel/mailbox.h"
#include "net/channel/receive.h"
#include "net/channel/send.h"
#include "net/client/connection.h"
#include "net/client/inbox.h"
#include "net/client/keys.h"
#include "net/client/replica.h"
#include "net/client/writer.h"
#include "net/codec/delta.h"

// What is interpolated, and how far it has been shown.
typedef struct net_delay {
    const qn_component *components;
    uint32_t component_count;
    double shown;        // a time in the server's captures
    uint64_t whole_tick; // the newest capture that has arrived whole
} net_delay;

struct qn_client {
    qn_world *world;
    uint32_t retainers;
    qn_client_desc desc;
    bool is_busy; // it is changing the world
    net_schema schema;

    // In the order in which data passes them.
    net_channel channel;
    net_connection connection;
    net_inbox inbox;
    net_replicas replicas;
    net_world_writer writer;

    net_outbox outbox;
    net_mailbox mailbox;

    qn_query *predicted;
    net_keys keys;
    net_cells rewinding; // indexes of replicas, during a rewind
    net_shown bracket;

    struct net_client_realtime *realtime; // null until a declaration, which owns the next too
    qn_query *declared;                   // what has NetPredicted, if that is predicted
    bool must_replay; // comparing the prediction would not show that it is wrong
    net_delay delay;
};

// Record zero is blank, like one that is not in use.
QN_INLINE net_replica *net_replica_at(const qn_client *client, uint64_t index) {
    assert(index < client->replicas.copies.count);
    return (net_replica *)client->replicas.copies.records + index;
}

QN_INLINE uint32_t net_index_of(const qn_client *client, const net_replica *replica) {
    return (uint32_t)(replica - (const net_replica *)client->replicas.copies.records);
}

// These two give the replica of a remote entity and of a local one, or null.
QN_INLINE net_replica *net_replica_of(const qn_client *client, qn_entity remote) {
    return (net_replica *)qn_copies_find(&client->replicas.copies, remote);
}

QN_INLINE net_replica *net_replica_behind(const qn_client *client, qn_entity local) {
    uint64_t index = qn_id_map_get(&client->replicas.by_local, local);
    return index == 0 ? NULL : net_replica_at(client, index);
}

// Replicas that the body adds to the list are visited too.
#define NET_FOR_LISTED(replica, client, list)                                                \
    for (uint32_t replica##_at = 0; replica##_at < (client)->replicas.lists[list].count;     \
         replica##_at++)                                                                     \
        for (net_replica *replica =                                                          \
                 net_replica_at(client, (client)->replicas.lists[list].items[replica##_at]); \
             replica != NULL; replica = NULL)

#define NET_FOR_LINKS(link, item, section)                          \
    for (uint64_t *link = (section).cells;                          \
         link != NULL && link < (section).cells + (section).length; \
         link = qn_net_pass_link(item, link, NULL, NULL))

QN_INLINE void net_enlist(qn_client *client, unsigned list, net_replica *replica) {
    if (!replica->is_listed[list]) {
        replica->is_listed[list] = true;
        qn_vector_append(&client->replicas.lists[list], net_index_of(client, replica));
    }
}

QN_INLINE void net_hold_back(qn_client *client, net_replica *replica) {
    replica->is_held = true;
    net_enlist(client, NET_HELD, replica);
}

// Null if it has none, or the game has despawned it. A restore may have given the handle to
// another.
QN_INLINE qn_entity net_living(const qn_client *client, const net_replica *replica) {
    bool is_living =
        qn_alive(client->world, replica->copy.local) &&
        qn_incarnation(client->world, replica->copy.local) == replica->local_incarnation;
    return is_living ? replica->copy.local : 0;
}

// Whether a call on the world is over with: it worked, or failed for another reason than memory.
QN_INLINE bool net_is_over(qn_status status) {
    return status != QN_ERROR_MEMORY;
}

#endif
