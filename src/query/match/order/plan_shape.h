// What a lazy plan and a whole one must agree on, for a run to go on from one to the other.
#ifndef QUOIN_QUERY_MATCH_ORDER_PLAN_SHAPE_H
#define QUOIN_QUERY_MATCH_ORDER_PLAN_SHAPE_H

#include "query/match/matcher.h"

// Whether a sorted plan begins a new span with its row of that number, whatever row came before. A
// lazy plan can hand a span out only once it is complete, and so none may be long at first.
QN_INLINE bool qn_plan_cuts_before(size_t number) {
    return number >= QN_BLOCK && (number & (number - 1)) == 0;
}

// For spans that are complete.
QN_INLINE void qn_plan_digest(qn_plan *plan) {
    plan->digest = QN_HASH_START;
    for (uint32_t i = 0; i < plan->spans.count; i++) {
        const qn_span *span = &plan->spans.items[i];
        plan->digest = qn_hash_step(plan->digest, qn_pair(span->table->number, span->target_base));
        plan->digest = qn_hash_step(plan->digest, qn_pair(span->row, span->end));
    }
}

#endif
