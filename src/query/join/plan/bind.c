#include "query/join/plan/bind.h"

#include "query/compile/bind_filter.h"
#include "query/join/plan/lower.h"
#include "query/join/plan/planner.h"
#include "query/join/plan/scope.h"

bool qn_syntax_joins(const qn_syntax *syntax) {
    return syntax->variable_count > 0 || (syntax->filter != NULL && syntax->filter->joins);
}

static bool bind_fetches(qn_binder *b, qn_join *join) {
    const qn_syntax *syntax = b->source->syntax;
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        const qn_fetch *fetch = &syntax->fetches[i];
        qn_binding *binding = &b->program->bindings[i];
        if (fetch->variable == NULL) {
            join->batches_by_row |= fetch->kind != QN_FETCH_ENTITY && !fetch->resource;
            continue;
        }
        binding->variable = qn_join_variable(join, fetch->variable);
        join->fetched |= qn_variable_bit(binding->variable);
        if (fetch->kind == QN_FETCH_VALUE && !fetch->optional &&
            !qn_join_require_filter(b, join, binding->variable,
                                    qn_bind_node(b, QN_NODE_WITH, binding->info))) {
            return false;
        }
    }
    return true;
}

// A list of nodes, by the place for the next.
static bool append(qn_node ***last, qn_node *node) {
    if (node == NULL) {
        return false;
    }
    **last = node;
    *last = &node->next;
    return true;
}

static bool imply_component(qn_binder *b, qn_node ***last, const qn_info *info) {
    return info == NULL || qn_info_is_outside_tables(info) ||
           append(last, qn_bind_node(b, QN_NODE_WITH, (qn_info *)info));
}

static const qn_info *own_component(const qn_goal_value *side, uint32_t holder) {
    bool is_own = holder == QN_THIS && side->kind == QN_VALUE_FIELD && side->inherited_by == NULL;
    return is_own ? side->info : NULL;
}

// What the match must have for the join to hold rules out whole tables, and some conflicts.
static bool imply_components(qn_binder *b, const qn_join *join, qn_node ***last) {
    for (const qn_goal *goal = join->goal->first; goal != NULL; goal = goal->next) {
        if (goal->kind == QN_GOAL_NEAR && goal->subject == QN_THIS &&
            !imply_component(b, last, goal->info)) {
            return false;
        }
        if (goal->kind == QN_GOAL_COMPARE &&
            !(imply_component(b, last, own_component(&goal->left, goal->subject)) &&
              imply_component(b, last, own_component(&goal->right, goal->object)))) {
            return false;
        }
    }
    return true;
}

static bool bind_term(qn_binder *b, qn_join *join, const qn_clause *term, qn_node ***last) {
    return term->joins ? qn_join_require_clause(b, join, term)
                       : append(last, qn_bind_filter(b, term));
}

static bool bind_terms(qn_binder *b, qn_join *join, qn_node ***last) {
    const qn_clause *filter = b->source->syntax->filter;
    if (filter == NULL) {
        return true;
    }
    if (filter->kind != QN_TERM_ALL) {
        return bind_term(b, join, filter, last);
    }
    for (const qn_clause *term = filter->first; term != NULL; term = term->next) {
        if (!bind_term(b, join, term, last)) {
            return false;
        }
    }
    return true;
}

qn_node *qn_bind_join(qn_binder *b) {
    if (b->source->condition) {
        qn_error_set(b->s.error, QN_ERROR_INVALID,
                     "a condition cannot have variables, or compare one field with another");
        return NULL;
    }
    qn_join *join = qn_join_make(b);
    qn_node *all = qn_bind_node(b, QN_NODE_ALL, NULL);
    if (join == NULL || all == NULL) {
        return NULL;
    }
    b->program->join = join;
    b->tests_matches = true;
    qn_node **last = &all->first;
    bool bound =
        bind_terms(b, join, &last) && bind_fetches(b, join) && imply_components(b, join, &last);
    return bound ? all : NULL;
}

bool qn_bind_join_finish(qn_binder *b) {
    qn_join *join = b->program->join;
    return qn_join_scope(b, join) && qn_join_plan(b, join);
}
