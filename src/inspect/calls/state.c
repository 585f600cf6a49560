// The calls that give the world's state, and pause it.
#include "inspect/calls/calls.h"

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
}

void qn_call_pause(qn_call *call) {
    call->inspector->is_paused = true;
}

void qn_call_resume(qn_call *call) {
    call->inspector->is_paused = false;
    call->inspector->steps_granted = 0;
}

void qn_call_step(qn_call *call) {
    call->inspector->is_paused = true;
    call->inspector->steps_granted++;
}
