// The calls that give the world's state, and pause it.
#include "inspect/calls/calls.h"
#include "inspect/calls/history.h"

static json_t *describe_failures(qn_reply *reply, const qn_failure_list *list) {
    json_t *rows = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const qn_kept_failure *failure = &list->items[i];
        const char *path = failure->is_of_step ? NULL : failure->path;
        json_t *row = json_object();
        qn_reply_set(reply, row, "id", qn_reply_count(failure->id));
        qn_reply_set(reply, row, "path", qn_reply_text(reply, path));
        qn_reply_set(reply, row, "message", qn_reply_text(reply, failure->message));
        qn_reply_append(reply, rows, row);
    }
    return rows;
}

void qn_call_state(qn_call *call) {
    const qn_inspector *inspector = call->inspector;
    qn_reply *reply = call->reply;
    qn_world_stats stats = qn_world_get_stats(call->world);
    qn_reply_add(reply, "title", qn_reply_text(reply, inspector->title));
    qn_reply_add(reply, "can_pause", json_boolean(inspector->can_pause));
    qn_reply_add(reply, "paused", json_boolean(inspector->is_paused));
    qn_reply_add(reply, "steps", qn_reply_count(inspector->steps));
    qn_reply_add(reply, "entities", qn_reply_count(stats.entities));
    qn_reply_add(reply, "tables", qn_reply_count(stats.tables));
    qn_reply_add(reply, "links", qn_reply_count(stats.links));
    qn_reply_add(reply, "revision", qn_reply_count(qn_component_revision(call->world)));
    qn_reply_add(reply, "reloads", qn_reply_count(inspector->reload.number));
    qn_reply_add(reply, "reload_failed", json_boolean(inspector->reload.failed));
    qn_reply_add(reply, "halted",
                 qn_reply_text(reply, inspector->is_halted ? inspector->halt_reason : NULL));
    qn_reply_add(reply, "undo", qn_reply_text(reply, qn_next_edit_name(call->world, true)));
    qn_reply_add(reply, "redo", qn_reply_text(reply, qn_next_edit_name(call->world, false)));
    qn_reply_add(reply, "failures", describe_failures(reply, &inspector->failures));
}

void qn_call_dismiss(qn_call *call) {
    qn_failures_dismiss(&call->inspector->failures, qn_call_count(call, "id", 0, SIZE_MAX / 2));
}

void qn_call_pause(qn_call *call) {
    call->inspector->is_paused = true;
}

void qn_call_resume(qn_call *call) {
    call->inspector->is_paused = false;
    call->inspector->steps_granted = 0;
}

void qn_call_step(qn_call *call) {
    if (call->inspector->is_halted) {
        qn_fail(call->world, QN_ERROR_STATE, "the program takes no steps now: %s",
                call->inspector->halt_reason);
        return;
    }
    call->inspector->is_paused = true;
    call->inspector->steps_granted++;
}
