// What a client keeps of each of the server's entities.
#ifndef QUOIN_NET_CLIENT_REPLICA_H
#define QUOIN_NET_CLIENT_REPLICA_H

#include "net/client/sites.h"
#include "state/replica/copies.h"
#include "state/replica/waiting.h"

typedef struct net_kept {
    net_version *version;
    uint64_t tick;
    uint32_t stamp;
    float span; // if it is delayed, the ticks that the move to it takes
} net_kept;

// The lists that a replica can be in, each at most once.
enum {
    NET_DUE,     // something is to be written, or it is to go
    NET_HELD,    // predicted, so what is due waits for a rewind; so does one that is despawned
    NET_BLOCKED, // a link of its would close a cycle, or waits for the other end of a symmetric one
    NET_RELINKED, // the edit at hand may change its links,
    NET_UNSORTED, // or their order, at either end
    NET_DELAYED,  // something of it waits to be shown
    NET_LISTS,
};

typedef struct net_replica {
    qn_copy copy; // its life is made of the server's id and the remote entity's incarnation
    uint64_t key;
    size_t weight; // about what it takes, with its entity's values
    uint32_t local_incarnation;
    uint32_t number; // on the wire, plus one; zero in one left from an earlier connection or schema
    const qn_component_info *resource;
    net_version *applied;        // what the world was last given
    qn_sites *sites;             // of that, or null
    QN_VECTOR(net_kept) history; // oldest first
    uint64_t leaves_at;          // the tick at which a delayed one went, or zero
    uint64_t was_marked;         // these two serve one pass over a list of links
    uint64_t is_marked;
    bool is_listed[NET_LISTS];
    bool is_leaving;
    bool is_new;       // it is written even if predicted
    bool is_held;      // it was predicted when last looked at
    bool is_delayed;   // see delay.h
    bool is_unknown;   // the world's entity may differ from `applied` in anything
    bool needs_origin; // its entity does not say yet whose copy it is

    // For the edit at hand.
    bool is_spawning; // `local` is not alive yet
    bool is_rewound;
    bool is_woken;    // something that it refers to has come or gone
    bool needs_links; // those that were blocked are tried again
    bool has_new_references;
    bool has_unsorted_targets;
    net_version *applying; // what the edit writes, if anything
} net_replica;

typedef struct net_replicas {
    qn_copies copies;             // of net_replica; a replica's index is its number there
    qn_id_map by_local;           // from an entity of this world to an index
    net_numbers lists[NET_LISTS]; // of indexes; each has room for every replica
    qn_waiting waiting;           // from replicas to the remote slots that they name or wait for
    net_pool pool;                // of their versions
    size_t weight;                // of them all
    uint64_t replacements;        // of the world, that have been dealt with
    net_cells ghosts;             // entities that one has brought back, and that are to go again
} net_replicas;

QN_INLINE const net_kept *net_newest(const net_replica *replica) {
    return replica->history.count == 0 ? NULL : &replica->history.items[replica->history.count - 1];
}

#endif
