// Making a matcher from a query's description, and keeping it bound as the world changes.
#ifndef QUOIN_QUERY_MATCH_CREATE_H
#define QUOIN_QUERY_MATCH_CREATE_H

#include "query/match/matcher.h"
#include "query/syntax/lists.h"

// What the library itself may ask for beside a qn_query_desc.
typedef struct qn_matcher_options {
    const qn_query_lists *lists; // in place of the description's text, fetches and filter
    const char *label;           // goes before the message of a failure
    bool condition;              // see run/condition.h
    bool allows_disabled;        // as if the filter had allow(Disabled)
} qn_matcher_options;

// Reports a failure.
qn_matcher *qn_matcher_create(qn_world *world, const qn_query_desc *desc,
                              qn_matcher_options options);
void qn_matcher_destroy(qn_matcher *matcher);

// Binds it again if components have changed, and reports a failure. Only on the stepping thread.
bool qn_matcher_rebind(qn_matcher *matcher, const qn_world *world);

#endif
