// Recording edits, and the calls that undo and redo them.
#include "inspect/calls/history.h"

#include <quoin/history.h>

#include <stdlib.h>
#include <string.h>

// The history's refusal of a value that cannot be copied. An observer may have met it, and then the
// edit itself stands, without what the observer was to do about it.
static bool is_unrecordable(const qn_error *error) {
    return error->status != QN_OK && strstr(error->message, "cannot record a change") != NULL;
}

void qn_call_run_recorded(qn_call *call, qn_call_body *body) {
    const json_t *given = qn_call_argument(call, "history");
    if (given == NULL) {
        body(call);
        return;
    }
    const qn_history_desc desc = {.name = qn_call_text(call, given, "history")};
    if (desc.name == NULL || qn_history_begin(call->world, &desc) != QN_OK) {
        return;
    }
    body(call);
    // Any other failure has changed nothing, or is an observer's, and then the edit can be undone.
    if (is_unrecordable(&call->inspector->error)) {
        qn_history_cancel(call->world);
    } else {
        qn_history_end(call->world);
    }
}

const char *qn_next_edit_name(const qn_world *world, bool is_undo) {
    const size_t done = qn_history_get_info(world).done;
    qn_history_entry entry;
    if (is_undo && done == 0) {
        return NULL;
    }
    return qn_history_at(world, is_undo ? done - 1 : done, &entry) ? entry.name : NULL;
}

// Unlike qn_call_entity, it takes the handle of one that is dead. Null if there is none.
static qn_entity read_followed(qn_call *call) {
    const json_t *given = qn_call_argument(call, "follow");
    const char *text = given != NULL ? qn_call_text(call, given, "follow") : NULL;
    if (text == NULL) {
        return 0;
    }
    char *end = NULL;
    const uint64_t slot = text[0] == '#' ? strtoull(text + 1, &end, 10) : UINT64_MAX;
    const uint64_t generation =
        end != NULL && *end == '.' ? strtoull(end + 1, &end, 10) : UINT64_MAX;
    if (slot > UINT32_MAX || generation > UINT32_MAX || *end != '\0') {
        qn_fail(call->world, QN_ERROR_INVALID, "follow must be a handle");
        return 0;
    }
    return generation << 32 | slot;
}

static void check_name(qn_call *call, bool is_undo) {
    const json_t *given = qn_call_argument(call, "name");
    const char *expected = given != NULL ? qn_call_text(call, given, "name") : NULL;
    const char *name = qn_next_edit_name(call->world, is_undo);
    if (expected != NULL && name != NULL && strcmp(name, expected) != 0) {
        qn_fail(call->world, QN_ERROR_CONFLICT, "the edit that is next is now \"%s\"", name);
    }
}

static void replay(qn_call *call, bool is_undo) {
    qn_world *world = call->world;
    const qn_entity followed = read_followed(call);
    const json_t *partly = qn_call_argument(call, "partly");
    if (partly != NULL && !json_is_boolean(partly)) {
        qn_fail(world, QN_ERROR_INVALID, "partly must be true or false");
    }
    check_name(call, is_undo);
    if (qn_call_failed(call)) {
        return;
    }
    if (json_is_true(partly)) {
        (is_undo ? qn_history_undo_partly : qn_history_redo_partly)(world, NULL);
    } else {
        (is_undo ? qn_history_undo : qn_history_redo)(world);
    }
    qn_reply_only_entity(call->reply, qn_history_resolve(world, followed));
}

void qn_call_undo(qn_call *call) {
    replay(call, true);
}

void qn_call_redo(qn_call *call) {
    replay(call, false);
}
