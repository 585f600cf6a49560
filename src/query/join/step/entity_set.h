// An operator's list of entities as a set, in which each stands once.
#ifndef QUOIN_QUERY_JOIN_STEP_ENTITY_SET_H
#define QUOIN_QUERY_JOIN_STEP_ENTITY_SET_H

#include "index/found.h"
#include "query/join/operator.h"

// The two that change it fail the run if memory runs out.
QN_INLINE bool qn_entity_set_clear(qn_execution *run, qn_operator_state *state) {
    const qn_store *store = &run->core->store;
    state->found.count = 0;
    if (!qn_reserve_zeroed(&store->heap, &state->marks, store->index.record_count)) {
        return qn_execution_fail(run, QN_ERROR_MEMORY);
    }
    // Only when the count wraps around could an old mark pass for a new one.
    if (++state->round == 0) {
        memset(state->marks.items, 0, state->marks.capacity * sizeof(uint32_t));
        state->round = 1;
    }
    return true;
}

QN_INLINE bool qn_entity_set_has(const qn_operator_state *state, qn_entity entity) {
    assert(qn_entity_slot(entity) < state->marks.capacity);
    return state->marks.items[qn_entity_slot(entity)] == state->round;
}

QN_INLINE bool qn_entity_set_add(qn_execution *run, qn_operator_state *state, qn_entity entity) {
    if (qn_entity_set_has(state, entity)) {
        return true;
    }
    state->marks.items[qn_entity_slot(entity)] = state->round;
    return qn_found_add(&run->core->store.heap, &state->found, entity) ||
           qn_execution_fail(run, QN_ERROR_MEMORY);
}

#endif
