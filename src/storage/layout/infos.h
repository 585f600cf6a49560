// The components and relations of a world; see storage/registry.h.
#ifndef QUOIN_STORAGE_LAYOUT_INFOS_H
#define QUOIN_STORAGE_LAYOUT_INFOS_H

#include "storage/layout/info.h"

typedef struct qn_infos {
    qn_info **by_id; // open-addressed; a free place holds a component whose id is zero
    uint32_t by_id_mask;
    qn_info **items; // in the order registered; with the two counts, a vector
    uint32_t count;
    uint32_t capacity;
    QN_VECTOR(qn_info *) outsiders; // those outside the tables: sparse components and relations
    qn_info *forgotten;             // taken back, but tables still point to them
    uint32_t serials;
    uint64_t revision; // rises when the components or their types change
    uint64_t watching; // rises when a component begins or ceases to be watched
    uint64_t marks;    // the newest value given to a component's `mark`
} qn_infos;

#endif
