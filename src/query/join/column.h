// The variables of a join, as a batch hands them out.
#ifndef QUOIN_QUERY_JOIN_COLUMN_H
#define QUOIN_QUERY_JOIN_COLUMN_H

#include "query/join/goal.h"

enum {
    QN_JOIN_BATCH = 256
};

// What a variable's fetch gives for each row of a batch.
typedef struct qn_join_column {
    qn_entity entities[QN_JOIN_BATCH];
    const void *values[QN_JOIN_BATCH];
} qn_join_column;

// For a live entity. Null if it lacks the component, or that is not registered yet.
QN_INLINE const void *qn_joined_value(const qn_store *store, const qn_binding *binding,
                                      qn_entity entity) {
    return binding->info == NULL ? NULL : qn_binding_value(store, binding, entity);
}

#endif
