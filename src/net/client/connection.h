// How far a client has come with its server.
#ifndef QUOIN_NET_CLIENT_CONNECTION_H
#define QUOIN_NET_CLIENT_CONNECTION_H

#include "net/codec/vectors.h"

// A write of the server's in which the client's own entities were all up to date.
typedef struct net_settlement {
    qn_rewind rewind;
    uint32_t stamp;
    uint32_t last; // it holds once the datagrams from `stamp` to this have arrived
} net_settlement;

typedef struct net_connection {
    uint64_t epoch; // counts the schemas that have arrived
    uint64_t server_id;
    uint32_t series;         // of the aliases
    bool has_changed_series; // in this epoch
    net_bytes description;   // of the last of those
    bool is_bound;           // or else that schema is refused, or there is none
    bool has_joined;
    uint64_t first_count; // the numbers that it must hear of to join, or zero if that is not known
    uint32_t heard_count; // it has heard of all numbers below this
    uint64_t tried_at;    // the components' revision when the schema was refused
    net_settlement settled;
    net_settlement settling;
    uint32_t skipped; // the newest stamp of a record that came too late to be kept
} net_connection;

#endif
