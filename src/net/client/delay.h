// Which replicas are shown in the past, and which of their versions is due.
//
// A replica is delayed once it has had an interpolated component, unless the client predicts it.
// All of it is: its spawn, its other components, its links and its despawn each reach the world
// when the time on show passes their tick. Until then it waits in the list NET_DELAYED.
#ifndef QUOIN_NET_CLIENT_DELAY_H
#define QUOIN_NET_CLIENT_DELAY_H

#include "net/client/client.h"

// For a version that is about to be kept: decides whether the replica is delayed, and returns the
// ticks that the move to that version takes. That is at most `moving`, unless that is zero.
float qn_net_delay_arrival(qn_client *client, net_replica *replica, const net_version *version,
                           uint64_t tick, uint32_t moving);

// Whether its changes wait for their time.
QN_INLINE bool net_is_delayed(const net_replica *replica) {
    return replica->is_delayed && !replica->is_held;
}

// Whether it is too early to spawn it. What is there at the joining is spawned at once, and so is
// what may be adopted.
QN_INLINE bool net_is_early(const qn_client *client, const net_replica *replica) {
    return replica->is_delayed && replica->copy.local == 0 && replica->applied == NULL &&
           replica->key == 0 && client->connection.has_joined && replica->history.count > 0 &&
           (double)replica->history.items[0].tick > client->delay.shown;
}

// The place in its history of the version to show, which is never before the one last applied.
uint32_t qn_net_due_version(const qn_client *client, const net_replica *replica);

// For the mailbox: whether the server's entity has arrived, but is yet to be spawned.
bool qn_net_is_awaited(qn_entity remote, void *client);

#endif
