// The components that a query names, for code that decides whether it may run.
#ifndef QUOIN_QUERY_API_NAMES_H
#define QUOIN_QUERY_API_NAMES_H

#include <quoin/query.h>

typedef void qn_name_visitor(const char *name, bool writes, void *context);

// Visits each component and relation in the query's fetches and filter, as often as it is written
// there. The name of `*` is "*". The names last as the query does.
QN_API void qn_query_visit_names(const qn_query *query, qn_name_visitor *visit, void *context);

#endif
