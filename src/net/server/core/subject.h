// A subject is a replicated entity as of the last capture. It is kept by its slot, and knows which
// peers have an entry for it.
#ifndef QUOIN_NET_SERVER_CORE_SUBJECT_H
#define QUOIN_NET_SERVER_CORE_SUBJECT_H

#include "net/codec/version.h"

typedef struct net_viewer {
    uint32_t peer;
    uint32_t number; // of its entry
} net_viewer;

// Most subjects have one viewer, or none, which needs no memory of its own.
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

// An entity's match key, which ends with that life of the entity.
typedef struct net_key {
    qn_entity entity;
    uint32_t incarnation;
    uint64_t key;
} net_key;

QN_INLINE net_viewer *net_viewer_at(net_subject *subject, uint32_t index) {
    assert(index < subject->viewer_count);
    return index == 0 ? &subject->first_viewer : &subject->other_viewers.items[index - 1];
}

#endif
