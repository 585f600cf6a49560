#include "query/join/plan/generator.h"

enum {
    COST_ONE = 1,
    COST_TARGETS = 4,
    COST_NEAREST = 6,
    COST_ANCESTORS = 8,
    COST_SOURCES = 16,
    COST_WITHIN = 20,
    COST_EQUAL = 24,
    COST_REACHED = 128,
    COST_RANGE = 1024,
    COST_SCANNED_BRANCH = 1 << 16
};

static const qn_generator none = {.cost = QN_NO_GENERATOR};

static qn_generator of_link(qn_generator way) {
    const qn_goal *goal = way.goal;
    bool one_target = !way.backwards && (goal->info == NULL || !goal->info->about.is.many);
    if (goal->clause->transitive) {
        way.kind = QN_OPERATOR_CLOSURE;
        way.cost = one_target ? COST_ANCESTORS : COST_REACHED;
    } else if (one_target) {
        way.kind = QN_OPERATOR_FOLLOW;
        way.cost = COST_ONE;
    } else {
        way.kind = QN_OPERATOR_FOLLOW;
        way.cost = way.backwards ? COST_SOURCES : COST_TARGETS;
    }
    return way;
}

// Being within a radius goes both ways, but being among the nearest does not.
static qn_generator of_near(qn_generator way) {
    bool nearest = way.goal->clause->kind == QN_TERM_NEAREST;
    way.kind = QN_OPERATOR_NEIGHBOURS;
    way.cost = nearest ? COST_NEAREST : COST_WITHIN;
    return nearest && way.backwards ? none : way;
}

static bool has_one_value(const qn_goal_value *side) {
    return side->info == NULL || side->info->links == NULL;
}

static qn_generator of_comparison(qn_generator way) {
    const qn_goal *goal = way.goal;
    const qn_goal_value *sought = way.backwards ? &goal->left : &goal->right;
    bool equal = goal->clause->compare == QN_COMPARE_EQUAL;
    if (!has_one_value(&goal->left) || !has_one_value(&goal->right) ||
        goal->clause->compare == QN_COMPARE_NOT_EQUAL) {
        return none;
    }
    if (sought->kind == QN_VALUE_ENTITY) {
        way.kind = QN_OPERATOR_ASSIGN;
        way.cost = COST_ONE;
        return equal ? way : none;
    }
    way.kind = QN_OPERATOR_LOOKUP;
    way.cost = equal ? COST_EQUAL : COST_RANGE;
    return sought->kind == QN_VALUE_FIELD ? way : none;
}

static uint32_t cost_of_branch(const qn_goal *branch, qn_variables bound) {
    if (branch->kind != QN_GOAL_ALL) {
        uint32_t own = qn_generator_of(branch, bound).cost;
        return QN_MIN(own, (uint32_t)COST_SCANNED_BRANCH);
    }
    uint32_t cost = COST_SCANNED_BRANCH;
    for (const qn_goal *child = branch->first; child != NULL; child = child->next) {
        uint32_t own = qn_generator_of(child, bound).cost;
        cost = QN_MIN(cost, own);
    }
    return cost;
}

static qn_generator of_alternatives(const qn_goal *goal, qn_variables bound) {
    qn_variables offered = goal->binds & goal->shared & ~bound;
    if (offered == 0) {
        return none;
    }
    uint32_t cost = COST_ONE;
    for (const qn_goal *branch = goal->first; branch != NULL; branch = branch->next) {
        uint32_t own = cost_of_branch(branch, bound);
        cost = QN_MIN(cost + own, (uint32_t)COST_SCANNED_BRANCH);
    }
    return (qn_generator){
        .kind = QN_OPERATOR_DISTINCT, .goal = goal, .to = qn_lowest_bit(offered), .cost = cost};
}

qn_generator qn_generator_of(const qn_goal *goal, qn_variables bound) {
    if (goal->kind == QN_GOAL_ANY) {
        return of_alternatives(goal, bound);
    }
    if (goal->kind <= QN_GOAL_TEST || goal->never) {
        return none;
    }
    bool has_subject = qn_variables_have(bound, goal->subject);
    bool has_object = qn_variables_have(bound, goal->object) ||
                      (goal->kind == QN_GOAL_COMPARE && goal->right.kind == QN_VALUE_PARAMETER);
    if (has_subject == has_object) {
        return none;
    }
    qn_generator way = {.goal = goal,
                        .from = has_subject ? goal->subject : goal->object,
                        .to = has_subject ? goal->object : goal->subject,
                        .backwards = !has_subject};
    if (goal->kind == QN_GOAL_LINK) {
        return of_link(way);
    }
    return goal->kind == QN_GOAL_NEAR ? of_near(way) : of_comparison(way);
}

bool qn_generator_settles(const qn_generator *generator, qn_variables bound) {
    if (generator->kind == QN_OPERATOR_DISTINCT) {
        return (generator->goal->shared & ~bound) == qn_variable_bit(generator->to);
    }
    // A lookup goes by the values as they were when the run began.
    if (generator->kind == QN_OPERATOR_LOOKUP) {
        return false;
    }
    return generator->kind != QN_OPERATOR_NEIGHBOURS || !generator->backwards;
}
