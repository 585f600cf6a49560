// Laying out the rows of a query that is sorted, runs parents first or reads from targets.
#ifndef QUOIN_QUERY_RUN_PLAN_H
#define QUOIN_QUERY_RUN_PLAN_H

#include "query/run/matcher.h"

// Keeps the old plan if that still holds. Fails only for lack of memory.
bool qn_plan_make(qn_matcher *matcher);
void qn_plan_free(const qn_heap *heap, qn_plan *plan);

// Memos spare each entity the whole way up. A new round forgets them all.
bool qn_plan_begin_round(const qn_heap *heap, qn_plan *plan, const qn_links *links);

QN_INLINE qn_memo *qn_memo_of(const qn_plan *plan, qn_entity entity) {
    return &plan->memos.items[qn_entity_slot(entity)];
}

// For spans that have their places among so many rows of targets.
bool qn_plan_find_targets(qn_matcher *matcher, uint32_t rows);

// Only the stress build moves values while the structure stays. The same targets are found again,
// in the room that they have.
QN_INLINE void qn_plan_follow_stress(qn_matcher *m) {
    if (QN_STRESS && m->planned && m->plan.moves != m->core->store.index.moves) {
        qn_plan_find_targets(m, 0);
    }
}

// What a fetch from a target gives for one live entity, or null.
const void *qn_target_value(const qn_store *store, const qn_binding *binding, bool ancestor,
                            qn_entity entity);

#endif
