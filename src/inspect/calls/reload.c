// The call that gives the report of the last reload.
#include "inspect/calls/calls.h"

static json_t *describe_change(qn_reply *reply, const qn_kept_change *change) {
    json_t *row = json_object();
    qn_reply_set(reply, row, "kind", qn_reply_text(reply, qn_scene_change_name(change->kind)));
    qn_reply_set(reply, row, "entity", qn_reply_reference(reply, change->entity));
    qn_reply_set(reply, row, "key", qn_reply_text(reply, change->key));
    qn_reply_set(reply, row, "component", qn_reply_text(reply, change->component));
    qn_reply_set(reply, row, "target", qn_reply_reference(reply, change->target));
    qn_reply_set(reply, row, "fields", qn_reply_text(reply, change->fields));
    return row;
}

void qn_call_reload(qn_call *call) {
    const qn_reload_report *report = &call->inspector->reload;
    qn_reply *reply = call->reply;
    qn_reply_add(reply, "number", qn_reply_count(report->number));
    qn_reply_add(reply, "path", qn_reply_text(reply, report->path));
    qn_reply_add(reply, "time", qn_reply_count((uint64_t)report->time));
    qn_reply_add(reply, "failed", json_boolean(report->failed));
    qn_reply_add(reply, "problem_count", qn_reply_count(report->problem_count));

    json_t *problems = json_array();
    for (size_t i = 0; i < QN_MIN(report->problem_count, QN_KEPT_PROBLEMS); i++) {
        qn_reply_append(reply, problems, qn_reply_text(reply, report->problems[i]));
    }
    qn_reply_add(reply, "problems", problems);

    json_t *counts = json_object();
    for (qn_scene_change_kind kind = 0; kind <= QN_SCENE_REORDER; kind++) {
        if (report->counts[kind] > 0) {
            qn_reply_set(reply, counts, qn_scene_change_name(kind),
                         qn_reply_count(report->counts[kind]));
        }
    }
    qn_reply_add(reply, "counts", counts);

    json_t *changes = json_array();
    for (size_t i = 0; i < QN_MIN(report->change_count, QN_KEPT_CHANGES); i++) {
        qn_reply_append(reply, changes, describe_change(reply, &report->changes[i]));
    }
    qn_reply_add(reply, "changes", changes);
}
