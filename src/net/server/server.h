// The inside of a server and its peers.
//
// A capture turns what changed into versions of subjects, and marks the peers' entries for those.
// A write brings a peer's entries up to date, then sends what it owes. Nothing that a peer writes
// may depend on what it cannot see, so it takes subjects in the order of their slots, and tells
// versions apart by their cells.
#ifndef QUOIN_NET_SERVER_SERVER_H
#define QUOIN_NET_SERVER_SERVER_H

#include "net/channel/mailbox.h"
#include "net/channel/receive.h"
#include "net/channel/send.h"
#include "net/codec/delta.h"
#include "net/codec/record.h"
#include "net/server/audience.h"

typedef struct net_viewer {
    uint32_t peer;
    uint32_t number; // of its entry
} net_viewer;

// The replicated entity in a slot.
typedef struct net_subject {
    qn_entity entity; // or null
    net_version *version;
    net_viewer first_viewer; // the peers that have an entry for the slot
    uint32_t viewer_count;
    bool is_pending; // it is to be captured whole
    bool
        is_personal; // it has references or owner-only sections, so each peer has a view of its own
    bool is_resource;
    bool is_owner_only; // a resource that nobody else is told of
    uint32_t life;      // counts the entities that the slot has held
    uint32_t incarnation;
    QN_VECTOR(net_viewer) other_viewers;
} net_subject;

// An entity's match key, and its priority for one peer. Each ends with that life of the entity.
typedef struct net_key {
    qn_entity entity;
    uint32_t incarnation;
    uint64_t key;
} net_key;

typedef struct net_priority {
    qn_entity entity;
    uint32_t incarnation;
    float priority;
} net_priority;

// A record's body, kept until the next capture if other peers may want it.
typedef struct net_encoding {
    uint32_t at; // in `encoded`
    uint32_t bits;
    uint32_t first_tally;
    uint32_t tally_count;
} net_encoding;

typedef struct net_shared {
    uint64_t version;
    uint64_t base;
    uint64_t tick;
    net_encoding encoding;
} net_shared;

typedef struct net_turn {
    double urgency;
    uint32_t number;
} net_turn;

struct qn_server {
    qn_world *world;
    uint32_t retainers;
    uint64_t id;
    uint64_t tick;
    bool is_captured; // every subject's version is of that tick
    net_bytes filter;
    net_choice choice;
    net_bytes description;
    net_schema schema;
    qn_selection *selection;
    net_pool pool;
    QN_VECTOR(net_subject) subjects; // by slot, to their capacity
    QN_VECTOR(net_key) keys;         // the same
    net_numbers resources;           // by item: the slot of its subject, plus one
    net_numbers pending;
    qn_referrers *referrers;    // between slots
    QN_VECTOR(qn_peer *) peers; // with gaps
    qn_id_map peers_by_id;      // to an index, plus one
    uint64_t first_peer_id;     // the default ids count up from here
    uint64_t peers_made;
    net_audiences audiences;

    QN_VECTOR(net_shared) shared; // by a hash of the two versions
    net_bytes encoded;
    QN_VECTOR(net_bit_count) tallies;
    uint64_t encodings; // made, for the tests

    // Room for the call at hand.
    net_cells cells;
    net_numbers numbers;
    net_bytes bytes;
    QN_VECTOR(qn_component) components;
    QN_VECTOR(net_turn) turns;
    net_outbox outbox;
};

// A peer's account of one slot, under a small number that stands for it on the wire. A stamp names
// a write: it is the sequence number of its first datagram.
typedef struct net_entry {
    net_version *latest; // null if the subject is gone
    net_version *base;   // the newest that was acknowledged
    uint32_t base_stamp; // no record up to this one matters any more
    uint32_t base_sends;
    uint32_t sent_stamp;
    uint32_t sends;
    uint32_t owed_since; // in writes
    uint32_t slot;
    uint32_t life;
    bool is_present : 1;
    bool is_owned : 1;
    bool is_known : 1;     // the client may have heard of it
    bool is_awaited : 1;   // the client has not joined until it has this
    bool is_large : 1;     // its last record was too large for a datagram
    bool is_in_stream : 1; // such a record is on its way, and no other goes meanwhile
} net_entry;

// A record on its way.
typedef struct net_sent {
    net_version *version;
    uint32_t number;
    uint32_t sends;
} net_sent;

typedef struct net_large {
    net_sent sent;
    uint32_t stamp;
    uint64_t end; // the number of the fragment after its last
} net_large;

// A set of entries, with room for all of them.
typedef struct net_set {
    net_cells words;
    uint32_t count;
} net_set;

// All that a peer forgets when its client starts over, or the schema changes.
typedef struct net_account {
    QN_VECTOR(net_entry) entries;
    net_numbers spare;
    qn_id_map by_slot;  // to a number, plus one
    net_numbers doubts; // slots whose entries may have to come or go
    bool knows_all;     // or else every slot is in doubt
    bool has_begun;
    uint32_t awaited;
    uint32_t present;
    net_set stale; // their subjects, or what those refer to, have changed
    net_set owed;
    net_set urgent; // owned, and perhaps not acknowledged
    QN_VECTOR(net_sent) sent;
    uint32_t sent_before; // how many were dropped from the front of `sent`
    QN_VECTOR(net_large) large;
    uint32_t backlog;
    bool neglects_rest;     // the last write had room only for urgent entries
    bool neglects_records;  // the last datagram had room only for messages
    uint32_t bits_a_record; // in the last write
} net_account;

struct qn_peer {
    qn_server *server;
    uint32_t index;
    uint64_t id;
    bool is_id_fixed; // the world may name it
    bool is_connected;
    bool has_timed_out;
    bool must_announce; // the schema
    bool is_refused;
    uint64_t epoch;    // how many schemas were announced in this connection
    uint64_t accepted; // the last that the client has had
    uint64_t input;
    uint64_t captured_input;
    uint32_t writes;
    net_account account;
    net_cells bits; // by item
    qn_id_map groups;
    QN_VECTOR(net_priority) priorities;
    qn_id_map priorities_by_slot; // to an index, plus one
    net_mailbox mailbox;
    QN_VECTOR(struct net_delayed *) delayed; // reliable messages, oldest first
    net_channel channel;
};

#define NET_FOR_PEERS(peer, server)                                              \
    for (uint32_t peer##_at = 0; peer##_at < (server)->peers.count; peer##_at++) \
        for (qn_peer *peer = (server)->peers.items[peer##_at]; peer != NULL; peer = NULL)

QN_INLINE net_viewer *net_viewer_at(net_subject *subject, uint32_t index) {
    return index == 0 ? &subject->first_viewer : &subject->other_viewers.items[index - 1];
}

QN_INLINE bool net_set_has(const net_set *set, uint32_t number) {
    return (set->words.items[number / 64] >> number % 64 & 1) != 0;
}

QN_INLINE void net_set_add(net_set *set, uint32_t number) {
    set->count += !net_set_has(set, number);
    set->words.items[number / 64] |= UINT64_C(1) << number % 64;
}

QN_INLINE void net_set_remove(net_set *set, uint32_t number) {
    set->count -= net_set_has(set, number);
    set->words.items[number / 64] &= ~(UINT64_C(1) << number % 64);
}

#define NET_NONE UINT32_MAX

// The first member from a number on, or NET_NONE.
QN_INLINE uint32_t net_set_next(const net_set *set, uint32_t number) {
    for (uint32_t i = number / 64; set->count > 0 && i < set->words.capacity; i++, number = 0) {
        uint64_t word = set->words.items[i] & ~UINT64_C(0) << number % 64;
        if (word != 0) {
            return i * 64 + net_top_bit(word & (0 - word));
        }
    }
    return NET_NONE;
}

// The number of the peer's entry for a slot, or NET_NONE.
QN_INLINE uint32_t net_number_of(const qn_peer *peer, uint32_t slot) {
    return (uint32_t)qn_id_map_get(&peer->account.by_slot, slot) - 1;
}

// Whether the subject in the entity's slot is that life of it.
QN_INLINE bool net_is_subject(const qn_server *server, qn_entity entity, uint32_t incarnation) {
    uint32_t slot = qn_entity_slot(entity);
    return entity != 0 && slot < server->subjects.capacity &&
           server->subjects.items[slot].entity == entity &&
           server->subjects.items[slot].incarnation == incarnation;
}

// Whether the server made up the id for a peer that no longer has it.
QN_INLINE bool net_has_left(const qn_server *server, uint64_t peer) {
    return peer - server->first_peer_id < server->peers_made &&
           qn_id_map_get(&server->peers_by_id, peer) == 0;
}

// Whether it is known who may see the subjects. Otherwise nobody may.
QN_INLINE bool net_can_tell_audiences(const qn_server *server) {
    return server->is_captured && server->audiences.queued == NULL;
}

QN_INLINE void net_owe(qn_peer *peer, uint32_t number) {
    if (!net_set_has(&peer->account.owed, number)) {
        net_set_add(&peer->account.owed, number);
        peer->account.entries.items[number].owed_since = peer->writes;
    }
}

// server.c: follows registrations and migrations.
qn_status qn_net_server_follow(qn_server *server);

// capture.c
void qn_net_subject_end(qn_server *server, uint32_t slot);

// interest.c. Each of these is about the slot's subject, and gives the default without one.
uint64_t qn_net_key_for(const qn_peer *peer, uint32_t slot);
float qn_net_priority_of(const qn_peer *peer, uint32_t slot);
bool qn_net_is_owner(const qn_peer *peer, uint32_t slot);
bool qn_net_is_visible(const qn_peer *peer, uint32_t slot);

// Fails unless the entity is alive, or may be one whose spawn is queued.
bool qn_net_need_entity(const qn_server *server, qn_entity entity);

void qn_net_doubt(qn_peer *peer, uint32_t slot);

// Casts doubt for every peer that has an entry for the slot, or now should.
void qn_net_doubt_all_peers(qn_server *server, uint32_t slot);

// account.c
bool qn_net_account_refresh(qn_peer *peer);
void qn_net_account_settle(void *context, net_flight *flight, bool arrived);
void qn_net_account_confirm_large(qn_peer *peer);
void qn_net_account_clear(qn_peer *peer);

// delay.c: reliable messages that wait for the entities that they name.
qn_status qn_net_send_in_turn(qn_peer *peer, qn_value value);
// Passes on those that need wait no longer. The account must be fresh.
bool qn_net_release_delayed(qn_peer *peer);
void qn_net_drop_delayed(qn_peer *peer);

// view.c: the subject's version as the peer may see it, in the server's `cells`.
bool qn_net_make_view(const qn_peer *peer, const net_entry *entry);

// peer.c: the client is to have a new schema, and everything afresh.
void qn_net_peer_restart(qn_peer *peer);

// send.c: fills the outbox.
bool qn_net_send(qn_peer *peer);

#endif
