// Telling which of a file's entities are those of its previous version.
#ifndef QUOIN_SCENE_MATCH_RECORDS_H
#define QUOIN_SCENE_MATCH_RECORDS_H

#include "scene/record/record.h"

// Both are in the load's scratch memory, with QN_NO_INDEX for an entity that has no counterpart.
typedef struct qn_matching {
    uint32_t *former;   // by new entity
    uint32_t *heir;     // by old entity
    uint32_t unmatched; // of the new
} qn_matching;

// Makes two entities counterparts, unless either has one. Returns whether it did.
static inline bool qn_matching_pair(qn_matching *matching, uint32_t index, uint32_t old) {
    if (matching->heir[old] != QN_NO_INDEX || matching->former[index] != QN_NO_INDEX) {
        return false;
    }
    matching->former[index] = old;
    matching->heir[old] = index;
    matching->unmatched--;
    return true;
}

// By id; then by a newly written `was`; then by path; then by a key that is unique among the rest.
// For glTF nodes, their content and their place in the tree stand in for the path.
bool qn_match_records(qn_load *load, const qn_record *old, const qn_record *now,
                      qn_matching *matching);

#endif
