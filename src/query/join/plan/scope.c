#include "query/join/plan/scope.h"

#include "base/text.h"
#include "query/join/plan/lower.h"
#include "world/shard/rules.h"

enum {
    SHORTEST_MISSPELT = 4 // shorter names are all close to each other
};

static bool is_equality(const qn_goal *goal) {
    return goal->kind == QN_GOAL_COMPARE && goal->clause->compare == QN_COMPARE_EQUAL;
}

static bool equates_variables(const qn_goal *goal) {
    return is_equality(goal) && goal->clause->kind == QN_TERM_IDENTITY &&
           goal->clause->other != NULL;
}

static qn_variables bound_by_leaf(const qn_goal *goal) {
    // Having a component is a requirement of the query, but says nothing of whose is meant.
    if (goal->clause == NULL) {
        return 0;
    }
    if (goal->kind != QN_GOAL_COMPARE) {
        return goal->uses;
    }
    if (goal->clause->kind == QN_TERM_IDENTITY) {
        return is_equality(goal) && goal->clause->other == NULL ? goal->uses : 0;
    }
    bool binds_object = goal->clause->other->name.text != NULL || is_equality(goal);
    return binds_object ? goal->uses : qn_variable_bit(goal->subject);
}

// What is bound wherever a goal holds, if `bound` is outside it.
static qn_variables bound_with(const qn_goal *goal, qn_variables bound) {
    bound |= goal->binds;
    if (equates_variables(goal) && (goal->uses & bound) != 0) {
        return bound | goal->uses;
    }
    if (goal->kind == QN_GOAL_ANY) {
        qn_variables in_all = ~(qn_variables)0;
        for (const qn_goal *child = goal->first; child != NULL; child = child->next) {
            // A further level is not looked into, which keeps the work linear in the depth.
            in_all &= child->kind == QN_GOAL_ALL ? bound | child->binds : bound_with(child, bound);
        }
        return in_all;
    }
    if (goal->kind != QN_GOAL_ALL) {
        return bound;
    }
    for (qn_variables before = 0; before != bound;) {
        before = bound;
        for (const qn_goal *child = goal->first; child != NULL; child = child->next) {
            bound = bound_with(child, bound);
        }
    }
    return bound;
}

static void find_uses(qn_goal *goal) {
    if (!qn_goal_is_group(goal)) {
        goal->uses = qn_variable_bit(goal->subject) | qn_variable_bit(goal->object);
        goal->binds = bound_by_leaf(goal);
        return;
    }
    for (qn_goal *child = goal->first; child != NULL; child = child->next) {
        find_uses(child);
        goal->uses |= child->uses;
    }
    goal->binds = bound_with(goal, qn_variable_bit(QN_THIS));
}

// Alternatives share nothing with each other, as only one of them need hold.
static void find_shared(qn_goal *goal, qn_variables outside) {
    goal->shared = goal->uses & outside;
    qn_variables seen = 0;
    for (const qn_goal *child = goal->first; child != NULL; child = child->next) {
        if (goal->kind == QN_GOAL_ALL) {
            outside |= seen & child->uses;
        }
        seen |= child->uses;
    }
    for (qn_goal *child = goal->first; child != NULL; child = child->next) {
        find_shared(child, outside);
    }
}

typedef struct variable_uses {
    const char *name;
    uint32_t count;
    uint32_t at; // of the first
} variable_uses;

static void note_use(variable_uses *uses, qn_word word) {
    if (word.text != NULL && strcmp(word.text, uses->name) == 0 && uses->count++ == 0) {
        uses->at = word.at;
    }
}

static void note_uses(variable_uses *uses, const qn_clause *clause) {
    note_use(uses, clause->variable);
    if (clause->other != NULL) {
        note_use(uses, clause->other->variable);
    }
    for (const qn_clause *child = clause->first; child != NULL; child = child->next) {
        note_uses(uses, child);
    }
}

static variable_uses uses_in_query(const qn_syntax *syntax, const char *name) {
    variable_uses uses = {.name = name};
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        note_use(&uses, (qn_word){syntax->fetches[i].variable, syntax->notes[i].relation_at});
    }
    if (syntax->filter != NULL) {
        note_uses(&uses, syntax->filter);
    }
    return uses;
}

// Another variable of the query whose name is close to this one's, or null.
static const char *find_similar(const qn_binder *b, const qn_join *join, uint32_t variable) {
    const char *name = join->names[variable];
    qn_suggestion suggestion = {.wanted = name, .length = strlen(name)};
    // Numbered names are meant to be close.
    if (suggestion.length < SHORTEST_MISSPELT || qn_is_digit(name[suggestion.length - 1])) {
        return NULL;
    }
    for (uint32_t other = 0; other <= b->source->syntax->variable_count; other++) {
        const char *known = join->names[other];
        if (other != variable && !qn_is_digit(known[strlen(known) - 1])) {
            qn_suggestion_offer(&suggestion, known);
        }
    }
    return suggestion.nearest;
}

// Points at the variable's first use in the clause, or without one in the query.
static bool refuse_unbound(qn_binder *b, const qn_join *join, qn_variables unbound,
                           const qn_clause *clause) {
    uint32_t variable = qn_lowest_bit(unbound);
    const char *name = join->names[variable];
    variable_uses uses = {.name = name};
    if (clause != NULL) {
        note_uses(&uses, clause);
    }
    if (uses.count == 0) {
        uses = uses_in_query(b->source->syntax, name);
    }
    const char *similar = find_similar(b, join, variable);
    if (similar != NULL) {
        return qn_scan_fail_at(&b->s, uses.at, QN_ERROR_INVALID,
                               "the variable @%s is unbound; did you mean @%s?", name, similar);
    }
    return qn_scan_fail_at(&b->s, uses.at, QN_ERROR_INVALID,
                           "the variable @%s is unbound: it needs a term such as Relation[@%s] "
                           "that is not under '!', and is in every alternative",
                           name, name);
}

static bool check_bound(qn_binder *b, const qn_join *join, const qn_goal *goal,
                        qn_variables bound) {
    bound = bound_with(goal, bound);
    qn_variables unbound = qn_goal_needs(goal) & ~bound;
    if (unbound != 0) {
        return refuse_unbound(b, join, unbound, goal->clause);
    }
    for (const qn_goal *child = goal->first; child != NULL; child = child->next) {
        if (!check_bound(b, join, child, bound)) {
            return false;
        }
    }
    return true;
}

static bool is_tied_to_another(const qn_goal *goal, uint32_t variable) {
    if (!qn_goal_is_group(goal)) {
        return qn_variables_have(goal->uses, variable) && goal->subject != goal->object;
    }
    for (const qn_goal *child = goal->first; child != NULL; child = child->next) {
        if (is_tied_to_another(child, variable)) {
            return true;
        }
    }
    return false;
}

// A misspelt variable is a new one, and the query would mean something else without a word.
static bool check_spelling(qn_binder *b, const qn_join *join, uint32_t variable) {
    const char *name = join->names[variable];
    variable_uses uses = uses_in_query(b->source->syntax, name);
    if (uses.count > 1) {
        return true;
    }
    const char *similar = find_similar(b, join, variable);
    if (similar != NULL) {
        return qn_scan_fail_at(&b->s, uses.at, QN_ERROR_INVALID,
                               "the variable @%s is used only once; did you mean @%s? If not, give "
                               "it a name that is less alike",
                               name, similar);
    }
    return is_tied_to_another(join->goal, variable) ||
           qn_scan_fail_at(&b->s, uses.at, QN_ERROR_INVALID,
                           "the variable @%s is unbound: it is not fetched, and no term such as "
                           "Relation[@%s] ties it to another",
                           name, name);
}

// The variables that stand for what a link or a field leads to, which no tag hides.
static qn_variables find_targets(const qn_goal *goal) {
    if (goal->kind == QN_GOAL_LINK) {
        return qn_variable_bit(goal->object);
    }
    if (is_equality(goal)) {
        const qn_clause *clause = goal->clause;
        bool of_field = clause->kind == QN_TERM_COMPARE && clause->other->name.text == NULL;
        return of_field ? qn_variable_bit(goal->object) : 0;
    }
    qn_variables targets = 0;
    for (const qn_goal *child = goal->first; child != NULL; child = child->next) {
        targets |= find_targets(child);
    }
    return goal->kind == QN_GOAL_NONE ? targets & ~goal->shared : targets;
}

static bool clause_names(const qn_clause *clause, const char *name) {
    if (clause->kind < QN_TERM_ALL) {
        return clause->name.text != NULL && strcmp(clause->name.text, name) == 0;
    }
    for (const qn_clause *child = clause->first; child != NULL; child = child->next) {
        if (clause_names(child, name)) {
            return true;
        }
    }
    return false;
}

static bool goal_names(const qn_goal *goal, uint32_t variable, const char *name) {
    if (goal->kind == QN_GOAL_TEST) {
        return goal->subject == variable && goal->clause != NULL &&
               clause_names(goal->clause, name);
    }
    for (const qn_goal *child = goal->first; child != NULL; child = child->next) {
        if (goal_names(child, variable, name)) {
            return true;
        }
    }
    return false;
}

static bool hides_from(const qn_binder *b, const qn_join *join, uint32_t variable,
                       const qn_info *tag) {
    if (qn_is_ghost_tag(tag) && variable != QN_THIS) {
        return false;
    }
    const qn_syntax *syntax = b->source->syntax;
    for (const qn_clause *allowed = syntax->allowed; allowed != NULL; allowed = allowed->next) {
        if (strcmp(allowed->name.text, tag->name) == 0) {
            return false;
        }
    }
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        const qn_fetch *fetch = &syntax->fetches[i];
        if (fetch->variable != NULL && fetch->component.id == tag->id &&
            qn_join_variable(join, fetch->variable) == variable) {
            return false;
        }
    }
    return variable == QN_THIS ? tag->mark != b->named
                               : !goal_names(join->goal, variable, tag->name);
}

static bool make_visible(qn_binder *b, qn_join *join, uint32_t variable) {
    const qn_store *store = &b->core->store;
    qn_node *all = qn_bind_node(b, QN_NODE_ALL, NULL);
    if (all == NULL) {
        return false;
    }
    qn_node **last = &all->first;
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_info *info = store->infos.items[i];
        if (!info->about.is.hides || !hides_from(b, join, variable, info)) {
            continue;
        }
        *last = qn_bind_node(b, QN_NODE_WITH, info);
        if (*last == NULL) {
            return false;
        }
        (*last)->negated = true;
        last = &(*last)->next;
    }
    join->visible[variable] = all;
    return true;
}

bool qn_join_scope(qn_binder *b, qn_join *join) {
    const qn_variables match = qn_variable_bit(QN_THIS);
    find_uses(join->goal);
    find_shared(join->goal, join->fetched | match);
    qn_variables unbound = join->fetched & ~join->goal->binds;
    if (unbound != 0) {
        return refuse_unbound(b, join, unbound, NULL);
    }
    if (!check_bound(b, join, join->goal, match)) {
        return false;
    }
    for (uint32_t variable = 1; variable <= b->source->syntax->variable_count; variable++) {
        if (!check_spelling(b, join, variable)) {
            return false;
        }
    }
    join->hiding = ~(find_targets(join->goal) | match);
    for (uint32_t variable = 0; variable < join->variable_count; variable++) {
        if (!make_visible(b, join, variable)) {
            return false;
        }
    }
    return true;
}
