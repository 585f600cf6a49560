// The operators that a join is run by, and what each keeps during a run.
//
// They form a tree, and share one entity for each variable. A step of an operator gives its first
// way of holding, or with `again` its next, and returns false if there is none. A generator sets a
// variable at each step, and never gives the same entity twice. A test holds at most once.
#ifndef QUOIN_QUERY_JOIN_OPERATOR_H
#define QUOIN_QUERY_JOIN_OPERATOR_H

#include "query/join/goal.h"
#include "query/join/target_copy.h"
#include "query/match/filter.h"

#include <quoin/index.h>

typedef enum qn_operator_kind {
    // Of other operators.
    QN_OPERATOR_SEQUENCE, // nested loops over its children
    QN_OPERATOR_UNION,    // each child in turn
    QN_OPERATOR_EXISTS,
    QN_OPERATOR_NOT,
    QN_OPERATOR_DISTINCT, // each entity that its child gives `to`, once and in order of slot
    // Tests.
    QN_OPERATOR_FILTER,
    QN_OPERATOR_COMPARE,
    QN_OPERATOR_HAS_LINK,
    QN_OPERATOR_REACHES,
    QN_OPERATOR_IS_NEAR,
    QN_OPERATOR_METER, // stops the run once its budget is spent
    // Generators, which find `to` from `from`.
    QN_OPERATOR_ASSIGN,
    QN_OPERATOR_FOLLOW,
    QN_OPERATOR_CLOSURE,
    QN_OPERATOR_NEIGHBOURS,
    QN_OPERATOR_LOOKUP,
    QN_OPERATOR_SCAN, // the entities that pass its children, which are filters
} qn_operator_kind;

typedef struct qn_operator qn_operator;
typedef struct qn_execution qn_execution;

typedef bool qn_stepper(qn_execution *run, const qn_operator *op, bool again);

struct qn_operator {
    qn_stepper *step;
    qn_operator_kind kind;
    uint32_t number; // of its state
    uint32_t from;
    uint32_t to;    // of a filter, the variable that it tests
    bool backwards; // it finds the goal's subject from its object
    const qn_goal *goal;
    const qn_node *filter;
    const qn_info *info; // that all the entities of a scan must have, or null
    qn_operator *first;
    qn_operator *last;
    qn_operator *next;
    qn_operator *previous;
};

typedef struct qn_keyed_entity {
    qn_scalar key;
    qn_entity entity;
} qn_keyed_entity;

typedef struct qn_link_answer {
    uint64_t pair; // of slots
    bool links;
} qn_link_answer;

// What lasts from one step to the next. No part of it outgrows the number of entities.
typedef struct qn_operator_state {
    const qn_operator *branch;
    uint32_t position;
    uint32_t end;
    qn_found found;

    // These spare work at a later start. They hold for one run, and begin as zeros.
    struct {
        const qn_table *table; // that `verdict` is about
        qn_verdict verdict;
        qn_entity start;   // that `found` was found from
        uint32_t expanded; // how many of `found` have had their links followed
        bool is_listed;
        size_t copied;   // entities, out of an index
        uint32_t blocks; // that have been tested; see step/block.h
    } known;

    QN_VECTOR(uint32_t) marks; // by slot: equal to `round` for those in `found`
    uint32_t round;
    QN_VECTOR(qn_keyed_entity) keyed;
    QN_VECTOR(qn_link_answer) answers;
} qn_operator_state;

struct qn_execution {
    qn_entity entities[QN_VARIABLE_SLOTS];
    const qn_join *join;
    qn_core *core;
    uint32_t since;
    qn_status failure; // once there is one, steps end soon and what they say means nothing
    size_t budget;     // for meters
    QN_VECTOR(qn_operator_state) states;
    const qn_target_copy *copies; // QN_TARGET_COPIES of them, which it only reads
    uint64_t blocks_run;
    qn_arena texts; // copies of the strings among keys
};

QN_INLINE qn_operator_state *qn_state_of(const qn_execution *run, const qn_operator *op) {
    assert(op->number < run->states.capacity);
    return &run->states.items[op->number];
}

QN_INLINE bool qn_operator_step(qn_execution *run, const qn_operator *op, bool again) {
    return op->step(run, op, again);
}

// Returns false.
QN_INLINE bool qn_execution_fail(qn_execution *run, qn_status status) {
    run->failure = qn_first_failure(run->failure, status);
    return false;
}

// Gives the variable the next entity of the operator's list.
QN_INLINE bool qn_operator_take(qn_execution *run, const qn_operator *op) {
    qn_operator_state *state = qn_state_of(run, op);
    if (state->position >= state->found.count) {
        return false;
    }
    run->entities[op->to] = state->found.entities[state->position++];
    return true;
}

// Whether a live entity passes a filter. The table mostly decides, and is mostly the one before's.
QN_INLINE bool qn_operator_passes(const qn_execution *run, qn_operator_state *state,
                                  const qn_node *filter, qn_entity entity) {
    const qn_store *store = &run->core->store;
    const qn_table *table = store->tables.items[qn_record_of(store, entity)->table];
    if (state->known.table != table) {
        state->known.table = table;
        state->known.verdict = qn_filter_table(filter, table);
    }
    if (state->known.verdict == QN_SOME_ROWS) {
        return qn_filter_entity(filter, store, entity, run->since);
    }
    return state->known.verdict == QN_EVERY_ROW;
}

#endif
