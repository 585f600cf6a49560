// Turning the clauses of a filter that have variables into goals.
#ifndef QUOIN_QUERY_JOIN_PLAN_LOWER_H
#define QUOIN_QUERY_JOIN_PLAN_LOWER_H

#include "query/compile/binder.h"
#include "query/join/goal.h"

// Makes an empty join, and numbers the variables that have names. Null on failure.
qn_join *qn_join_make(qn_binder *b);

uint32_t qn_join_variable(const qn_join *join, const char *name);

// Each of these adds to what the join's goal needs.
bool qn_join_require_clause(qn_binder *b, qn_join *join, const qn_clause *clause);
bool qn_join_require_filter(qn_binder *b, qn_join *join, uint32_t variable, qn_node *filter);

#endif
