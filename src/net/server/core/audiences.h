// Who may see each entity. The world says so in NetGroup, NetOwner and NetVisibility, and through
// ChildOf. The folder `audience` keeps this up to date.
//
// A server works from a copy of those, made in the same capture as the values. So what was secret
// when it was captured is never sent to the audience of a later moment, such as one that a restore
// has brought. Only the server's own calls change the copy between captures.
//
// A world that has registered none of them costs a server without a space nothing.
#ifndef QUOIN_NET_SERVER_CORE_AUDIENCES_H
#define QUOIN_NET_SERVER_CORE_AUDIENCES_H

#include "net/codec/version.h"
#include "net/server/core/aspects.h"

typedef struct net_audience {
    uint32_t group;
    uint32_t place; // the slot, plus one, of the entity by whose position it is seen; or zero
    uint64_t owner; // a peer's id, or zero
    // Pairs of a peer's id and its qn_visibility, by rising id; null if there are none. They are
    // kept as a version so that a subtree can share them.
    net_version *rules;
} net_audience;

// Group zero, which a peer is in unless it leaves.
static const net_audience net_everyone = {0};

// What the world says of one entity. One that has none of the components and no parent needs none.
typedef struct net_access {
    qn_entity entity;
    qn_entity parent;
    uint32_t incarnation;
    uint32_t round; // the last in which `effective` was worked out
    bool has_group;
    bool has_owner;
    bool is_due;
    net_audience own;
    net_audience effective; // with what it inherits
} net_access;

typedef struct net_audiences {
    QN_VECTOR(net_access) accesses; // by slot, to their capacity
    net_numbers due;                // slots whose effective audience may be out of date
    net_numbers chain;              // scratch: one entity's ancestors
    net_cells rules;                // scratch: one entity's rules
    uint32_t round;
    qn_referrers *members; // from slots to groups other than zero
    qn_referrers *carried; // from slots to the places of their ancestors

    uint64_t revision; // of the components that the readers were made for; zero to start afresh
    qn_query *changes[NET_ASPECTS]; // null for a component that is not registered
    qn_query *placed; // entities that have got the space's component; null without a space
    qn_query *eyes;   // null without that, or without NetSight
    qn_log *log;      // null while none is

    struct net_queued_edit *queued; // edits that wait in the world's queue
} net_audiences;

#endif
