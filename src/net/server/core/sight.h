// What is near each peer. The folder `audience` keeps this up to date, in every capture.
//
// An eye is an entity with a NetSight. A place is an entity with a point in the server's space. An
// eye begins to see a place within its radius, and stops beyond its reach.
//
// Searching the space for every eye in every tick would cost more than all the rest of a server.
// So, as in a Verlet list, eyes and places have anchors, which follow them only once they are more
// than a skin away. An eye watches the places whose anchors are so near its own that it could come
// to see them, and looks at one again only when the two may have moved enough to change the answer.
// The answers are exact, and do not depend on the anchors.
#ifndef QUOIN_NET_SERVER_CORE_SIGHT_H
#define QUOIN_NET_SERVER_CORE_SIGHT_H

#include "net/codec/vectors.h"
#include "sdk/space.h"

typedef struct net_place {
    qn_entity entity; // null if the slot has none, or it is nowhere
    double at[QN_MAX_AXES];
    double anchor[QN_MAX_AXES];
} net_place;

// A place has come, gone or taken a new anchor.
typedef struct net_jump {
    uint32_t slot;
    bool was_placed;
    bool is_placed;
    double from[QN_MAX_AXES]; // these two are anchors
    double to[QN_MAX_AXES];
} net_jump;

typedef struct net_watched {
    double due; // the eye's `travel` at which it is looked at again
    uint32_t slot;
    uint32_t seen; // the generation of the entity that the eye sees there, or zero
} net_watched;

// One of the watched that will be due soon. It may be listed twice.
typedef struct net_appointment {
    double due;
    uint32_t index;
    uint32_t slot;
} net_appointment;

typedef struct net_eye {
    qn_entity entity;
    double radius;
    double reach;
    double at[QN_MAX_AXES];
    double anchor[QN_MAX_AXES];
    double travel; // no distance to a watched place has changed by more than this has grown
    bool is_met;   // in this capture
    bool must_search;
    bool must_look; // something may be due
    QN_VECTOR(net_watched) watched;
    qn_id_map by_slot;                 // to an index in `watched`, plus one
    QN_VECTOR(net_appointment) agenda; // all that are due up to the `horizon`
    double horizon;                    // a `travel`, beyond which the agenda is made anew
} net_eye;

// Of one peer.
typedef struct net_eyes {
    QN_VECTOR(net_eye) list;
    qn_id_map by_entity; // to an index, plus one
    qn_id_map near;      // from a place's slot to how many of them see it
} net_eyes;

typedef struct net_sight {
    const qn_component_info *space; // null if the server has none
    double margin;                  // or zero
    qn_geometry geometry;
    uint64_t space_id; // these two as of the last capture; the first is zero after a failure
    uint64_t edition;

    QN_VECTOR(net_place) places; // by slot, to their capacity
    double skin;                 // of the places

    // What the capture at hand has found.
    QN_VECTOR(net_jump) jumps;
    double longest_square; // of a step of the places that kept their anchors
    qn_found found;
} net_sight;

QN_INLINE double net_square(const net_sight *sight, const double *a, const double *b) {
    double gaps[QN_MAX_AXES];
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        gaps[axis] = qn_gap(a[axis], b[axis], sight->geometry.lengths[axis]);
    }
    return qn_square_of(gaps, 1);
}

QN_INLINE double net_distance(const net_sight *sight, const double *a, const double *b) {
    return sqrt(net_square(sight, a, b));
}

#endif
