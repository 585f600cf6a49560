// The link index of one relation. Each link stands in two ordered lists, one at each of its ends.
//
// A list's `next` ends in zero, and its first link's `previous` is its last link. Links are
// numbered from one, and their numbers are never observable. Number zero has null ends.
#ifndef QUOIN_STORAGE_LAYOUT_LINKS_H
#define QUOIN_STORAGE_LAYOUT_LINKS_H

#include "base/map.h"
#include "storage/layout/claim.h"
#include "storage/layout/column.h"
#include "storage/layout/trail.h"
#include "storage/stamps/touched.h"

typedef enum qn_side {
    QN_SOURCES, // a target's list
    QN_TARGETS, // a source's list
} qn_side;

typedef struct qn_link {
    qn_entity source; // null in a free link
    qn_entity target;
    uint32_t previous[2]; // by qn_side
    uint32_t next[2];
} qn_link;

typedef struct qn_ends {
    uint32_t first[2]; // by qn_side
    uint32_t source_count;
    uint32_t mark; // see qn_links_take_marks
} qn_ends;

// For the search for a cycle through many targets, which must not allocate.
typedef struct qn_visit {
    uint32_t mark;
    uint32_t next;
} qn_visit;

// For a splice, which must not allocate. The two lists share a block, and each has room for as many
// as the pool.
typedef struct qn_splice_scratch {
    uint32_t *arrivals;
    uint32_t *departures;
    uint32_t arrival_count; // how many of each must outlast a growth of the pool
    uint32_t departure_count;
    uint32_t capacity;
} qn_splice_scratch;

typedef struct qn_links {
    QN_VECTOR(qn_link) pool;
    QN_VECTOR(qn_ends) ends; // by slot
    uint32_t free_link;
    uint32_t count;
    uint32_t marks;
    uint64_t version;
    uint64_t searched; // steps that were ever taken in search of a cycle through many targets
    qn_trail trail; // of those whose targets changed, or who gained a first source or lost the last
    qn_column data; // by link
    qn_map pairs;   // with many targets: (source slot, target slot) to the link
    QN_VECTOR(qn_visit) visits; // by slot, with many targets and no cycles
    qn_splice_scratch scratch;
    qn_track *tracks[QN_TRACK_KINDS]; // by slot
    qn_claim claim;
    qn_touched_blocks touched; // of the pool
    qn_touched_blocks touched_ends;
} qn_links;

#endif
