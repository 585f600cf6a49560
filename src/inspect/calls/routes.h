// From the name and the body of a request to its reply, without HTTP.
#ifndef QUOIN_INSPECT_CALLS_ROUTES_H
#define QUOIN_INSPECT_CALLS_ROUTES_H

#include "inspect/core/inspector.h"
#include "inspect/core/reply.h"

// `reply` starts zeroed but for its world, and the caller frees it. A failure's message is in
// `inspector->error`, and reaches no error handler.
qn_status qn_call_answer(qn_inspector *inspector, const char *name, const char *body, size_t length,
                         qn_reply *reply);

#endif
