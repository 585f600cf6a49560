// What a matcher keeps of a plan that is laid out as it is run; see lazy_plan.h.
#ifndef QUOIN_QUERY_MATCH_ORDER_LAZY_PLAN_STATE_H
#define QUOIN_QUERY_MATCH_ORDER_LAZY_PLAN_STATE_H

#include "index/value/walk.h"
#include "query/match/shortlist/shortlist_state.h"

typedef struct qn_lazy_plan {
    bool in_use;     // by the run that was last prepared
    bool unfinished; // the plan lacks what is left of the walk
    qn_sorted_walk walk;
    qn_entity coming; // taken from the walk, but not laid out; null after the last
    uint32_t rows;    // that have been laid out
    qn_index_reader reader;
    QN_VECTOR(qn_candidate) ties; // and as many again, for sorting

    // The runs of the query that have not been ended, whether their plan is lazy or not. Neither
    // they nor the walk can go on once the store has another version, or the matcher another
    // serial.
    uint32_t open_runs;
    uint32_t serial;
    uint64_t version;
} qn_lazy_plan;

#endif
