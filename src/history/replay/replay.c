#include "history/replay/replay.h"

#include "history/replay/mend.h"
#include "history/replay/replay_entities.h"
#include "history/replay/replay_links.h"
#include "history/replay/replay_types.h"
#include "world/change/enable.h"
#include "world/transaction/disabled_cause.h"

static bool prepare_replay(qn_replay *replay) {
    qn_undo_stack *stack = replay->core->undo.stack;
    if (!qn_replay_types(replay) || !qn_replay_lives(replay) || !qn_replay_components(replay) ||
        !qn_replay_links(replay) || !qn_mend_world(replay)) {
        return false;
    }
    if (!qn_successors_reserve(&replay->core->store.heap, &stack->successors,
                               replay->revived.pairs.count)) {
        return qn_replay_out_of_memory(replay);
    }
    return qn_edit_reserve(&replay->edit) == QN_OK;
}

// Play may have added children to a tree that is now switched off or on.
static void follow_switches(const qn_replay *replay) {
    for (uint32_t i = 0; i < replay->fact_count; i++) {
        const qn_fact *fact = &replay->facts[i];
        if (fact->kind == QN_FACT_VALUE && fact->component == QN_ID(QuoinDisabled).id &&
            qn_store_record(&replay->core->store, fact->entity) != NULL) {
            qn_enable_follow(&replay->core->root, fact->entity);
        }
    }
}

qn_status qn_replay_run(qn_undo_stack *stack, qn_replay_request *request) {
    qn_core *core = stack->core;
    const qn_heap *heap = &core->store.heap;
    assert(core->calls.depth > 0 && !core->store.recording);
    qn_replay replay = {.core = core,
                        .edit = qn_edit_open(core),
                        .facts = request->entry->facts.list.items,
                        .fact_count = request->entry->facts.list.count,
                        .to = request->to,
                        .partly = request->partly};
    replay.edit.translate = qn_mend_reference;
    replay.edit.context = &replay.revived;

    // The handler hears of one failure, with the edit's name, and of nothing that is left out.
    qn_error_handler handler = qn_world_set_error_handler(&core->root, (qn_error_handler){0});
    const qn_scope scope = core->scope;
    core->scope.system = NULL;
    bool prepared = prepare_replay(&replay);
    const qn_error error = core->scope.error;
    core->scope.system = scope.system;
    core->scope.error = scope.error;
    qn_world_set_error_handler(&core->root, handler);

    qn_replay_drop_values(&replay);
    if (prepared) {
        core->undo.clock++;
        qn_undo_stack_mend(stack, &replay.revived);
        request->left_out = replay.left_out;
    }
    qn_edit_close(&replay.edit, prepared);
    if (prepared) {
        follow_switches(&replay);
    }
    qn_handle_map_free(heap, &replay.revived);
    qn_map_free(heap, &replay.index.positions);
    qn_map_free(heap, &replay.waived);
    qn_heap_free(heap, replay.made.items);
    qn_arena_free(heap, &replay.arena);
    if (!prepared) {
        return qn_fail(&core->root, error.status, "cannot %s \"%s\": %s", request->verb,
                       request->entry->name, error.message);
    }
    return QN_OK;
}
