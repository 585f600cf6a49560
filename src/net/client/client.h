// The inside of a client.
//
// Reading a datagram only adds versions to replicas. Showing then writes them into the world, all
// at once; if it cannot they stay due, so an acknowledged version is never lost.
#ifndef QUOIN_NET_CLIENT_CLIENT_H
#define QUOIN_NET_CLIENT_CLIENT_H

#include "net/channel/mailbox.h"
#include "net/channel/receive.h"
#include "net/channel/send.h"
#include "net/client/mentions.h"
#include "net/codec/delta.h"
#include "net/codec/record.h"

#include "sdk/origin.h"

typedef struct net_kept {
    net_version *version;
    uint64_t tick;
    uint32_t stamp;
} net_kept;

// The lists that a replica can be in, each at most once.
enum {
    NET_DUE,      // something is to be written, or it is to go
    NET_HELD,     // predicted, so what is due waits for a rewind; so does one that is despawned
    NET_BLOCKED,  // a link of its would close a cycle
    NET_RELINKED, // the edit at hand may change its links,
    NET_UNSORTED, // or their order, at either end
    NET_LISTS,
};

typedef struct net_replica {
    qn_entity remote; // null in a spare one
    qn_entity local;  // null until it is spawned
    uint64_t key;
    size_t weight; // about what it takes, with its entity's values
    uint32_t incarnation;
    uint32_t local_incarnation;
    uint32_t number; // plus one; zero in one left from an earlier connection or schema
    const qn_component_info *resource;
    net_version *shown;          // what the world was last given
    net_mentions *mentions;      // of that, or null
    QN_VECTOR(net_kept) history; // oldest first
    uint64_t was_marked;         // these two serve one pass over a list of links
    uint64_t is_marked;
    bool is_listed[NET_LISTS];
    bool is_doomed;
    bool is_new;       // it is written even if predicted
    bool is_held;      // it was predicted when last looked at
    bool is_unknown;   // the world's entity may differ from `shown` in anything
    bool needs_origin; // its entity does not say yet whose copy it is

    // For the edit at hand.
    bool is_spawning; // `local` is not alive yet
    bool is_rewound;
    bool needs_patches; // something that it refers to has come or gone
    bool needs_links;   // those that were blocked are tried again
    bool has_new_references;
    bool has_unsorted_targets;
    uint32_t first_patch; // plus one
    net_version *showing; // what the edit writes, if anything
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
    uint32_t incarnation;
} net_guess;

// The kinds of a client's origins. In the last two, `remote` is the match key.
enum {
    NET_ORIGIN_REPLICA,
    NET_ORIGIN_OFFER,
    NET_ORIGIN_GUESS,
};

// An entity that a replica's long version names, and that comes or goes.
typedef struct net_patch {
    qn_entity remote;
    uint32_t next; // of the same replica, plus one
} net_patch;

typedef struct net_unplaced {
    const net_replica *replica;
    net_member *member;
} net_unplaced;

typedef struct net_fresh {
    const qn_type *type;
    void *value;
} net_fresh;

struct qn_client {
    qn_world *world;
    uint32_t retainers;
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
    QN_VECTOR(net_seat) seats; // to their capacity
    QN_VECTOR(net_replica) replicas;
    net_numbers spare; // this and the lists have room for every replica
    net_numbers lists[NET_LISTS];
    qn_id_map by_slot;          // of the remote entity; to an index, plus one
    qn_id_map by_local;         // the same
    qn_id_map by_key;           // to a local entity
    qn_id_map key_incarnations; // to that entity's, plus one
    QN_VECTOR(net_guess) guesses;
    qn_referrers *referrers; // from replicas to remote slots
    uint64_t marks;
    uint64_t edits;
    uint64_t reviews; // of waiting replicas, that the calls since the last have earned

    uint32_t receiver;     // in its entities' origins
    uint64_t replacements; // of the world, that it has dealt with
    net_cells ghosts;      // entities that one has brought back, and that are to go again

    // Room for the call at hand.
    QN_VECTOR(net_arrival) arrivals;
    net_cells cells;
    net_cells entities;
    net_cells ranked;
    QN_VECTOR(qn_value) values;
    QN_VECTOR(qn_component) removed;
    QN_VECTOR(net_fresh) fresh;
    QN_VECTOR(net_patch) patches;
    QN_VECTOR(net_unplaced) unplaced;
    qn_edit *edit;
    qn_arena arena;
    qn_arena bracket_arena;
    net_outbox outbox;
    net_mailbox mailbox;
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

QN_INLINE void net_hold_back(qn_client *client, net_replica *replica) {
    replica->is_held = true;
    net_enlist(client, NET_HELD, replica);
}

QN_INLINE const net_kept *net_newest(const net_replica *replica) {
    return replica->history.count == 0 ? NULL : &replica->history.items[replica->history.count - 1];
}

// Null if it has none, or the game has despawned it. A restore may have given the handle to
// another.
QN_INLINE qn_entity net_living(const qn_client *client, const net_replica *replica) {
    bool is_living = qn_alive(client->world, replica->local) &&
                     qn_incarnation(client->world, replica->local) == replica->local_incarnation;
    return is_living ? replica->local : 0;
}

QN_INLINE net_guess net_guess_of(const qn_client *client, uint64_t key, qn_entity entity) {
    return (net_guess){key, entity, qn_incarnation(client->world, entity)};
}

// client.c
qn_entity qn_net_to_local(qn_entity remote, void *client);

// Begins a call that changes the world. If that succeeds, clear `is_busy` at its end.
qn_status qn_net_client_enter(qn_client *client, const char *action);

// Follows registrations and migrations, and a world that has been restored or replaced.
qn_status qn_net_client_follow(qn_client *client);

// receive.c. The first leaves checked records in `arrivals`, with room to take them.
bool qn_net_get_records(qn_client *client, net_reader *in, uint32_t stamp);
void qn_net_take_records(qn_client *client, uint32_t stamp, uint64_t tick);
void qn_net_drop_records(qn_client *client);
void qn_net_doom(qn_client *client, net_replica *replica);
void qn_net_forget_versions(qn_client *client, net_replica *replica);
void qn_net_forget_mentions(const qn_client *client, net_replica *replica);

// locals.c. Holding needs room in `by_local`, and for the replica's key.
void qn_net_hold_entity(qn_client *client, net_replica *replica, qn_entity entity);
void qn_net_release_entity(qn_client *client, net_replica *replica);
qn_origin qn_net_origin_for(const qn_client *client, const net_replica *replica);

// The entity that has a match key, alive or not, or null. Taking a key needs that entity.
qn_entity qn_net_key_holder(const qn_client *client, uint64_t key);
bool qn_net_reserve_key(qn_client *client);
void qn_net_give_key(qn_client *client, uint64_t key, qn_entity entity);
void qn_net_take_key(qn_client *client, uint64_t key, qn_entity entity);

// If the world has been restored or replaced, finds the client's entities in it and makes every
// replica due. It does not change the world.
bool qn_net_reclaim_entities(qn_client *client);

// show.c. False if what is due could not be written, or an observer ran out of memory.
bool qn_net_show(qn_client *client);

// Whether a call on the world is over with: it worked, or failed for another reason than memory.
QN_INLINE bool net_is_over(qn_status status) {
    return status != QN_ERROR_MEMORY;
}

#endif
