// The inside of a server. Data goes one way through the folders beside this one:
//
//   audience  copies from the world who may see each entity, and has the peers review those
//   capture   turns what changed into versions of subjects, and marks the peers' entries as stale
//   send      brings a peer's entries up to date, sends what it owes, and takes acknowledgements
//
// Nothing that a peer writes may depend on what it cannot see. So it tells versions apart by
// their cells, and with aliases it neither names subjects nor orders them by their slots.
#ifndef QUOIN_NET_SERVER_CORE_SERVER_H
#define QUOIN_NET_SERVER_CORE_SERVER_H

#include "net/channel/send.h"
#include "net/server/core/audiences.h"
#include "net/server/core/births.h"
#include "net/server/core/encoder.h"
#include "net/server/core/ranking.h"
#include "net/server/core/sight.h"
#include "net/server/core/subject.h"
#include "net/server/core/types.h"

// How the world's changes are read.
typedef struct net_capture {
    net_bytes filter;
    qn_selection *selection;
    uint64_t tick;
    uint64_t restarts;     // how often the schema has changed
    bool is_complete;      // every subject's version is of that tick
    net_numbers resources; // by item: the slot of its subject, plus one
    net_numbers pending;   // slots that are to be captured whole

    // Scratch: what one entity has.
    QN_VECTOR(qn_component) components;
    net_numbers items;
} net_capture;

typedef struct net_peers {
    QN_VECTOR(qn_peer *) list; // with gaps, as viewers name a peer by its index
    qn_id_map by_id;           // to an index, plus one
    uint64_t first_id;         // the default ids count up from here
    uint64_t made;
    uint64_t heard; // how many have read a datagram, which numbers them
} net_peers;

// A subject that a peer is to have an entry for.
typedef struct net_newcomer {
    uint64_t order;
    uint32_t slot;
} net_newcomer;

// Memory for the call at hand, which all peers share.
typedef struct net_scratch {
    net_cells cells;
    net_bytes bytes;
    net_numbers numbers;
    net_ranking ranking;
    QN_VECTOR(net_newcomer) newcomers;
    net_outbox outbox;
} net_scratch;

struct qn_server {
    qn_world *world;
    uint32_t retainers;
    uint64_t id;
    net_types types;
    net_pool pool;
    QN_VECTOR(net_subject) subjects; // by slot, to their capacity
    QN_VECTOR(net_key) keys;         // the same
    qn_referrers *referrers;         // between slots
    uint32_t entity_count;           // of the subjects that are no resources
    qn_naming naming;
    net_births births;
    net_audiences audiences;
    net_sight sight;
    net_capture capture;
    net_peers peers;
    net_encoder encoder;
    net_scratch scratch;
    struct net_server_realtime *realtime; // null until a declaration
};

#define NET_FOR_PEERS(peer, server)                                                   \
    for (uint32_t peer##_at = 0; peer##_at < (server)->peers.list.count; peer##_at++) \
        for (qn_peer *peer = (server)->peers.list.items[peer##_at]; peer != NULL; peer = NULL)

QN_INLINE net_subject *net_subject_at(const qn_server *server, uint32_t slot) {
    assert(slot < server->subjects.capacity);
    return &server->subjects.items[slot];
}

// Whether the subject in the entity's slot is that life of it.
QN_INLINE bool net_is_subject(const qn_server *server, qn_entity entity, uint32_t incarnation) {
    uint32_t slot = qn_entity_slot(entity);
    return entity != 0 && slot < server->subjects.capacity &&
           net_subject_at(server, slot)->entity == entity &&
           net_subject_at(server, slot)->incarnation == incarnation;
}

// Whether the server made up the id for a peer that no longer has it.
QN_INLINE bool net_has_left(const qn_server *server, uint64_t peer) {
    return peer - server->peers.first_id < server->peers.made &&
           qn_id_map_get(&server->peers.by_id, peer) == 0;
}

// Whether it is known who may see the subjects. Otherwise nobody may.
QN_INLINE bool net_can_tell_audiences(const qn_server *server) {
    return server->capture.is_complete && server->audiences.queued == NULL;
}

#endif
