// Adding a system whose queries are given as lists.
#ifndef QUOIN_SCHEDULE_SYSTEM_LISTS_H
#define QUOIN_SCHEDULE_SYSTEM_LISTS_H

#include "query/syntax/lists.h"

#include <quoin/system_set.h>

// Each that is not null takes the place of a text of the qn_system_desc.
typedef struct qn_system_lists {
    const qn_query_lists *queries[QN_MAX_SYSTEM_QUERIES];
    const qn_query_lists *when;
} qn_system_lists;

QN_API qn_status qn_system_add_listed(qn_world *world, const qn_system_desc *desc,
                                      const qn_system_lists *lists);
QN_API qn_status qn_system_set_add_listed(qn_world *world, const qn_system_set_desc *desc,
                                          const qn_query_lists *when);

#endif
