// What a join asks for: a formula over entity variables, bound to a world's components.
//
// A variable that is not fetched only has to exist. It does so within the smallest `!` or
// alternative that holds all the uses of it which must agree.
#ifndef QUOIN_QUERY_JOIN_GOAL_H
#define QUOIN_QUERY_JOIN_GOAL_H

#include "query/compile/program.h"

// Variables are numbered: the match, those of the syntax, and then those that have no name.
enum {
    QN_THIS = 0,
    QN_VARIABLE_SLOTS = QN_MAX_VARIABLES + 1
};

typedef uint32_t qn_variables; // a bit each

QN_INLINE qn_variables qn_variable_bit(uint32_t variable) {
    assert(variable < QN_VARIABLE_SLOTS);
    return UINT32_C(1) << variable;
}

QN_INLINE bool qn_variables_have(qn_variables set, uint32_t variable) {
    return (set & qn_variable_bit(variable)) != 0;
}

typedef enum qn_goal_kind {
    QN_GOAL_ALL,
    QN_GOAL_ANY,
    QN_GOAL_NONE,    // has one child
    QN_GOAL_TEST,    // the subject passes a filter that has no variables
    QN_GOAL_LINK,    // the subject links to the object
    QN_GOAL_COMPARE, // its left side is the subject's, and its right side the object's
    QN_GOAL_NEAR,    // the object is a neighbour of the subject
} qn_goal_kind;

typedef enum qn_value_kind {
    QN_VALUE_ENTITY, // the variable itself
    QN_VALUE_FIELD,
    QN_VALUE_RESOURCE, // a field of one
    QN_VALUE_PARAMETER,
} qn_value_kind;

// One side of a comparison.
typedef struct qn_goal_value {
    qn_value_kind kind;
    const qn_info *info;
    const qn_info *inherited_by; // the relation of Relation*:Name
    const qn_info *off;          // the tag that makes the component absent, or null
    qn_field_path field;
} qn_goal_value;

typedef struct qn_goal {
    qn_goal_kind kind;
    bool never; // it needs a component that is not registered yet
    struct qn_goal *first;
    struct qn_goal *next;
    const qn_clause *clause; // null for what a fetch implies
    uint32_t subject;
    uint32_t object; // the subject again, if there is no other
    const qn_node *filter;
    const qn_info *info; // the relation, which is null until it is registered, or the space
    const qn_info *off;  // of a space: the tag of those that cannot be among the nearest, or null
    qn_goal_value left;
    qn_goal_value right;

    qn_variables uses;
    qn_variables binds;  // whenever it holds, it has said what these may be
    qn_variables shared; // of those it uses, the ones that matter outside it

    // Worked out before a run.
    struct qn_goal *next_dynamic;
    qn_entity parameter;
    double extent;               // the radius, or the count
    struct qn_space *space;      // as of the last refresh, like the next
    struct qn_index *indexes[2]; // of the left field, or of a test's equality, and of the right
} qn_goal;

QN_INLINE bool qn_goal_is_group(const qn_goal *goal) {
    return goal->kind <= QN_GOAL_NONE;
}

// The variables that must have their entities before it can be tested.
QN_INLINE qn_variables qn_goal_needs(const qn_goal *goal) {
    return qn_goal_is_group(goal) ? goal->shared : goal->uses;
}

QN_INLINE bool qn_goal_is_trivial(const qn_goal *goal) {
    return goal->kind == QN_GOAL_TEST && goal->filter->kind == QN_NODE_ALL &&
           goal->filter->first == NULL;
}

// A term of a test that must hold, and gives a field one value. Null if there is none.
QN_INLINE const qn_node *qn_goal_equality(const qn_goal *test) {
    for (const qn_node *node = qn_first_conjunct(test->filter); node != NULL; node = node->next) {
        if (node->kind == QN_NODE_COMPARE && !node->negated && node->field.hops == NULL &&
            node->clause->compare == QN_COMPARE_EQUAL) {
            return node;
        }
    }
    return NULL;
}

enum {
    QN_MAX_SHORTCUTS = 4
};

// The terms of a program that relate entities to each other. The program's filter has the others.
typedef struct qn_join {
    qn_goal *goal;    // of the kind QN_GOAL_ALL
    qn_goal *dynamic; // the comparisons and the terms on spaces
    uint32_t variable_count;
    const char *names[QN_VARIABLE_SLOTS];
    qn_variables fetched; // beside the match
    qn_variables hiding;  // those that must pass their `visible`
    const qn_node *visible[QN_VARIABLE_SLOTS];
    bool batches_by_row; // it fetches something that is found by the match's row

    const struct qn_operator *plan; // gives the results for one match
    bool runs_in_blocks;            // see step/block.h
    // Each starts from another variable, and gives every entity that could be a match.
    const struct qn_operator *shortcuts[QN_MAX_SHORTCUTS];
    uint32_t shortcut_count;
    uint32_t operator_count;
} qn_join;

#endif
