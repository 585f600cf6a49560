// A query lasts from one request to the next, so that a change filter has a last run to go by. It
// is dropped once nobody asks, as the world pays for what is watched.
#ifndef QUOIN_INSPECT_CORE_KEPT_QUERY_H
#define QUOIN_INSPECT_CORE_KEPT_QUERY_H

#include <quoin/quoin.h>

#include <time.h>

typedef struct qn_kept_query {
    qn_query *query;
    char *text;
    time_t used;
} qn_kept_query;

// The query for a text, made anew unless it is the one that is kept. Null on failure.
qn_query *qn_kept_query_use(qn_world *world, qn_kept_query *kept, const char *text);
void qn_kept_query_drop(const qn_world *world, qn_kept_query *kept);
void qn_kept_query_drop_if_idle(const qn_world *world, qn_kept_query *kept);

#endif
