// Ways to make a query without writing its text, for the modules.
#ifndef QUOIN_SDK_QUERY_H
#define QUOIN_SDK_QUERY_H

#include "query/api/names.h"
#include "query/api/query.h"
#include "schedule/system_lists.h"

// A built query of one fetch and all of the terms, which allows every hiding tag that is registered
// now. It reports a failure.
qn_query *qn_query_create_unhidden(qn_world *world, qn_fetch fetch, const qn_term *terms,
                                   size_t count);

#endif
