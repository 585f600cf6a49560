#include "query/join/step/links.h"

#include "query/join/step/entity_set.h"

static qn_side side_of(const qn_operator *op) {
    return op->backwards ? QN_SOURCES : QN_TARGETS;
}

static qn_entity far_end(const qn_link *link, qn_side side) {
    return side == QN_SOURCES ? link->source : link->target;
}

bool qn_step_has_link(qn_execution *run, const qn_operator *op, bool again) {
    return !again &&
           qn_links_find(op->goal->info, run->entities[op->from], run->entities[op->to]) != 0;
}

bool qn_step_follow(qn_execution *run, const qn_operator *op, bool again) {
    const qn_links *links = op->goal->info->links;
    qn_operator_state *state = qn_state_of(run, op);
    qn_side side = side_of(op);
    uint32_t number =
        again ? state->position : qn_links_first(links, run->entities[op->from], side);
    if (number == 0) {
        return false;
    }
    const qn_link *link = qn_link_at(links, number);
    state->position = link->next[side];
    run->entities[op->to] = far_end(link, side);
    return true;
}

static bool add_linked(qn_execution *run, const qn_operator *op, qn_entity entity) {
    // A late relation has no links yet.
    if (op->goal->info == NULL) {
        return true;
    }
    const qn_links *links = op->goal->info->links;
    qn_side side = side_of(op);
    QN_FOR_LINKS(link, links, entity, side) {
        if (!qn_entity_set_add(run, qn_state_of(run, op), far_end(qn_link_at(links, link), side))) {
            return false;
        }
    }
    return true;
}

// The search is breadth first, with the set as its queue. It goes only as far as it is asked to,
// and is taken up again if the next start is from the same entity.
static bool begin_search(qn_execution *run, const qn_operator *op) {
    qn_operator_state *state = qn_state_of(run, op);
    qn_entity start = run->entities[op->from];
    if (state->known.start == start) {
        return true;
    }
    state->known.start = 0;
    state->known.expanded = 0;
    if (!qn_entity_set_clear(run, state)) {
        return false;
    }
    // Without `*`, the start is found only by way of a cycle.
    bool begun = op->goal->clause->inherited ? qn_entity_set_add(run, state, start)
                                             : add_linked(run, op, start);
    if (begun) {
        state->known.start = start;
    }
    return begun;
}

// False once there is nothing left to look at.
static bool search_further(qn_execution *run, const qn_operator *op) {
    qn_operator_state *state = qn_state_of(run, op);
    return state->known.expanded < state->found.count &&
           add_linked(run, op, state->found.entities[state->known.expanded++]);
}

bool qn_step_reaches(qn_execution *run, const qn_operator *op, bool again) {
    if (again || !begin_search(run, op)) {
        return false;
    }
    while (!qn_entity_set_has(qn_state_of(run, op), run->entities[op->to])) {
        if (!search_further(run, op)) {
            return false;
        }
    }
    return true;
}

bool qn_step_closure(qn_execution *run, const qn_operator *op, bool again) {
    if (!again) {
        qn_state_of(run, op)->position = 0;
        if (!begin_search(run, op)) {
            return false;
        }
    }
    while (!qn_operator_take(run, op)) {
        if (!search_further(run, op)) {
            return false;
        }
    }
    return true;
}
