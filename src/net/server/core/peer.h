// The inside of a peer: the server's end of one client's connection.
#ifndef QUOIN_NET_SERVER_CORE_PEER_H
#define QUOIN_NET_SERVER_CORE_PEER_H

#include "net/channel/mailbox.h"
#include "net/server/core/aliases.h"
#include "net/server/core/entry_table.h"
#include "net/server/core/player.h"
#include "net/server/core/server.h"

// How far the connection has come. Each schema that is announced in it begins an epoch.
typedef struct net_peer_session {
    bool is_connected;
    bool has_timed_out;
    bool resumes;       // the game's stream goes on from an earlier connection
    bool must_announce; // the schema
    bool is_refused;    // the client could not bind it
    uint64_t epoch;
    uint64_t accepted; // the last epoch that the client has had
} net_peer_session;

// It ends with that life of the entity.
typedef struct net_priority {
    qn_entity entity;
    uint32_t incarnation;
    float priority;
} net_priority;

// What the game has said that the client wants. It outlasts a connection.
typedef struct net_interest {
    qn_id_map groups;
    QN_VECTOR(net_priority) priorities;
    qn_id_map priorities_by_slot; // to an index, plus one
} net_interest;

struct qn_peer {
    qn_server *server;
    uint32_t index;
    uint64_t number;
    uint64_t id;
    bool is_id_fixed; // the world may name it
    uint64_t input;
    uint64_t captured_input;
    uint32_t writes;
    net_peer_session session;
    net_interest interest;
    net_eyes eyes;
    net_player player;
    net_entry_table table;
    net_aliases aliases;
    net_cells bits; // sent, by item
    net_mailbox mailbox;
    QN_VECTOR(struct net_waiting_message *) waiting; // reliable messages, oldest first
    net_channel channel;
};

QN_INLINE net_entry *net_entry_at(const qn_peer *peer, uint32_t number) {
    assert(number < peer->table.entries.count);
    return &peer->table.entries.items[number];
}

// The number of the peer's entry for a slot, or NET_NO_ENTRY.
QN_INLINE uint32_t net_number_of(const qn_peer *peer, uint32_t slot) {
    return (uint32_t)qn_id_map_get(&peer->table.by_slot, slot) - 1;
}

// An entry that is owed already keeps its place in the wait.
QN_INLINE void net_owe(qn_peer *peer, uint32_t number) {
    if (!net_set_has(&peer->table.owed, number)) {
        net_set_add(&peer->table.owed, number);
        net_entry_at(peer, number)->owed_since = peer->writes;
    }
}

// Whether the client has answered the present schema, with a yes or a no.
QN_INLINE bool net_has_answered(const qn_peer *peer) {
    return !peer->session.must_announce && peer->session.accepted == peer->session.epoch;
}

QN_INLINE const net_name *net_name_of(const qn_peer *peer, uint32_t number) {
    assert(number < peer->table.entries.count);
    return &peer->aliases.present.names.items[number];
}

// Makes an entry for a slot that has none, and names it. NET_NO_ENTRY on failure.
uint32_t qn_net_open_entry(qn_peer *peer, uint32_t slot);

// Frees the slot of an entry that only waits for the client to hear that it is gone.
void qn_net_detach_entry(qn_peer *peer, uint32_t number);

// The client has not heard of the entity, or has acknowledged that it is gone.
void qn_net_close_entry(qn_peer *peer, uint32_t number);

// The client need not wait for this entry any longer to join.
void qn_net_stop_awaiting(qn_peer *peer, net_entry *entry);
void qn_net_clear_entries(qn_peer *peer);

// The client is to have a new schema, and everything afresh.
void qn_net_peer_restart(qn_peer *peer);

#endif
