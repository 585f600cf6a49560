// A call of the JSON API, and reading its arguments.
//
// The first failure that the world reports during a call becomes its answer. So a call may write on
// after one, and looks at qn_call_failed only where it has to stop.
#ifndef QUOIN_INSPECT_CALL_H
#define QUOIN_INSPECT_CALL_H

#include "inspect/inspector.h"
#include "inspect/reply.h"

#include <jansson.h>

typedef struct qn_call {
    qn_inspector *inspector;
    qn_world *world;
    json_t *arguments;
    qn_reply *reply; // within its outermost object
    void *loans;
} qn_call;

// Which rows of a long answer are wanted.
typedef struct qn_window {
    size_t first;
    size_t end;
} qn_window;

// Answers one call, without HTTP. `reply` starts zeroed but for its world, and the caller frees it.
// A failure's message is in `inspector->error`, and reaches no error handler.
qn_status qn_call_answer(qn_inspector *inspector, const char *name, const char *body, size_t length,
                         qn_reply *reply);

// Sends the world's next failure to `inspector->error`. Returns the handler to put back.
qn_error_handler qn_call_catch_errors(qn_inspector *inspector);

bool qn_call_failed(const qn_call *call);

// Zeroed memory, aligned for any component, until the call ends. Null on failure.
void *qn_call_borrow(qn_call *call, size_t count, size_t size);

// Room for as many components as the world has.
qn_component *qn_call_borrow_components(qn_call *call, size_t *capacity);

// Null if the argument is absent or is null.
json_t *qn_call_argument(const qn_call *call, const char *key);

// Each gives null or zero on failure. `what` names the value in a message.
const char *qn_call_text(qn_call *call, const json_t *value, const char *what);
const qn_component_info *qn_call_component(qn_call *call, const json_t *value, const char *what);
qn_entity qn_call_entity(qn_call *call, const json_t *value, const char *what);
size_t qn_call_count(qn_call *call, const char *key, size_t fallback, size_t most);
qn_window qn_call_window(qn_call *call);

// The calls, which docs/reference/inspector-api.md describes.
typedef void qn_call_body(qn_call *call);
qn_call_body qn_call_state, qn_call_pause, qn_call_resume, qn_call_step;
qn_call_body qn_call_schedules, qn_call_memory, qn_call_network, qn_call_reload;
qn_call_body qn_call_types, qn_call_get, qn_call_resources, qn_call_tree;
qn_call_body qn_call_query, qn_call_plot;
qn_call_body qn_call_set, qn_call_append, qn_call_erase, qn_call_remove, qn_call_despawn;

#endif
