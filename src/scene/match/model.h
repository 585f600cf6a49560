// Telling which of a model's nodes are those of its previous export. Their keys cannot: a namesake
// or a node without a name is numbered by where it stands in the file.
#ifndef QUOIN_SCENE_MATCH_MODEL_H
#define QUOIN_SCENE_MATCH_MODEL_H

#include "scene/common/sorted.h"
#include "scene/match/features.h"
#include "scene/match/matching.h"

// Both forests are empty unless both records have nodes.
typedef struct qn_model_matcher {
    qn_load *load;
    qn_matching *matching;
    qn_model_forest old;
    qn_model_forest now;
    // Lists that each step uses afresh.
    qn_index_list model[2];      // the old and the new model's nodes, parents first
    qn_index_list candidates[2]; // the old and the new nodes that a step chooses among
    qn_sorted_list sorted;       // the candidates, by what a rule compares
} qn_model_matcher;

// Free the matcher even if this fails.
bool qn_model_matcher_begin(qn_model_matcher *matcher, qn_load *load, const qn_record *old,
                            const qn_record *now, qn_matching *matching);
void qn_model_matcher_free(const qn_model_matcher *matcher);

// Matches the nodes, at least one, that hang on a new entity with those that hung on an old one.
// QN_NO_INDEX is the top. Nodes that are matched already stay so, and a second call for one model
// does nothing. A failure stops the load.
void qn_match_model(qn_model_matcher *matcher, uint32_t mount, uint32_t old_mount);

#endif
