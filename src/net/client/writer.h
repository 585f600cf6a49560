// What a client needs to write its replicas into the world.
#ifndef QUOIN_NET_CLIENT_WRITER_H
#define QUOIN_NET_CLIENT_WRITER_H

#include "net/client/replica.h"
#include "state/replica/edit.h"

typedef struct net_unplaced {
    const net_replica *replica;
    qn_list_member *member;
} net_unplaced;

typedef struct net_world_writer {
    qn_replica_edit edit;
    QN_VECTOR(net_unplaced) unplaced; // of the edit at hand
    uint64_t marks;                   // counts the passes over lists of links
    uint64_t edits;
    uint64_t reviews; // of waiting replicas, that the calls since the last have earned
} net_world_writer;

#endif
