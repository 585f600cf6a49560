// Describing the plan of a join.
#ifndef QUOIN_QUERY_JOIN_EXPLAIN_H
#define QUOIN_QUERY_JOIN_EXPLAIN_H

#include "query/match/matcher.h"

typedef void qn_filter_writer(qn_writer *writer, const qn_matcher *matcher, const qn_node *filter,
                              bool in_all);

void qn_join_explain(qn_writer *writer, const qn_matcher *matcher,
                     qn_filter_writer *write_filter_of);

#endif
