// Binding a filter's clauses.
#ifndef QUOIN_QUERY_COMPILE_BIND_FILTER_H
#define QUOIN_QUERY_COMPILE_BIND_FILTER_H

#include "query/compile/binder.h"

bool qn_fetches_only_resources(const qn_syntax *syntax);

// These give null on failure.
qn_node *qn_bind_filter(qn_binder *b, const qn_clause *clause);

// `relation{target_filter}`, worked out before a run if it is `transitive` or `ahead`.
qn_node *qn_bind_links_if(qn_binder *b, qn_info *relation, bool transitive, bool ahead,
                          qn_node *target_filter);

#endif
