// The inside of a client.
//
// Reading a datagram only adds versions to replicas. Showing then writes them into the world; what
// it cannot write stays due, so an acknowledged version is never lost.
#ifndef QUOIN_NET_CLIENT_H
#define QUOIN_NET_CLIENT_H

#include "delta.h"
#include "message.h"
#include "record.h"

typedef struct net_kept {
    net_version *version;
    uint64_t tick;
    uint32_t stamp;
} net_kept;

// The lists that a replica can be in, each at most once.
enum {
    NET_DUE,      // something is to be written, or it is to go
    NET_HELD,     // predicted, so what is due waits for a rewind
    NET_BLOCKED,  // a link of its would close a cycle
    NET_UNSORTED, // its sources may be out of order
    NET_LISTS,
};

typedef struct net_replica {
    qn_entity remote; // null in a spare one
    qn_entity local;  // null until it is spawned
    uint64_t key;
    size_t weight; // about what it takes, with its entity's values
    uint32_t incarnation;
    uint32_t number; // plus one; zero in one left from an earlier connection or schema
    const qn_component_info *resource;
    net_version *shown;           // what the world was last given
    NET_VECTOR(net_kept) history; // oldest first
    uint64_t was_marked;          // these two serve one pass over a list of links
    uint64_t is_marked;
    bool is_listed[NET_LISTS];
    bool is_doomed;
    bool is_new;        // it is written even if predicted
    bool is_unknown;    // the world's entity may differ from `shown` in anything
    bool needs_patches; // something that it refers to has come or gone
} net_replica;

// What a number on the wire stands for.
typedef struct net_seat {
    uint32_t stamp;   // of the newest record
    uint32_t replica; // plus one
} net_seat;

// A record that has been checked.
typedef struct net_arrival {
    net_record_kind kind;
    uint32_t number;
    uint32_t base_stamp;
    uint32_t incarnation;
    qn_entity remote;
    uint64_t key;
    size_t weight;
    net_version *version; // null if it is gone, or came too late
} net_arrival;

// A write of the server's in which the client's own entities were all up to date.
typedef struct net_settlement {
    qn_rewind rewind;
    uint32_t stamp;
    uint32_t last; // it holds once the datagrams from `stamp` to this have arrived
} net_settlement;

// A predicted entity, offered under a match key.
typedef struct net_guess {
    uint64_t key;
    qn_entity entity;
} net_guess;

struct qn_client {
    qn_world *world;
    qn_client_desc desc;
    qn_query *predicted;
    bool is_busy;

    uint64_t epoch;
    uint64_t server_id;
    net_bytes description;
    net_schema schema;
    bool is_bound; // or else that schema is refused, or there is none
    bool has_joined;
    uint64_t tried_at; // the components' revision when the schema was refused
    net_settlement settled;
    net_settlement settling;
    uint32_t skipped; // the newest stamp of a record that came too late to be kept
    size_t weight;    // of all replicas
    net_cells bits;   // received, by item

    net_pool pool;
    NET_VECTOR(net_seat) seats; // to their capacity
    NET_VECTOR(net_replica) replicas;
    net_numbers spare; // this and the lists have room for every replica
    net_numbers lists[NET_LISTS];
    qn_id_map by_slot;  // of the remote entity; to an index, plus one
    qn_id_map by_local; // the same
    qn_id_map by_key;   // to a local entity
    NET_VECTOR(net_guess) guesses;
    qn_referrers *referrers; // from replicas to remote slots
    uint64_t marks;
    NET_VECTOR(qn_component) owning; // the world's relations that despawn their sources
    uint64_t owning_revision;

    // Room for the call at hand.
    NET_VECTOR(net_arrival) arrivals;
    net_cells cells;
    net_cells entities;
    net_cells ranked;
    NET_VECTOR(qn_value) values;
    NET_VECTOR(qn_component) removed;
    NET_VECTOR(void *) fresh;
    net_arena arena;
    net_arena bracket_arena;
    net_outbox outbox;
    net_post post;
    net_channel channel;
};

QN_INLINE net_replica *net_replica_in(const qn_client *client, const qn_id_map *map, uint64_t key) {
    uint64_t found = qn_id_map_get(map, key);
    return found == 0 ? NULL : &client->replicas.items[found - 1];
}

QN_INLINE net_replica *net_replica_of(const qn_client *client, qn_entity remote) {
    net_replica *replica = net_replica_in(client, &client->by_slot, qn_entity_slot(remote));
    return replica != NULL && replica->remote == remote ? replica : NULL;
}

QN_INLINE uint32_t net_index_of(const qn_client *client, const net_replica *replica) {
    return (uint32_t)(replica - client->replicas.items);
}

QN_INLINE void net_enlist(qn_client *client, unsigned list, net_replica *replica) {
    if (!replica->is_listed[list]) {
        replica->is_listed[list] = true;
        net_append(&client->lists[list], net_index_of(client, replica));
    }
}

QN_INLINE const net_kept *net_newest(const net_replica *replica) {
    return replica->history.count == 0 ? NULL : &replica->history.items[replica->history.count - 1];
}

// client.c
qn_entity qn_net_to_local(qn_entity remote, void *client);

// Begins a call that changes the world. If that succeeds, clear `is_busy` at its end.
qn_status qn_net_client_enter(qn_client *client, const char *action);

// Follows registrations and migrations.
qn_status qn_net_client_follow(qn_client *client);

// receive.c. The first leaves checked records in `arrivals`, with room to take them.
bool qn_net_get_records(qn_client *client, net_reader *in, uint32_t stamp);
void qn_net_take_records(qn_client *client, uint32_t stamp, uint64_t tick);
void qn_net_drop_records(qn_client *client);
void qn_net_doom(qn_client *client, net_replica *replica);
void qn_net_forget_versions(qn_client *client, net_replica *replica);

// show.c. These return false if something is left for lack of memory.
bool qn_net_show(qn_client *client);

// Makes the replica's entity show a version.
bool qn_net_show_version(qn_client *client, net_replica *replica, net_version *version);

// Whether a call on the world is over with: it worked, or failed for another reason than memory.
QN_INLINE bool net_is_over(qn_status status) {
    return status != QN_ERROR_MEMORY;
}

// show_values.c
bool qn_net_show_values(qn_client *client, net_replica *replica, const net_version *version);

// show_links.c
bool qn_net_show_links(qn_client *client, net_replica *replica, const net_version *version);
bool qn_net_show_orders(qn_client *client, net_replica *replica);

#endif
