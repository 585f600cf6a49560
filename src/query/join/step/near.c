#include "query/join/step/near.h"

#include "index/found.h"
#include "index/space/search.h"

typedef struct neighbour_filter {
    const qn_execution *run;
    const qn_operator *op;
} neighbour_filter;

static bool is_hidden(const void *context, qn_entity entity) {
    const neighbour_filter *filter = context;
    const qn_execution *run = filter->run;
    return qn_is_off(filter->op->goal->off, entity) ||
           !qn_operator_passes(run, qn_state_of(run, filter->op),
                               run->join->visible[filter->op->goal->object], entity);
}

// The space that the last refresh has brought up to date. The run fails if that has been dropped.
static qn_space *need_space(qn_execution *run, const qn_goal *goal) {
    if (qn_space_of(run->core, goal->info) != goal->space) {
        qn_execution_fail(run, QN_ERROR_STATE);
        return NULL;
    }
    return goal->space;
}

// Backwards it may find too many, and the goal is then tested as well.
static bool search(qn_execution *run, const qn_operator *op, qn_space *space, qn_entity centre) {
    const qn_goal *goal = op->goal;
    qn_found *found = &qn_state_of(run, op)->found;
    const qn_point *point = qn_space_point(space, centre);
    found->count = 0;
    if (point == NULL) {
        return true;
    }
    const neighbour_filter context = {run, op};
    qn_search_filter filter = {.except = centre, .context = &context};
    if (space->follower.any_hidden && !op->backwards) {
        filter.rejects = is_hidden;
    }
    if (goal->clause->kind == QN_TERM_NEAREST) {
        size_t count = (size_t)QN_MIN(goal->extent, (double)space->count);
        return qn_search_nearest(space, point->at, count, filter, found);
    }
    return qn_search_within(space, point->at, goal->extent, filter, found) &&
           qn_found_order(run->core, found);
}

static bool find_neighbours(qn_execution *run, const qn_operator *op) {
    qn_operator_state *state = qn_state_of(run, op);
    qn_entity centre = run->entities[op->from];
    state->position = 0;
    if (state->known.start == centre) {
        return true;
    }
    state->known.start = 0;
    qn_space *space = need_space(run, op->goal);
    if (space == NULL) {
        return false;
    }
    if (!search(run, op, space, centre)) {
        return qn_execution_fail(run, QN_ERROR_MEMORY);
    }
    state->known.start = centre;
    return true;
}

bool qn_step_neighbours(qn_execution *run, const qn_operator *op, bool again) {
    return (again || find_neighbours(run, op)) && qn_operator_take(run, op);
}

static bool is_among_nearest(qn_execution *run, const qn_operator *op) {
    if (!find_neighbours(run, op)) {
        return false;
    }
    const qn_found *found = &qn_state_of(run, op)->found;
    for (size_t i = 0; i < found->count; i++) {
        if (found->entities[i] == run->entities[op->to]) {
            return true;
        }
    }
    return false;
}

bool qn_step_is_near(qn_execution *run, const qn_operator *op, bool again) {
    qn_entity other = run->entities[op->to];
    if (again || other == run->entities[op->from]) {
        return false;
    }
    if (op->goal->clause->kind == QN_TERM_NEAREST) {
        return is_among_nearest(run, op);
    }
    const qn_space *space = need_space(run, op->goal);
    if (space == NULL) {
        return false;
    }
    const qn_point *centre = qn_space_point(space, run->entities[op->from]);
    const qn_point *point = qn_space_point(space, other);
    return centre != NULL && point != NULL &&
           qn_point_is_within(space, point, centre, op->goal->extent) &&
           !is_hidden(&(neighbour_filter){run, op}, other);
}
