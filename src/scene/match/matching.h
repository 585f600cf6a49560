// Which entities of a file's old version and of its new one are the same.
#ifndef QUOIN_SCENE_MATCH_MATCHING_H
#define QUOIN_SCENE_MATCH_MATCHING_H

#include "scene/common/load.h"

// One to one. Both are in the load's scratch memory, with QN_NO_INDEX for an entity that has no
// counterpart.
typedef struct qn_matching {
    uint32_t *old_of;   // by new entity
    uint32_t *new_of;   // by old entity
    uint32_t unmatched; // of the new
} qn_matching;

// Makes two entities counterparts, unless either has one. Returns whether it did.
static inline bool qn_matching_pair(qn_matching *matching, uint32_t index, uint32_t old) {
    if (matching->new_of[old] != QN_NO_INDEX || matching->old_of[index] != QN_NO_INDEX) {
        return false;
    }
    assert(matching->unmatched > 0);
    matching->old_of[index] = old;
    matching->new_of[old] = index;
    matching->unmatched--;
    return true;
}

// Separates a new entity from its counterpart, if it has one.
static inline void qn_matching_unpair(qn_matching *matching, uint32_t index) {
    const uint32_t old = matching->old_of[index];
    if (old == QN_NO_INDEX) {
        return;
    }
    assert(matching->new_of[old] == index);
    matching->new_of[old] = QN_NO_INDEX;
    matching->old_of[index] = QN_NO_INDEX;
    matching->unmatched++;
}

#endif
