// Binding the part of a query that joins.
#ifndef QUOIN_QUERY_JOIN_PLAN_BIND_H
#define QUOIN_QUERY_JOIN_PLAN_BIND_H

#include "query/compile/binder.h"

// Whether the query has variables, or compares one field with another.
bool qn_syntax_joins(const qn_syntax *syntax);

// Makes the program's join. Gives the terms of the filter that are about the match alone, with what
// the join implies of it, or null on failure. The fetches must have been bound.
qn_node *qn_bind_join(qn_binder *b);

// Plans it, once every hiding tag that the query names for the match has been marked.
bool qn_bind_join_finish(qn_binder *b);

#endif
