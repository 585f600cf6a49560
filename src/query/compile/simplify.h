// Dropping the terms of a filter that the ones around them decide.
#ifndef QUOIN_QUERY_COMPILE_SIMPLIFY_H
#define QUOIN_QUERY_COMPILE_SIMPLIFY_H

#include "query/compile/program.h"

// Returns the node that takes its place, whose `next` the caller must set.
qn_node *qn_simplify(qn_node *node);

#endif
