#include "query/join/plan/lower.h"

#include "query/compile/bind_filter.h"
#include "query/compile/toggled.h"
#include "type/scalar.h"

typedef struct lowering {
    qn_binder *b;
    qn_join *join;
} lowering;

static qn_goal *make_goal(const lowering *l, qn_goal_kind kind, const qn_clause *clause,
                          uint32_t subject) {
    qn_goal *goal = qn_scan_allocate(&l->b->s, 1, sizeof *goal);
    if (goal != NULL) {
        *goal = (qn_goal){.kind = kind, .clause = clause, .subject = subject, .object = subject};
    }
    return goal;
}

qn_join *qn_join_make(qn_binder *b) {
    const qn_syntax *syntax = b->source->syntax;
    qn_join *join = qn_scan_allocate(&b->s, 1, sizeof *join);
    if (join == NULL) {
        return NULL;
    }
    join->names[join->variable_count++] = "this";
    for (uint32_t i = 0; i < syntax->variable_count; i++) {
        join->names[join->variable_count++] = syntax->variables[i];
    }
    join->goal = make_goal(&(lowering){b, join}, QN_GOAL_ALL, NULL, QN_THIS);
    return join->goal != NULL ? join : NULL;
}

uint32_t qn_join_variable(const qn_join *join, const char *name) {
    uint32_t variable = 0;
    while (strcmp(join->names[variable], name) != 0) {
        variable++;
        assert(variable < join->variable_count);
    }
    return variable;
}

// The variable that a word names, or else the one that the surrounding braces are about.
static uint32_t variable_or(const lowering *l, qn_word variable, uint32_t subject) {
    return variable.text != NULL ? qn_join_variable(l->join, variable.text) : subject;
}

// Adds a goal, or the members of a group of the same kind, in front. See finish_group.
static bool prepend(qn_goal *group, qn_goal *goal) {
    if (goal == NULL) {
        return false;
    }
    bool flattens = goal->kind == group->kind && group->kind != QN_GOAL_NONE;
    qn_goal *member = flattens ? goal->first : goal;
    while (member != NULL) {
        qn_goal *next = member->next;
        member->next = group->first;
        group->first = member;
        member = next;
    }
    return true;
}

// Puts the members back in the order in which they were added.
static qn_goal *finish_group(qn_goal *group) {
    qn_goal *member = group->first;
    group->first = NULL;
    while (member != NULL) {
        qn_goal *next = member->next;
        member->next = group->first;
        group->first = member;
        member = next;
    }
    return group;
}

static void add_dynamic(const lowering *l, qn_goal *goal) {
    goal->next_dynamic = l->join->dynamic;
    l->join->dynamic = goal;
}

static qn_goal *make_test(const lowering *l, const qn_clause *clause, uint32_t subject,
                          qn_node *filter) {
    filter = qn_bind_finish_filter(l->b, filter);
    qn_goal *goal = filter != NULL ? make_goal(l, QN_GOAL_TEST, clause, subject) : NULL;
    if (goal != NULL) {
        goal->filter = filter;
    }
    return goal;
}

static qn_goal *lower_test(const lowering *l, const qn_clause *clause, uint32_t subject) {
    qn_node *filter =
        subject == QN_THIS ? qn_bind_filter(l->b, clause) : qn_bind_filter_of_other(l->b, clause);
    return make_test(l, clause, subject, filter);
}

// `goal`, and that a variable's entity lacks the tag of a component that the goal reads of it.
static qn_goal *with_on(const lowering *l, qn_goal *goal, uint32_t holder, const qn_info *off) {
    if (goal == NULL || off == NULL) {
        return goal;
    }
    qn_goal *group = make_goal(l, QN_GOAL_ALL, goal->clause, goal->subject);
    qn_goal *test = make_test(l, NULL, holder, qn_bind_is_on(l->b, (qn_info *)off));
    if (group == NULL || !prepend(group, goal) || !prepend(group, test)) {
        return NULL;
    }
    return finish_group(group);
}

static qn_goal *lower(const lowering *l, const qn_clause *clause, uint32_t subject);

static qn_goal *lower_group(const lowering *l, qn_goal_kind kind, const qn_clause *clause,
                            uint32_t subject) {
    qn_goal *group = make_goal(l, kind, clause, subject);
    if (group == NULL) {
        return NULL;
    }
    for (const qn_clause *child = clause->first; child != NULL; child = child->next) {
        if (!prepend(group, lower(l, child, subject))) {
            return NULL;
        }
    }
    return finish_group(group);
}

// `first`, and then the filter in a clause's braces.
static qn_goal *lower_braces(const lowering *l, qn_goal *first, const qn_clause *clause,
                             uint32_t subject) {
    qn_goal *group = make_goal(l, QN_GOAL_ALL, clause, subject);
    if (group == NULL || !prepend(group, first) ||
        !prepend(group, lower(l, clause->first, subject))) {
        return NULL;
    }
    return finish_group(group);
}

// The braces bind the variable even if all that is in them is negated.
static qn_goal *lower_variable(const lowering *l, const qn_clause *clause) {
    uint32_t subject = qn_join_variable(l->join, clause->variable.text);
    qn_goal *exists = make_test(l, clause, subject, qn_bind_node(l->b, QN_NODE_ALL, NULL));
    return lower_braces(l, exists, clause, subject);
}

static bool bind_component(const lowering *l, qn_word name, bool is_relation, uint32_t holder,
                           const qn_info **result) {
    qn_info *info;
    if (!qn_bind_name(l->b, name, is_relation, &info)) {
        return false;
    }
    // A hiding tag that the query names for the match no longer hides.
    if (info != NULL && holder == QN_THIS) {
        info->mark = l->b->named;
    }
    *result = info;
    return true;
}

static qn_goal *make_link(const lowering *l, const qn_clause *clause, uint32_t subject,
                          uint32_t object) {
    qn_goal *goal = make_goal(l, QN_GOAL_LINK, clause, subject);
    if (goal == NULL || !bind_component(l, clause->name, true, subject, &goal->info)) {
        return NULL;
    }
    goal->object = object;
    goal->never = goal->info == NULL && !clause->inherited;
    return goal;
}

// `Relation{filter}` with a variable in the filter needs one for the target too.
static qn_goal *lower_links_if(const lowering *l, const qn_clause *clause, uint32_t subject) {
    qn_join *join = l->join;
    if (join->variable_count == QN_VARIABLE_SLOTS) {
        qn_scan_fail_at(&l->b->s, clause->name.at, QN_ERROR_LIMIT,
                        "a query may have at most %d variables beside @this, and each "
                        "Relation{...} that holds one counts as one more",
                        QN_MAX_VARIABLES);
        return NULL;
    }
    uint32_t target = join->variable_count++;
    // No name that can be written begins with a digit.
    const size_t size = sizeof "99";
    char *name = qn_scan_allocate(&l->b->s, size, 1);
    if (name == NULL) {
        return NULL;
    }
    qn_writer writer = qn_writer_make(name, size);
    qn_write_format(&writer, "%u", (unsigned)(target - l->b->source->syntax->variable_count));
    join->names[target] = name;
    return lower_braces(l, make_link(l, clause, subject, target), clause, target);
}

static bool bind_field(const lowering *l, const qn_clause_operand *written, uint32_t holder,
                       qn_goal *goal, qn_goal_value *value) {
    qn_binder *b = l->b;
    bool inherits = written->relation.text != NULL;
    bool of_match = holder == QN_THIS && !inherits;
    bool of_resource = of_match && written->variable.text == NULL &&
                       qn_is_about_resource(b->source->syntax, written->name.text);
    value->kind = of_resource ? QN_VALUE_RESOURCE : QN_VALUE_FIELD;
    qn_info *info;
    qn_info *relation = NULL;
    bool found =
        inherits ? qn_bind_inherited_names(b, written->relation, written->name, &relation, &info)
                 : qn_bind_name(b, written->name, false, &info);
    if (!found) {
        return false;
    }
    if (info == NULL) {
        goal->never = true;
        return true;
    }
    value->info = info;
    value->inherited_by = relation;
    value->off = of_resource ? NULL : qn_bind_off_tag(b, info);
    qn_where where = of_match ? QN_OF_MATCH : QN_OF_ANYONE;
    if (of_resource) {
        where = QN_OF_RESOURCE;
    } else if (of_match) {
        info->mark = b->named;
    }
    return qn_field_resolve(&b->s, info->about.type, written->path, &value->field) &&
           qn_bind_access(b, (qn_access){.info = info, .where = where});
}

static const qn_type *type_of(const qn_goal_value *value) {
    return value->info != NULL ? value->field.type : qn_type_primitive(QN_KIND_ENTITY);
}

static bool check_comparable(const lowering *l, const qn_goal *goal) {
    const qn_type *left = type_of(&goal->left);
    const qn_type *right = type_of(&goal->right);
    qn_scalar sample = qn_scalar_load(left, left->defaults);
    qn_scalar other = qn_scalar_load(right, right->defaults);
    if (sample.kind == other.kind || (qn_scalar_is_number(sample) && qn_scalar_is_number(other))) {
        return true;
    }
    const qn_clause_operand *written = goal->clause->other;
    uint32_t at = written->name.text != NULL ? written->name.at : written->variable.at;
    return qn_scan_fail_at(&l->b->s, at, QN_ERROR_INVALID, "%s cannot be compared with %s",
                           qn_type_label(left), qn_type_label(right));
}

// An inherited value that is off is passed over as it is read.
static const qn_info *own_off_tag(const qn_goal_value *side) {
    return side->inherited_by == NULL ? side->off : NULL;
}

static qn_goal *lower_comparison(const lowering *l, const qn_clause *clause, uint32_t subject) {
    qn_goal *goal =
        make_goal(l, QN_GOAL_COMPARE, clause, variable_or(l, clause->variable, subject));
    if (goal == NULL) {
        return NULL;
    }
    add_dynamic(l, goal);
    const qn_clause_operand left = {clause->variable, clause->relation, clause->name, clause->path};
    if (clause->kind == QN_TERM_COMPARE &&
        !bind_field(l, &left, goal->subject, goal, &goal->left)) {
        return NULL;
    }
    const qn_clause_operand *right = clause->other;
    if (right == NULL) {
        goal->right.kind = QN_VALUE_PARAMETER;
        return with_on(l, goal, goal->subject, own_off_tag(&goal->left));
    }
    goal->object = variable_or(l, right->variable, subject);
    if (right->name.text != NULL && !bind_field(l, right, goal->object, goal, &goal->right)) {
        return NULL;
    }
    if (!goal->never && !check_comparable(l, goal)) {
        return NULL;
    }
    qn_goal *with_left = with_on(l, goal, goal->subject, own_off_tag(&goal->left));
    return with_on(l, with_left, goal->object, own_off_tag(&goal->right));
}

static qn_goal *lower_near(const lowering *l, const qn_clause *clause, uint32_t subject) {
    qn_binder *b = l->b;
    qn_goal *goal = make_goal(l, QN_GOAL_NEAR, clause, subject);
    if (goal == NULL || !bind_component(l, clause->name, false, subject, &goal->info)) {
        return NULL;
    }
    goal->object = qn_join_variable(l->join, clause->variable.text);
    goal->never = goal->info == NULL;
    if (goal->never) {
        return goal;
    }
    add_dynamic(l, goal);
    // A late query may be made before its space, and is checked when it runs.
    if (!b->source->late &&
        qn_area_find_space(b->core, goal->info, clause, b->s.text, b->s.error) == NULL) {
        return NULL;
    }
    const qn_clause_argument *extent = &clause->arguments[0];
    if (extent->parameter == QN_NO_INDEX &&
        !qn_area_check_extent(clause, qn_scalar_as_real(extent->literal.value), b->s.text,
                              b->s.error)) {
        return NULL;
    }
    qn_access access = {.info = (qn_info *)goal->info, .where = QN_OF_ANYONE};
    if (!qn_bind_access(b, access)) {
        return NULL;
    }
    goal->off = qn_bind_off_tag(b, goal->info);
    return with_on(l, with_on(l, goal, goal->subject, goal->off), goal->object, goal->off);
}

static qn_goal *lower(const lowering *l, const qn_clause *clause, uint32_t subject) {
    if (!clause->joins) {
        return lower_test(l, clause, subject);
    }
    switch (clause->kind) {
    case QN_TERM_ALL:
        return lower_group(l, QN_GOAL_ALL, clause, subject);
    case QN_TERM_ANY:
        return lower_group(l, QN_GOAL_ANY, clause, subject);
    case QN_TERM_NONE:
        return lower_group(l, QN_GOAL_NONE, clause, subject);
    case QN_TERM_VARIABLE:
        return lower_variable(l, clause);
    case QN_TERM_LINKS_TO:
        return make_link(l, clause, subject, qn_join_variable(l->join, clause->variable.text));
    case QN_TERM_LINKS_IF:
        return lower_links_if(l, clause, subject);
    case QN_TERM_IDENTITY:
        return lower_comparison(l, clause, subject);
    case QN_TERM_COMPARE:
        if (clause->other == NULL) {
            return lower_test(l, clause, variable_or(l, clause->variable, subject));
        }
        return lower_comparison(l, clause, subject);
    default:
        assert(qn_clause_is_spatial(clause));
        return lower_near(l, clause, subject);
    }
}

static bool require(qn_join *join, qn_goal *goal) {
    if (goal == NULL) {
        return false;
    }
    qn_goal **last = &join->goal->first;
    while (*last != NULL) {
        last = &(*last)->next;
    }
    *last = goal->kind == QN_GOAL_ALL ? goal->first : goal;
    return true;
}

bool qn_join_require_clause(qn_binder *b, qn_join *join, const qn_clause *clause) {
    return require(join, lower(&(lowering){b, join}, clause, QN_THIS));
}

bool qn_join_require_filter(qn_binder *b, qn_join *join, uint32_t variable, qn_node *filter) {
    return require(join, make_test(&(lowering){b, join}, NULL, variable, filter));
}
