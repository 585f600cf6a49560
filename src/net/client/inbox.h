// The records that a client has read, and what it needs to read the next.
#ifndef QUOIN_NET_CLIENT_INBOX_H
#define QUOIN_NET_CLIENT_INBOX_H

#include "net/codec/record.h"
#include "net/codec/version.h"

// What a number on the wire stands for.
typedef struct net_number {
    uint32_t stamp;   // of the newest record
    uint32_t replica; // its index, or zero
} net_number;

// A record that has been checked.
typedef struct net_arrival {
    net_record_kind kind;
    uint32_t number;
    uint32_t base_stamp;
    uint32_t incarnation;
    uint32_t moving; // the ticks since it was at rest, or zero if that was not said
    qn_entity remote;
    uint64_t key;
    size_t weight;
    net_version *version; // null if it is gone, or came too late
} net_arrival;

typedef struct net_inbox {
    QN_VECTOR(net_number) numbers;   // to their capacity
    QN_VECTOR(net_arrival) arrivals; // of the datagram at hand
    net_cells cells;                 // of the record at hand
    net_cells bits;                  // received, by item
    bool lacks_tags; // a version says that a component is off, and the world has no tag for it
} net_inbox;

#endif
