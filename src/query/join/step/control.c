#include "query/join/step/control.h"

#include "query/join/step/entity_set.h"

// Backtracking: a child that holds starts the next, and one that does not resumes the one before.
bool qn_step_sequence(qn_execution *run, const qn_operator *op, bool again) {
    const qn_operator *child = again ? op->last : op->first;
    if (child == NULL) {
        return !again;
    }
    for (;;) {
        if (qn_operator_step(run, child, again)) {
            if (child->next == NULL) {
                return true;
            }
            child = child->next;
            again = false;
        } else {
            if (child->previous == NULL || QN_UNLIKELY(run->failure != QN_OK)) {
                return false;
            }
            child = child->previous;
            again = true;
        }
    }
}

bool qn_step_union(qn_execution *run, const qn_operator *op, bool again) {
    qn_operator_state *state = qn_state_of(run, op);
    if (!again) {
        state->branch = op->first;
    }
    for (; state->branch != NULL; state->branch = state->branch->next) {
        if (qn_operator_step(run, state->branch, again)) {
            return true;
        }
        again = false;
    }
    return false;
}

bool qn_step_exists(qn_execution *run, const qn_operator *op, bool again) {
    return !again && qn_operator_step(run, op->first, false);
}

bool qn_step_not(qn_execution *run, const qn_operator *op, bool again) {
    return !again && !qn_operator_step(run, op->first, false) && run->failure == QN_OK;
}

// The child runs to its end first, since what follows may set the variables that it uses.
bool qn_step_distinct(qn_execution *run, const qn_operator *op, bool again) {
    if (again) {
        return qn_operator_take(run, op);
    }
    qn_operator_state *state = qn_state_of(run, op);
    if (!qn_entity_set_clear(run, state)) {
        return false;
    }
    for (bool resumes = false; qn_operator_step(run, op->first, resumes); resumes = true) {
        if (!qn_entity_set_add(run, state, run->entities[op->to])) {
            return false;
        }
    }
    if (!qn_found_order(run->core, &state->found)) {
        return qn_execution_fail(run, QN_ERROR_MEMORY);
    }
    state->position = 0;
    return run->failure == QN_OK && qn_operator_take(run, op);
}

bool qn_step_meter(qn_execution *run, const qn_operator *op, bool again) {
    (void)op;
    if (again) {
        return false;
    }
    if (run->budget == 0) {
        return qn_execution_fail(run, QN_ERROR_LIMIT);
    }
    run->budget--;
    return true;
}
