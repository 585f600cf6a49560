// Finding what the rows of a plan fetch from their targets.
#ifndef QUOIN_QUERY_MATCH_ORDER_TARGETS_H
#define QUOIN_QUERY_MATCH_ORDER_TARGETS_H

#include "query/match/matcher.h"

// For spans that have their places among so many rows of targets.
bool qn_plan_find_targets(qn_matcher *matcher, uint32_t rows);

// Writes what a fetch gives for each of these live entities, and returns whether none was null. For
// one from ancestors, its providers must have begun a round since the structure last changed.
bool qn_plan_look_up(const qn_matcher *matcher, const qn_binding *binding, bool ancestor,
                     const qn_entity *entities, uint32_t count, const void **out);

// Only the stress build moves values while the structure stays. The same targets are found again,
// in the memory that they have.
QN_INLINE void qn_plan_follow_stress(qn_matcher *m) {
    if (QN_STRESS && m->planned && m->plan.moves != m->core->store.index.moves) {
        qn_plan_find_targets(m, 0);
    }
}

// What a fetch from a target gives for one live entity, or null.
const void *qn_target_value(const qn_store *store, const qn_binding *binding, bool ancestor,
                            qn_entity entity);

#endif
