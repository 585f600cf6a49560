// Telling which of a file's entities are those of its previous version.
#ifndef QUOIN_SCENE_MATCH_RECORDS_H
#define QUOIN_SCENE_MATCH_RECORDS_H

#include "scene/match/matching.h"
#include "scene/record/record.h"

// By id; then by a newly written `was`; then by path; then by a key that is unique among the rest.
// For glTF nodes, their content and their place in the tree stand in for the path.
bool qn_match_records(qn_load *load, const qn_record *old, const qn_record *now,
                      qn_matching *matching);

// The same for two versions of a prefab, whose roots are the same whatever they are called.
typedef struct qn_root_pair {
    uint32_t old;
    uint32_t now;
} qn_root_pair;

bool qn_match_prefabs(qn_load *load, const qn_record *old, const qn_record *now, qn_root_pair roots,
                      qn_matching *matching);

#endif
