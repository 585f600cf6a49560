// The calls of history.h.
#include "history/follower.h"
#include "history/record/finish.h"
#include "history/record/keep.h"
#include "history/replay/replay.h"
#include "storage/registry.h"
#include "storage/tracking/loans.h"
#include "world/command/hook_calls.h"
#include "world/command/queue.h"
#include "world/shard/shard.h"

static const qn_history_limits default_history_limits = {.bytes = (size_t)128 << 20, .edits = 1000};

static void set_recording(qn_store *store, bool recording) {
    assert(store->recording != recording);
    store->recording = recording;
    // The shortcuts of spawns and despawns are closed to whatever must hear of those.
    if (recording) {
        store->journal.spawn_loggers++;
        store->journal.despawn_loggers++;
    } else {
        store->journal.spawn_loggers--;
        store->journal.despawn_loggers--;
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_store_refresh_info(store, store->infos.items[i]);
    }
}

static void forget_open_edit(qn_undo_stack *stack) {
    const qn_heap *heap = &stack->core->store.heap;
    qn_undo_entry_free(heap, &stack->open);
    qn_map_free(heap, &stack->open_index.positions);
    stack->open_index = (qn_fact_index){0};
    qn_layouts_sweep(heap, &stack->layouts);
}

static void destroy_undo_stack(qn_core *core) {
    qn_undo_stack *stack = core->undo.stack;
    if (core->store.recording) {
        set_recording(&core->store, false);
    }
    qn_undo_stack_truncate(stack, 0);
    qn_history_set_follower(&core->root, NULL);
    qn_successors_free(&core->store.heap, &stack->successors);
    forget_open_edit(stack);
    assert(stack->layouts.first == NULL);
    qn_heap_free(&core->store.heap, stack->entries.items);
    qn_heap_free(&core->store.heap, stack);
    core->undo = (qn_undo_state){0};
}

static const qn_history_hooks undo_hooks = {.keep_transaction = qn_keep_transaction,
                                            .keep_value = qn_keep_value,
                                            .keep_type = qn_keep_type,
                                            .retype = qn_undo_stack_retype,
                                            .rewind = qn_undo_stack_rewind,
                                            .destroy = destroy_undo_stack};

// The world's stack, if it is at rest and no edit is open. Null after reporting why not.
static qn_undo_stack *need_idle_stack(qn_world *world, const char *what) {
    qn_core *core = world->core_;
    if (qn_need_direct(world, what) != QN_OK || qn_need_unrecorded(world, what) != QN_OK ||
        qn_need_whole(world, what) != QN_OK) {
        return NULL;
    }
    if (core->undo.stack == NULL) {
        core->undo.stack = qn_heap_zeroed(&core->store.heap, 1, sizeof(qn_undo_stack));
        if (core->undo.stack == NULL) {
            qn_report_memory(world);
            return NULL;
        }
        core->undo.stack->core = core;
        core->undo.stack->limits = default_history_limits;
        core->undo.hooks = &undo_hooks;
    }
    if (core->undo.stack->replaying) {
        qn_fail(world, QN_ERROR_STATE, "cannot %s in reaction to an undo or a redo", what);
        return NULL;
    }
    return core->undo.stack;
}

qn_status qn_history_begin(qn_world *world, const qn_history_desc *desc) {
    qn_store *store = qn_store_of(world);
    if (desc == NULL || desc->name == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "an edit needs a name");
    }
    qn_undo_stack *stack = need_idle_stack(world, "begin an edit");
    if (stack == NULL) {
        return qn_failure(world);
    }
    // What a loop queued there would be applied only after the edit has ended.
    if (world->core_->calls.ambient != NULL) {
        return qn_fail(world, QN_ERROR_STATE, "cannot begin an edit in a system; defer it");
    }
    if (!qn_reserve(&store->heap, &stack->entries, (size_t)stack->entries.count + 1)) {
        return qn_fail_memory(world);
    }
    stack->open.name = qn_heap_string(&store->heap, desc->name);
    if (stack->open.name == NULL) {
        return qn_fail_memory(world);
    }
    stack->mergeable &= desc->merge;
    // A loop that is open could write unseen, so it ends as after a change of structure.
    if (qn_loans_run_is_open(store)) {
        store->version++;
    }
    set_recording(store, true);
    return QN_OK;
}

// Ends the recording, and gives the stack. Null after reporting why not.
static qn_undo_stack *stop_recording(qn_world *world, const char *what) {
    qn_core *core = world->core_;
    if (qn_need_direct(world, what) != QN_OK) {
        return NULL;
    }
    if (!core->store.recording) {
        qn_fail(world, QN_ERROR_STATE, "cannot %s: none has been begun", what);
        return NULL;
    }
    set_recording(&core->store, false);
    return core->undo.stack;
}

// Ends the call in which a replay was made, and so applies what its observers queued.
static qn_status end_replay(qn_undo_stack *stack, qn_status status) {
    qn_core *core = stack->core;
    const bool replayed = status == QN_OK;
    status = qn_call_end(core, status);
    if (replayed && stack->follower != NULL) {
        status = qn_first_failure(status, stack->follower->settle(&core->root, stack->follower));
    }
    stack->replaying = false;
    return status;
}

static qn_status roll_back(qn_undo_stack *stack) {
    qn_core *core = stack->core;
    qn_call_begin(core);
    stack->replaying = true;
    stack->open.unfinished = true;
    qn_replay_request request = {"take back", &stack->open, QN_BEFORE, .partly = true};
    qn_status status = stack->open.facts.list.count > 0 ? qn_replay_run(stack, &request) : QN_OK;
    if (status != QN_OK) {
        stack->open.bytes = qn_entry_weigh(&stack->open);
        qn_undo_stack_push(stack, stack->open);
        stack->open = (qn_undo_entry){0};
    }
    forget_open_edit(stack);
    return end_replay(stack, status);
}

qn_status qn_history_cancel(qn_world *world) {
    qn_undo_stack *stack = stop_recording(world, "cancel an edit");
    return stack != NULL ? roll_back(stack) : QN_ERROR_STATE;
}

static bool enter_open_edit(qn_undo_stack *stack) {
    const qn_undo_entry *earlier = NULL;
    if (stack->mergeable && qn_entry_can_merge(stack, &stack->entries.items[stack->done - 1])) {
        earlier = &stack->entries.items[stack->done - 1];
    }
    qn_undo_entry entry = {0};
    if (!qn_entry_finish(stack, earlier, &entry)) {
        qn_undo_entry_free(&stack->core->store.heap, &entry);
        return false;
    }
    if (earlier != NULL) {
        qn_undo_stack_truncate(stack, stack->done - 1);
        stack->core->undo.clock++;
    }
    if (entry.facts.list.count > 0) {
        entry.name = stack->open.name;
        stack->open.name = NULL;
        qn_undo_stack_push(stack, entry);
    }
    forget_open_edit(stack);
    return true;
}

qn_status qn_history_end(qn_world *world) {
    qn_undo_stack *stack = stop_recording(world, "end an edit");
    if (stack == NULL) {
        return QN_ERROR_STATE;
    }
    qn_call_begin(stack->core);
    if (enter_open_edit(stack)) {
        return qn_hook_call_end(stack->core, QN_OK);
    }
    qn_status status = qn_hook_call_end(stack->core, qn_failure(world));
    roll_back(stack);
    return status;
}

qn_status qn_history_record(qn_world *world, const qn_history_desc *desc,
                            qn_status (*edit)(qn_world *world, void *context), void *context) {
    if (edit == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "qn_history_record needs a function to call");
    }
    qn_status status = qn_history_begin(world, desc);
    if (status != QN_OK) {
        return status;
    }
    status = edit(world, context);
    // What the function has left queued is part of its edit.
    status = qn_first_failure(status, qn_deferrals_end(world->core_));
    status = qn_first_failure(status, qn_world_flush(world));
    if (status == QN_OK) {
        return qn_history_end(world);
    }
    qn_history_cancel(world);
    return status;
}

static bool merge_open_edit(qn_undo_stack *stack, uint32_t index) {
    const qn_undo_entry *earlier = &stack->entries.items[index];
    qn_undo_entry entry = {0};
    if (earlier->unfinished || !qn_entry_can_merge(stack, earlier)) {
        return true;
    }
    if (!qn_entry_finish(stack, earlier, &entry)) {
        qn_undo_entry_free(&stack->core->store.heap, &entry);
        return false;
    }
    entry.name = stack->open.name;
    stack->open.name = NULL;
    // To trim now would shift the indexes that the caller has. The next edit does it.
    qn_undo_stack_replace(stack, index, entry);
    return true;
}

qn_status qn_history_amend(qn_world *world, uint32_t edit,
                           qn_status (*change)(qn_world *world, void *context), void *context) {
    qn_undo_stack *stack = world->core_->undo.stack;
    if (stack == NULL || edit >= stack->done) {
        return change(world, context);
    }
    qn_status status =
        qn_history_begin(world, &(qn_history_desc){.name = stack->entries.items[edit].name});
    if (status != QN_OK) {
        return status;
    }
    status = change(world, context);
    set_recording(&stack->core->store, false);
    qn_call_begin(stack->core);
    if (!merge_open_edit(stack, edit)) {
        status = qn_failure(world);
    }
    forget_open_edit(stack);
    return qn_hook_call_end(stack->core, status);
}

static qn_status replay_entry(qn_world *world, qn_replay_request request, size_t *left_out) {
    if (left_out != NULL) {
        *left_out = 0;
    }
    qn_undo_stack *stack = need_idle_stack(world, request.verb);
    if (stack == NULL) {
        return qn_failure(world);
    }
    bool undoes = request.to == QN_BEFORE;
    if (stack->done == (undoes ? 0 : stack->entries.count)) {
        return qn_fail(world, QN_ERROR_STATE, "there is nothing to %s", request.verb);
    }
    uint32_t index = undoes ? stack->done - 1 : stack->done;
    qn_undo_entry *entry = &stack->entries.items[index];
    request.entry = entry;
    // Such an entry cannot tell what it changed from what it only looked at.
    request.partly |= entry->unfinished;
    qn_call_begin(stack->core);
    stack->replaying = true;
    qn_status status = qn_replay_run(stack, &request);
    if (status != QN_OK) {
        return end_replay(stack, status);
    }
    entry->clock = stack->core->undo.clock;
    stack->done = undoes ? index : index + 1;
    stack->mergeable = false;
    if (entry->unfinished) {
        qn_undo_stack_truncate(stack, index);
    }
    if (left_out != NULL) {
        *left_out = request.left_out;
    }
    return end_replay(stack, QN_OK);
}

qn_status qn_history_undo(qn_world *world) {
    return replay_entry(world, (qn_replay_request){"undo", .to = QN_BEFORE}, NULL);
}

qn_status qn_history_redo(qn_world *world) {
    return replay_entry(world, (qn_replay_request){"redo", .to = QN_AFTER}, NULL);
}

qn_status qn_history_undo_partly(qn_world *world, size_t *left_out) {
    return replay_entry(world, (qn_replay_request){"undo", .to = QN_BEFORE, .partly = true},
                        left_out);
}

qn_status qn_history_redo_partly(qn_world *world, size_t *left_out) {
    return replay_entry(world, (qn_replay_request){"redo", .to = QN_AFTER, .partly = true},
                        left_out);
}

qn_entity qn_history_resolve(const qn_world *world, qn_entity entity) {
    const qn_undo_stack *stack = world->core_->undo.stack;
    return stack != NULL ? qn_successors_follow(&stack->successors, entity) : entity;
}

bool qn_history_at(const qn_world *world, size_t index, qn_history_entry *entry) {
    const qn_undo_stack *stack = world->core_->undo.stack;
    if (stack == NULL || index >= stack->entries.count) {
        return false;
    }
    const qn_undo_entry *found = &stack->entries.items[index];
    *entry = (qn_history_entry){found->name, found->bytes, index >= stack->done};
    return true;
}

qn_status qn_history_set_limits(qn_world *world, qn_history_limits limits) {
    qn_undo_stack *stack = need_idle_stack(world, "set the history's limits");
    if (stack == NULL) {
        return qn_failure(world);
    }
    stack->limits.bytes = limits.bytes != 0 ? limits.bytes : default_history_limits.bytes;
    stack->limits.edits = limits.edits != 0 ? limits.edits : default_history_limits.edits;
    qn_call_begin(stack->core);
    qn_undo_stack_trim(stack);
    qn_layouts_sweep(qn_heap_of(world), &stack->layouts);
    return qn_hook_call_end(stack->core, QN_OK);
}

qn_history_info qn_history_get_info(const qn_world *world) {
    const qn_undo_stack *stack = world->core_->undo.stack;
    if (stack == NULL) {
        return (qn_history_info){.limits = default_history_limits};
    }
    return (qn_history_info){.count = stack->entries.count,
                             .done = stack->done,
                             .bytes = stack->bytes,
                             .limits = stack->limits,
                             .recording = qn_store_of(world)->recording,
                             .replaying = stack->replaying};
}

qn_status qn_history_clear(qn_world *world) {
    qn_undo_stack *stack = need_idle_stack(world, "clear the history");
    if (stack == NULL) {
        return qn_failure(world);
    }
    qn_call_begin(stack->core);
    qn_undo_stack_truncate(stack, 0);
    qn_history_set_follower(world, NULL);
    qn_layouts_sweep(qn_heap_of(world), &stack->layouts);
    return qn_hook_call_end(stack->core, QN_OK);
}
