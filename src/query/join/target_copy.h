// A copy of a relation's targets by slot, for a join that follows it from many matches.
//
// A target read from the links brings six times its size through the cache. The copy is kept up
// from the relation's trail, at the cost of the links that have changed.
#ifndef QUOIN_QUERY_JOIN_TARGET_COPY_H
#define QUOIN_QUERY_JOIN_TARGET_COPY_H

#include "storage/links.h"

enum {
    QN_TARGET_COPIES = 4
};

typedef struct qn_target_copy {
    QN_VECTOR(qn_entity) targets; // null for a slot without a link
    uint32_t linked;              // how many are not null
    bool is_whole;
    uint32_t serial;  // of the relation
    uint64_t version; // of its links
    uint64_t read;    // how far their trail has been
} qn_target_copy;

// For a relation with one target, and only on the stepping thread. Where the trail does not tell
// all, it starts anew if `may_start`. Without that or without memory, it is left unusable.
void qn_target_copy_update(qn_target_copy *copy, qn_store *store, const qn_info *relation,
                           bool may_start);

QN_INLINE bool qn_target_copy_is_of(const qn_target_copy *copy, const qn_info *relation) {
    return copy->is_whole && copy->serial == relation->serial &&
           copy->version == relation->links->version;
}

#endif
