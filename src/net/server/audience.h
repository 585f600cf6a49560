// Who may see each entity. The world says so in NetGroup, NetOwner and NetVisibility, and through
// ChildOf.
//
// A server works from a copy of those, made in the same capture as the values. So what was secret
// when it was captured is never sent to the audience of a later moment, such as one that a restore
// has brought. Only the server's own calls change the copy between captures.
//
// A world that has registered none of the three costs a server nothing.
#ifndef QUOIN_NET_SERVER_AUDIENCE_H
#define QUOIN_NET_SERVER_AUDIENCE_H

#include "net/codec/version.h"

// One for each of the three components.
typedef enum net_aspect {
    NET_ASPECT_GROUP,
    NET_ASPECT_OWNER,
    NET_ASPECT_VISIBILITY,
    NET_ASPECTS,
} net_aspect;

typedef struct net_audience {
    uint32_t group;
    uint64_t owner; // a peer's id, or zero
    // Pairs of a peer's id and its qn_visibility, by rising id; null if there are none. They are
    // kept as a version so that a subtree can share them.
    net_version *rules;
} net_audience;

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

// A call of the game's that changes one aspect of one entity.
typedef struct net_edit {
    net_aspect aspect;
    qn_entity entity;
    uint64_t value; // the group, or a peer's id
    qn_visibility visibility;
} net_edit;

typedef struct net_audiences {
    QN_VECTOR(net_access) accesses; // by slot, to their capacity
    net_numbers due;                // slots whose effective audience may be out of date
    net_numbers chain;              // room for one entity's ancestors
    net_cells rules;                // room for one entity's rules
    uint32_t round;
    qn_referrers *members; // from slots to groups other than zero

    uint64_t revision; // of the components that the readers were made for; zero to start afresh
    qn_query *changes[NET_ASPECTS]; // null for a component that is not registered
    qn_log *log;                    // null while none is

    struct net_queued_edit *queued; // edits that wait in the world's queue
} net_audiences;

// audience.c: the copy, and inheritance.

// The effective audience of the slot's subject, as of the last settling.
const net_audience *qn_net_audience_of(const qn_server *server, uint32_t slot);
qn_visibility qn_net_rule_for(const net_version *rules, uint64_t peer);

// Gives the caller a hold on the rules of `over`, and of `under` for the peers that those leave
// out. A rule of QN_VISIBLE_BY_GROUP in `over` takes one away.
bool qn_net_merge_rules(qn_server *server, net_section over, const net_version *under,
                        bool inherits_shown, net_version **merged);

// The slot's record, marked as due for settling; null on failure. It lasts until the next call.
net_access *qn_net_access_touch(qn_server *server, uint32_t slot);

// Works out the effective audiences of what is due and of all below it, and tells the peers.
bool qn_net_audiences_settle(qn_server *server);

// Forgets the copy and ends its readers.
void qn_net_audiences_clear(qn_server *server);

// audience_read.c: from the world to the copy.
const qn_type *qn_net_aspect_type(net_aspect aspect);
qn_component qn_net_aspect_component(net_aspect aspect);
bool qn_net_is_audience(qn_component component);

// Fails if the world has another component of the same name.
bool qn_net_aspect_check(const qn_world *world, net_aspect aspect, const qn_component_info *info);

// Brings the copy up to date. It fails while an edit is queued.
bool qn_net_audiences_capture(qn_server *server);

// Makes the first copy, for the edit that has just brought the components into use.
bool qn_net_audiences_begin(qn_server *server);

// audience_write.c: from the game's calls to the world. Queued edits outlive their server.
void qn_net_abandon_edits(qn_server *server);

#endif
