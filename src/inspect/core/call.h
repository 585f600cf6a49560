// A call of the JSON API, and reading its arguments.
//
// The first failure that the world reports during a call becomes its answer. So a call may write on
// after one, and looks at qn_call_failed only where it has to stop.
#ifndef QUOIN_INSPECT_CORE_CALL_H
#define QUOIN_INSPECT_CORE_CALL_H

#include "inspect/core/inspector.h"
#include "inspect/core/reply.h"

typedef struct qn_call {
    qn_inspector *inspector;
    qn_world *world;
    json_t *arguments;
    qn_reply *reply;
    qn_arena arena;
} qn_call;

// Which rows of a long answer are wanted.
typedef struct qn_window {
    size_t first;
    size_t end;
} qn_window;

// Sends the world's next failure to `inspector->error`. Returns the handler to put back.
qn_error_handler qn_call_catch_errors(qn_inspector *inspector);

bool qn_call_failed(const qn_call *call);

// Zeroed memory, aligned for any component, until the call ends. Null on failure.
void *qn_call_take(qn_call *call, size_t count, size_t size);

// Space for as many components as the world has.
qn_component *qn_call_take_components(qn_call *call, size_t *capacity);

// Null if the argument is absent or is null.
json_t *qn_call_argument(const qn_call *call, const char *key);

// The names of some components, as an array.
json_t *qn_call_component_names(qn_call *call, const qn_component *components, size_t count);

// Each gives null or zero on failure. `what` names the value in a message.
const char *qn_call_text(qn_call *call, const json_t *value, const char *what);
const qn_component_info *qn_call_component(qn_call *call, const json_t *value, const char *what);
qn_entity qn_call_entity(qn_call *call, const json_t *value, const char *what);
size_t qn_call_count(qn_call *call, const char *key, size_t fallback, size_t most);
qn_window qn_call_window(qn_call *call);

#endif
