// Choosing how a variable gets its entities.
//
// The costs go by the form of a term alone, and never by what the world holds or by which indexes
// it has. So a query has one plan, and its results have one order.
#ifndef QUOIN_QUERY_JOIN_PLAN_GENERATOR_H
#define QUOIN_QUERY_JOIN_PLAN_GENERATOR_H

#include "query/join/operator.h"

typedef struct qn_generator {
    qn_operator_kind kind; // QN_OPERATOR_DISTINCT for alternatives that each bind the variable
    const qn_goal *goal;
    uint32_t from;
    uint32_t to;
    bool backwards;
    uint32_t cost; // about how many entities it gives; one only if it never gives more
} qn_generator;

#define QN_NO_GENERATOR UINT32_MAX

// The cheapest way in which a goal can bind one more variable, or one that costs QN_NO_GENERATOR.
qn_generator qn_generator_of(const qn_goal *goal, qn_variables bound);

// Whether all that it gives pass its goal.
bool qn_generator_settles(const qn_generator *generator, qn_variables bound);

#endif
