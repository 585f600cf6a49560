// The calls of the JSON API, which docs/reference/inspector-api.md describes.
#ifndef QUOIN_INSPECT_CALLS_CALLS_H
#define QUOIN_INSPECT_CALLS_CALLS_H

#include "inspect/core/call.h"

typedef void qn_call_body(qn_call *call);

qn_call_body qn_call_state, qn_call_pause, qn_call_resume, qn_call_step, qn_call_dismiss;
qn_call_body qn_call_schedules, qn_call_memory, qn_call_network, qn_call_reload;
qn_call_body qn_call_types, qn_call_get, qn_call_resources, qn_call_tree;
qn_call_body qn_call_query, qn_call_summary, qn_call_plot;
qn_call_body qn_call_set, qn_call_append, qn_call_erase, qn_call_retarget, qn_call_remove;
qn_call_body qn_call_spawn, qn_call_clone, qn_call_despawn, qn_call_add_resource;
qn_call_body qn_call_undo, qn_call_redo;

#endif
