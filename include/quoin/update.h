// Update expressions: assignments that are checked once and run over whole batches.
//
//     Position.x += Velocity.x * dt, Health.hp = max(0, Health.hp - 1)
//
// An update is used wherever its query may be, except in a parallel system. Its text and its
// brackets have a query's limits, QN_MAX_QUERY_TEXT and QN_MAX_QUERY_DEPTH.
#ifndef QUOIN_UPDATE_H
#define QUOIN_UPDATE_H

#include "query.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_UPDATE_PARAMETERS 256

typedef struct qn_update qn_update;

// What it writes must be a `mut` fetch of the query, and what it reads a fetch. On failure the
// message shows the text, with a caret at the fault. Destroying the query destroys the updates that
// are left. Destroying null is ignored.
QN_API qn_update *qn_update_create(qn_query *query, const char *text);
QN_API void qn_update_destroy(qn_update *update);

// The names of its parameters, without the $, in order of appearance; null past the last. They are
// apart from the query's own, and last as the update does.
QN_API const char *qn_update_parameter(const qn_update *update, size_t index);

// Gives a parameter a value, which stays until the next. A run needs them all. It refuses a value
// that does not suit a field that it goes into.
QN_API qn_status qn_update_bind(qn_update *update, const char *name, qn_scalar value);

// Describes each pass of a run: which assignments it fuses, and in what arithmetic. It needs the
// parameters, as a run does. Returns the length, as snprintf, or zero on failure.
QN_API size_t qn_update_explain(qn_update *update, char *buffer, size_t capacity);

// Applies it to every match, or over a join to every result, as one run of the query. That marks
// what it writes as changed. `matches`, unless null, is given their number, or zero on failure.
//
// Each value that it writes raises one set event, once all are written. Where a set would be
// queued, as in a system, so are the events. It returns the failure of what their observers queue.
//
// If memory runs out for a string, an event or a write that waits for a join's end, the run stops
// there. Each value that it leaves changed is observed. Every other failure comes before the first
// write.
QN_API qn_status qn_update_run(qn_update *update, size_t *matches);

QN_END_DECLARATIONS

#endif
