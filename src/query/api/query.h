// The calls on a query as a whole. All but this one are in <quoin/query.h>.
#ifndef QUOIN_QUERY_API_QUERY_H
#define QUOIN_QUERY_API_QUERY_H

#include "query/syntax/lists.h"

#include <quoin/query.h>

// qn_query_create, with lists in place of the description's text unless they are null.
QN_API qn_query *qn_query_create_listed(qn_world *world, const qn_query_desc *desc,
                                        const qn_query_lists *lists);

#endif
