#include "query/join/plan/planner.h"

#include "query/join/plan/generator.h"
#include "query/join/step/block.h"
#include "query/join/step/control.h"
#include "query/join/step/links.h"
#include "query/join/step/lists.h"
#include "query/join/step/near.h"
#include "query/join/step/values.h"

enum {
    MOST_OPERATORS = 20000, // alternatives may be planned more than once, also within each other
    GATHERING_FACTOR = 2
};

typedef struct planner {
    qn_binder *b;
    qn_join *join;
    bool meters; // what it plans must count its steps
} planner;

// Goals that must all hold, and how far their plan has come.
typedef struct conjunction {
    const qn_goal **goals; // those that are not planned yet
    uint32_t count;
    qn_variables bound;
    qn_variables wanted;
    bool may_repeat; // the same entities of the wanted variables may come many times
    qn_operator *sequence;
} conjunction;

static qn_operator *make(const planner *p, qn_operator shape) {
    static qn_stepper *const steps[] = {[QN_OPERATOR_SEQUENCE] = qn_step_sequence,
                                        [QN_OPERATOR_UNION] = qn_step_union,
                                        [QN_OPERATOR_EXISTS] = qn_step_exists,
                                        [QN_OPERATOR_NOT] = qn_step_not,
                                        [QN_OPERATOR_DISTINCT] = qn_step_distinct,
                                        [QN_OPERATOR_FILTER] = qn_step_filter,
                                        [QN_OPERATOR_COMPARE] = qn_step_compare,
                                        [QN_OPERATOR_HAS_LINK] = qn_step_has_link,
                                        [QN_OPERATOR_REACHES] = qn_step_reaches,
                                        [QN_OPERATOR_IS_NEAR] = qn_step_is_near,
                                        [QN_OPERATOR_METER] = qn_step_meter,
                                        [QN_OPERATOR_ASSIGN] = qn_step_assign,
                                        [QN_OPERATOR_FOLLOW] = qn_step_follow,
                                        [QN_OPERATOR_CLOSURE] = qn_step_closure,
                                        [QN_OPERATOR_NEIGHBOURS] = qn_step_neighbours,
                                        [QN_OPERATOR_LOOKUP] = qn_step_lookup,
                                        [QN_OPERATOR_SCAN] = qn_step_scan};
    if (p->join->operator_count == MOST_OPERATORS) {
        qn_error_set(p->b->s.error, QN_ERROR_LIMIT, "the plan of a join may have at most %d steps",
                     MOST_OPERATORS);
        return NULL;
    }
    qn_operator *op = qn_scan_allocate(&p->b->s, 1, sizeof *op);
    if (op != NULL) {
        *op = shape;
        op->step = steps[shape.kind];
        op->number = p->join->operator_count++;
    }
    return op;
}

// These two pass a null child on as a failure.
static bool append(qn_operator *parent, qn_operator *child) {
    if (child == NULL) {
        return false;
    }
    child->previous = parent->last;
    if (parent->last == NULL) {
        parent->first = child;
    } else {
        parent->last->next = child;
    }
    parent->last = child;
    return true;
}

static qn_operator *wrap(const planner *p, qn_operator shape, qn_operator *child) {
    qn_operator *op = child != NULL ? make(p, shape) : NULL;
    if (op != NULL) {
        append(op, child);
    }
    return op;
}

static bool make_room(const planner *p, conjunction *c, uint32_t count) {
    c->goals = (const qn_goal **)qn_scan_allocate(&p->b->s, count + 1, sizeof(const qn_goal *));
    c->count = 0;
    return c->goals != NULL;
}

static uint32_t count_members(const qn_goal *group) {
    uint32_t count = 0;
    for (const qn_goal *member = group->first; member != NULL; member = member->next) {
        count++;
    }
    return count;
}

static qn_operator *plan_conjunction(const planner *p, conjunction c);

// `c` gives the variables, and no goals.
static qn_operator *plan_goal(const planner *p, const qn_goal *goal, conjunction c) {
    bool all = goal->kind == QN_GOAL_ALL;
    if (!make_room(p, &c, all ? count_members(goal) : 1)) {
        return NULL;
    }
    if (!all) {
        c.goals[c.count++] = goal;
        return plan_conjunction(p, c);
    }
    for (const qn_goal *member = goal->first; member != NULL; member = member->next) {
        c.goals[c.count++] = member;
    }
    return plan_conjunction(p, c);
}

static qn_operator *plan_alternatives(const planner *p, const qn_goal *goal, qn_variables bound,
                                      qn_variables wanted) {
    qn_operator *all = make(p, (qn_operator){.kind = QN_OPERATOR_UNION});
    if (all == NULL) {
        return NULL;
    }
    const conjunction c = {.bound = bound, .wanted = wanted, .may_repeat = true};
    for (const qn_goal *branch = goal->first; branch != NULL; branch = branch->next) {
        if (!append(all, plan_goal(p, branch, c))) {
            return NULL;
        }
    }
    return all;
}

static qn_operator *plan_test(const planner *p, const qn_goal *goal, qn_variables bound) {
    qn_operator shape = {.goal = goal, .from = goal->subject, .to = goal->object};
    switch (goal->kind) {
    case QN_GOAL_ANY:
        shape.kind = QN_OPERATOR_EXISTS;
        return wrap(p, shape, plan_alternatives(p, goal, bound, 0));
    case QN_GOAL_NONE:
        shape.kind = QN_OPERATOR_NOT;
        return wrap(p, shape, plan_goal(p, goal->first, (conjunction){.bound = bound}));
    case QN_GOAL_TEST:
        shape.kind = QN_OPERATOR_FILTER;
        shape.filter = goal->filter;
        break;
    case QN_GOAL_LINK:
        shape.kind = goal->clause->transitive ? QN_OPERATOR_REACHES : QN_OPERATOR_HAS_LINK;
        break;
    case QN_GOAL_COMPARE:
        shape.kind = QN_OPERATOR_COMPARE;
        break;
    default:
        assert(goal->kind == QN_GOAL_NEAR);
        shape.kind = QN_OPERATOR_IS_NEAR;
        break;
    }
    return make(p, shape);
}

// Whether testing it may take a search.
static bool is_costly(const qn_goal *goal) {
    return qn_goal_is_group(goal) || goal->kind == QN_GOAL_NEAR ||
           (goal->kind == QN_GOAL_LINK && goal->clause->transitive);
}

static bool add_tests(const planner *p, conjunction *c, bool costly) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        const qn_goal *goal = c->goals[i];
        if ((qn_goal_needs(goal) & ~c->bound) != 0 || is_costly(goal) != costly) {
            c->goals[kept++] = goal;
        } else if (!qn_goal_is_trivial(goal) &&
                   !append(c->sequence, plan_test(p, goal, c->bound))) {
            return false;
        }
    }
    c->count = kept;
    return true;
}

// The unbound variables that goals tie to these, at any remove, with these.
static qn_variables connected_to(const conjunction *c, qn_variables variables) {
    for (qn_variables before = 0; before != variables;) {
        before = variables;
        for (uint32_t i = 0; i < c->count; i++) {
            qn_variables open = qn_goal_needs(c->goals[i]) & ~c->bound;
            variables |= (open & variables) != 0 ? open : 0;
        }
    }
    return variables;
}

// Plans the goals that need any of the variables by themselves. With `settles` they are done with.
static qn_operator *plan_apart(const planner *p, conjunction *c, qn_variables variables,
                               qn_variables wanted, bool settles) {
    conjunction part = {.bound = c->bound, .wanted = wanted, .may_repeat = true};
    if (!make_room(p, &part, c->count)) {
        return NULL;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        const qn_goal *goal = c->goals[i];
        bool belongs = (qn_goal_needs(goal) & variables) != 0;
        if (belongs) {
            part.goals[part.count++] = goal;
        }
        if (!belongs || !settles) {
            c->goals[kept++] = goal;
        }
    }
    c->count = kept;
    return plan_conjunction(p, part);
}

static qn_variables open_variables(const conjunction *c) {
    qn_variables open = c->wanted;
    for (uint32_t i = 0; i < c->count; i++) {
        open |= qn_goal_needs(c->goals[i]);
    }
    return open & ~c->bound;
}

// Goals that lead to no wanted variable need hold only once, and each such group by itself.
static bool add_existence_tests(const planner *p, conjunction *c) {
    for (qn_variables left = open_variables(c); left != 0;) {
        qn_variables group = connected_to(c, qn_variable_bit(qn_lowest_bit(left)));
        left &= ~group;
        // Whoever wants no variable stops at the first result anyway.
        bool is_all = c->wanted == 0 && group == open_variables(c);
        if ((group & c->wanted) != 0 || is_all) {
            continue;
        }
        qn_operator shape = {.kind = QN_OPERATOR_EXISTS};
        if (!append(c->sequence, wrap(p, shape, plan_apart(p, c, group, 0, true)))) {
            return false;
        }
    }
    return true;
}

// Whether binding the variable outright could give one result many times.
static bool would_repeat(const conjunction *c, const qn_generator *way) {
    return !c->may_repeat && c->wanted != 0 && !qn_variables_have(c->wanted, way->to) &&
           way->cost > 1;
}

// For when no term leads from a bound variable to another. A filter narrows a scan, and one that
// gives a field its value does so most.
static qn_generator choose_scan(const conjunction *c) {
    qn_variables open = open_variables(c);
    qn_variables filtered = 0;
    qn_variables keyed = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        const qn_goal *goal = c->goals[i];
        if (goal->kind == QN_GOAL_TEST && !qn_goal_is_trivial(goal)) {
            filtered |= goal->uses;
            keyed |= qn_goal_equality(goal) != NULL ? goal->uses : 0;
        }
    }
    const qn_variables preferences[] = {keyed, filtered, c->wanted};
    for (size_t i = 0; i < QN_COUNT_OF(preferences); i++) {
        open = (open & preferences[i]) != 0 ? open & preferences[i] : open;
    }
    return (qn_generator){
        .kind = QN_OPERATOR_SCAN, .to = qn_lowest_bit(open), .cost = QN_NO_GENERATOR};
}

static qn_generator choose_generator(const conjunction *c) {
    qn_generator best = choose_scan(c);
    uint64_t least = QN_NO_GENERATOR;
    for (uint32_t i = 0; i < c->count; i++) {
        qn_generator way = qn_generator_of(c->goals[i], c->bound);
        if (way.cost == QN_NO_GENERATOR) {
            continue;
        }
        uint64_t cost = (uint64_t)way.cost * (would_repeat(c, &way) ? GATHERING_FACTOR : 1);
        if (cost < least) {
            best = way;
            least = cost;
        }
    }
    return best;
}

// A component that a goal cannot hold without the variable having, or null.
static const qn_info *needed_by(const qn_goal *goal, uint32_t variable) {
    if (qn_goal_is_group(goal) || !qn_variables_have(goal->uses, variable)) {
        return NULL;
    }
    if (goal->kind == QN_GOAL_NEAR) {
        return goal->info;
    }
    const qn_goal_value *side = goal->subject == variable ? &goal->left : &goal->right;
    return side->kind == QN_VALUE_FIELD && side->inherited_by == NULL ? side->info : NULL;
}

static bool add_visibility(const planner *p, qn_operator *parent, uint32_t variable) {
    const qn_node *visible = p->join->visible[variable];
    if (!qn_variables_have(p->join->hiding, variable) || visible->first == NULL) {
        return true;
    }
    qn_operator shape = {.kind = QN_OPERATOR_FILTER, .to = variable, .filter = visible};
    return append(parent, make(p, shape));
}

// A scan takes over the filters on its variable.
static qn_operator *plan_scan(const planner *p, conjunction *c, uint32_t variable) {
    qn_operator *scan = make(p, (qn_operator){.kind = QN_OPERATOR_SCAN, .to = variable});
    if (scan == NULL) {
        return NULL;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        const qn_goal *goal = c->goals[i];
        if (goal->kind != QN_GOAL_TEST || goal->subject != variable) {
            c->goals[kept++] = goal;
            scan->info = scan->info != NULL ? scan->info : needed_by(goal, variable);
        } else if (!qn_goal_is_trivial(goal) && !append(scan, plan_test(p, goal, c->bound))) {
            return NULL;
        }
    }
    c->count = kept;
    return add_visibility(p, scan, variable) ? scan : NULL;
}

static void drop_goal(conjunction *c, const qn_goal *goal) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        if (c->goals[i] != goal) {
            c->goals[kept++] = c->goals[i];
        }
    }
    c->count = kept;
}

static qn_operator *plan_generator(const planner *p, conjunction *c, const qn_generator *way) {
    if (way->kind == QN_OPERATOR_SCAN) {
        return plan_scan(p, c, way->to);
    }
    if (qn_generator_settles(way, c->bound)) {
        drop_goal(c, way->goal);
    }
    qn_operator shape = {.kind = way->kind,
                         .goal = way->goal,
                         .from = way->from,
                         .to = way->to,
                         .backwards = way->backwards,
                         .info = needed_by(way->goal, way->to)};
    if (way->kind == QN_OPERATOR_DISTINCT) {
        return wrap(p, shape, plan_alternatives(p, way->goal, c->bound, qn_variable_bit(way->to)));
    }
    return make(p, shape);
}

static bool add_generator(const planner *p, conjunction *c, const qn_generator *way) {
    if (!append(c->sequence, plan_generator(p, c, way))) {
        return false;
    }
    c->bound |= qn_variable_bit(way->to);
    if (p->meters && !append(c->sequence, make(p, (qn_operator){.kind = QN_OPERATOR_METER}))) {
        return false;
    }
    // These have seen to it themselves.
    bool is_visible = way->kind == QN_OPERATOR_SCAN || way->kind == QN_OPERATOR_DISTINCT ||
                      (way->kind == QN_OPERATOR_NEIGHBOURS && !way->backwards);
    return is_visible || add_visibility(p, c->sequence, way->to);
}

// Binds one wanted variable, to each entity for which the others can be found. If more are wanted,
// the same goals are then planned again with this one bound.
static bool add_gathering(const planner *p, conjunction *c, uint32_t unwanted) {
    qn_variables group = connected_to(c, qn_variable_bit(unwanted));
    qn_variables wanted = group & c->wanted;
    assert(wanted != 0);
    qn_operator shape = {.kind = QN_OPERATOR_DISTINCT, .to = qn_lowest_bit(wanted)};
    qn_variables gathered = qn_variable_bit(shape.to);
    qn_operator *ways = plan_apart(p, c, group, gathered, wanted == gathered);
    c->bound |= gathered;
    return append(c->sequence, wrap(p, shape, ways));
}

static qn_operator *plan_conjunction(const planner *p, conjunction c) {
    for (uint32_t i = 0; i < c.count; i++) {
        if (c.goals[i]->never) {
            return make(p, (qn_operator){.kind = QN_OPERATOR_UNION});
        }
    }
    c.sequence = make(p, (qn_operator){.kind = QN_OPERATOR_SEQUENCE});
    if (c.sequence == NULL) {
        return NULL;
    }
    for (;;) {
        if (!add_tests(p, &c, false) || !add_tests(p, &c, true) || !add_existence_tests(p, &c)) {
            return NULL;
        }
        if (open_variables(&c) == 0) {
            break;
        }
        qn_generator way = choose_generator(&c);
        bool added =
            would_repeat(&c, &way) ? add_gathering(p, &c, way.to) : add_generator(p, &c, &way);
        if (!added) {
            return NULL;
        }
    }
    assert(c.count == 0);
    qn_operator *sequence = c.sequence;
    return sequence->first != NULL && sequence->first == sequence->last ? sequence->first
                                                                        : sequence;
}

static bool is_parameter_equality(const qn_goal *goal) {
    return goal->kind == QN_GOAL_COMPARE && goal->right.kind == QN_VALUE_PARAMETER &&
           goal->clause->compare == QN_COMPARE_EQUAL;
}

// Whether it says something of one variable that may leave few entities.
static bool narrows(const qn_goal *goal) {
    return goal->subject != QN_THIS && (is_parameter_equality(goal) ||
                                        (goal->kind == QN_GOAL_TEST && !qn_goal_is_trivial(goal)));
}

// Finds by which link each variable is first reached from the match, if by any.
static void find_ways_back(const qn_goal *root, const qn_goal *ways[QN_VARIABLE_SLOTS]) {
    qn_variables reached = qn_variable_bit(QN_THIS);
    for (qn_variables before = 0; before != reached;) {
        before = reached;
        for (const qn_goal *goal = root->first; goal != NULL; goal = goal->next) {
            qn_variables added = goal->uses & ~reached;
            if (goal->kind == QN_GOAL_LINK && (goal->uses & before) != 0 && added != 0) {
                ways[qn_lowest_bit(added)] = goal;
                reached |= added;
            }
        }
    }
}

// From what narrows a variable, along the links that lead back to the match.
static qn_operator *plan_shortcut(const planner *p, const qn_goal *const *ways, uint32_t start) {
    const qn_goal *root = p->join->goal;
    conjunction c = {.wanted = qn_variable_bit(QN_THIS), .may_repeat = true};
    if (!make_room(p, &c, count_members(root))) {
        return NULL;
    }
    for (const qn_goal *goal = root->first; goal != NULL; goal = goal->next) {
        if (!qn_goal_is_group(goal) && goal->subject == start && narrows(goal)) {
            c.goals[c.count++] = goal;
        }
    }
    for (uint32_t at = start; at != QN_THIS;) {
        const qn_goal *link = ways[at];
        c.goals[c.count++] = link;
        at = link->subject == at ? link->object : link->subject;
    }
    qn_operator shape = {.kind = QN_OPERATOR_DISTINCT, .from = start, .to = QN_THIS};
    return wrap(p, shape, plan_conjunction(p, c));
}

static bool plan_shortcuts(const planner *p) {
    qn_join *join = p->join;
    const qn_goal *ways[QN_VARIABLE_SLOTS] = {0};
    find_ways_back(join->goal, ways);
    qn_variables tried = 0;
    for (const qn_goal *goal = join->goal->first; goal != NULL; goal = goal->next) {
        if (join->shortcut_count == QN_MAX_SHORTCUTS || qn_goal_is_group(goal) || !narrows(goal) ||
            ways[goal->subject] == NULL || qn_variables_have(tried, goal->subject)) {
            continue;
        }
        tried |= qn_variable_bit(goal->subject);
        const qn_operator *shortcut = plan_shortcut(p, ways, goal->subject);
        if (shortcut == NULL) {
            return false;
        }
        join->shortcuts[join->shortcut_count++] = shortcut;
    }
    return true;
}

bool qn_join_plan(qn_binder *b, qn_join *join) {
    const planner p = {.b = b, .join = join};
    const conjunction c = {.bound = qn_variable_bit(QN_THIS), .wanted = join->fetched};
    join->plan = plan_goal(&p, join->goal, c);
    join->runs_in_blocks = join->plan != NULL && qn_block_suits(join->plan);
    return join->plan != NULL && plan_shortcuts(&(planner){.b = b, .join = join, .meters = true});
}
