// Telling which of a file's entities are those of its previous version.
#ifndef QUOIN_SCENE_MATCH_H
#define QUOIN_SCENE_MATCH_H

#include "keys.h"

// Both are in the load's scratch memory, with QN_NO_INDEX for an entity that has no counterpart.
typedef struct qn_matching {
    uint32_t *former; // by new entity
    uint32_t *heir;   // by old entity
} qn_matching;

// By id; then by a newly written `was`; then by path; then by a key that is unique among the rest.
bool qn_keys_match(qn_load *load, const qn_keys *old, const qn_keys *new_keys,
                   qn_matching *matching);

#endif
