#include "world/command/command.h"

#include "world/command/loop_queue.h"
#include "world/command/open_stretch.h"
#include "world/shard/post.h"
#include "world/shard/shard.h"

qn_status qn_world_flush(const qn_world *world) {
    if (world->mode_ != QN_MODE_BEHIND || !qn_is_behind(world->core_)) {
        return QN_OK;
    }
    return qn_commands_apply(world->core_, qn_loop_queue_take(world->core_, NULL));
}

qn_status qn_need_direct(const qn_world *world, const char *what) {
    if (qn_is_at_rest(world)) {
        qn_world_flush(world);
        return QN_OK;
    }
    if (world->core_->lifetime.destroyed) {
        return qn_fail(world, QN_ERROR_STATE, "cannot %s: the world has been destroyed", what);
    }
    return qn_fail(world, QN_ERROR_STATE,
                   "cannot %s while changes are queued, as in a system, an observer or a loop",
                   what);
}

qn_status qn_need_rest(const qn_world *world, const char *what) {
    const qn_core *core = world->core_;
    if (qn_is_at_rest(world) && core->schedule.steps == 0 && core->calls.drains == 0) {
        qn_world_flush(world);
        return QN_OK;
    }
    if (core->lifetime.destroyed) {
        return qn_fail(world, QN_ERROR_STATE, "cannot %s: the world has been destroyed", what);
    }
    return qn_fail(world, QN_ERROR_STATE, "cannot %s during a step, or while changes are queued",
                   what);
}

qn_queue *qn_queue_of(qn_world *world) {
    if (world->core_->lifetime.destroyed) {
        qn_fail(world, QN_ERROR_STATE, "the world has been destroyed");
        return NULL;
    }
    if (world->mode_ != QN_MODE_SYSTEM && world->core_->root.mode_ == QN_MODE_LOCKED) {
        qn_fail(world, QN_ERROR_STATE,
                "a system that is not exclusive must change the world through its iterator's");
        return NULL;
    }
    // A loop may outlast the qn_defer_begin whose queue it shared.
    qn_core *core = world->core_;
    if (world->queue_ == NULL || world->queue_ == &core->calls.loops.queue ||
        (world->queue_ == &core->calls.queue && core->calls.depth == 0)) {
        qn_loop_queue_join(world);
    }
    return world->queue_;
}

bool qn_command_keep(qn_world *world, const qn_entity **entities, size_t count) {
    if (count > 0 && *entities == NULL) {
        qn_fail(world, QN_ERROR_INVALID, "a list of %zu entities is null", count);
        return false;
    }
    if (world->mode_ == QN_MODE_DIRECT || count == 0) {
        return true;
    }
    qn_entity *copy =
        qn_arena_zeroed(qn_heap_of(world), qn_command_arena(world), count, sizeof *copy);
    if (copy == NULL) {
        qn_report_memory(world);
        return false;
    }
    *entities = memcpy(copy, *entities, count * sizeof *copy);
    return true;
}

qn_entity qn_take_handle(qn_world *world) {
    // Handles are given in the order of the schedule, so they are the same on any number of
    // threads.
    if (world->scope_->await_turn != NULL) {
        world->scope_->await_turn(world);
    }
    qn_store *store = qn_store_of(world);
    if (!qn_slots_allow_abandon(store)) {
        qn_report_memory(world);
        return 0;
    }
    qn_entity entity = qn_slots_take(store);
    if (entity == 0) {
        qn_fail(world, QN_ERROR_LIMIT, "the world has no entity slots left");
    }
    return entity;
}

void qn_abandon_handle(qn_core *core, qn_entity entity) {
    qn_observers_end_with(core, entity);
    qn_slots_abandon(&core->store, entity);
}

static void finish(qn_core *core, qn_command *command) {
    if (command->item_count > 0) {
        qn_items_drop(&core->store.heap, command->items, command->item_count, command->was_queued);
    }
    if (QN_UNLIKELY(command->born != 0) && qn_store_record(&core->store, command->born) == NULL) {
        qn_abandon_handle(core, command->born);
    }
}

void qn_command_drop(qn_core *core, qn_command *command) {
    if (command->always_run) {
        command->dropped = true;
        command->run(core, command);
    }
    finish(core, command);
}

static qn_status run(qn_core *core, qn_command *command) {
    assert(core->root.mode_ == QN_MODE_QUEUED);
    qn_status status = command->run(core, command);
    finish(core, command);
    return status;
}

// Applies what loops have left, unless the command can pass it.
QN_COLD static qn_status catch_up(qn_core *core, qn_command *command) {
    if (!qn_loop_queue_let_pass(core, command)) {
        // The command lies in the scratch memory, which the queued ones would use again.
        qn_arena kept = core->calls.scratch;
        core->calls.scratch = (qn_arena){0};
        qn_world_flush(&core->root);
        qn_arena_free(&core->store.heap, &core->calls.scratch);
        core->calls.scratch = kept;
    }
    if (command->entity != 0 && qn_need_alive(&core->root, command->entity) == NULL) {
        qn_command_drop(core, command);
        return QN_ERROR_DEAD;
    }
    return QN_OK;
}

// Begins a call, which the caller must end.
static qn_status begin_and_run(qn_core *core, qn_command *command) {
    qn_status status = QN_OK;
    if (qn_is_behind(core)) {
        status = catch_up(core, command);
    }
    qn_call_begin(core);
    return status == QN_OK ? run(core, command) : status;
}

qn_status qn_command_run_now(qn_core *core, qn_command *command) {
    uint32_t item_count = command->item_count;
    qn_status status = begin_and_run(core, command);
    // A failure would tell the caller that the value is still theirs, so that of a reaction goes
    // only to the error handler.
    if (QN_UNLIKELY(core->calls.queue.first != NULL) &&
        qn_items_hand_over(command->items, item_count)) {
        qn_call_end(core, QN_OK);
        return status;
    }
    return qn_call_end(core, status);
}

qn_status qn_command_submit_to_shard(qn_world *world, qn_command *command) {
    if (qn_shard_runs_command(world, command)) {
        return qn_command_submit_here(world, command);
    }
    qn_status status = qn_shard_post_command(world, command);
    qn_command_drop(world->core_, command);
    return status;
}

qn_entity qn_command_submit_spawn(qn_world *world, qn_command *command) {
    qn_core *core = world->core_;
    if (QN_UNLIKELY(core->shard != NULL)) {
        qn_need_whole(world, "clone an entity or spawn a prefab");
        qn_command_drop(core, command);
        return 0;
    }
    if (qn_is_at_rest(world)) {
        // The reactions reuse the memory that the command lies in.
        qn_status status = begin_and_run(core, command);
        qn_entity entity = status == QN_OK ? command->born : 0;
        qn_call_end(core, QN_OK);
        return entity;
    }
    command->born = qn_take_handle(world);
    if (command->born == 0) {
        qn_command_drop(core, command);
        return 0;
    }
    qn_command_submit_here(world, command);
    return command->born;
}

// Puts what the root has queued before the rest.
static qn_command *take_reactions(qn_queue *queue, qn_command *rest) {
    qn_command *first = queue->first;
    if (QN_LIKELY(first == NULL)) {
        return rest;
    }
    queue->last->next = rest;
    queue->first = NULL;
    queue->last = NULL;
    return first;
}

qn_status qn_commands_apply(qn_core *core, qn_command *commands) {
    qn_status status = QN_OK;
    uint32_t outer_depth = core->calls.queue.depth;
    core->calls.drains++;
    qn_call_begin(core);
    commands = take_reactions(&core->calls.queue, commands);
    while (commands != NULL) {
        if (qn_is_behind(core) && !qn_loop_queue_let_pass(core, commands)) {
            commands = qn_loop_queue_take(core, commands);
            continue;
        }
        qn_command *command = commands;
        commands = command->next;
        core->calls.queue.depth = QN_MAX(command->depth, outer_depth) + 1;
        if (core->calls.queue.depth == 1) {
            // It is no reaction to anything, so a new chain begins.
            core->reactions.runaway = false;
            core->reactions.deep_count = 0;
        }
        qn_status outcome = QN_OK;
        if (QN_UNLIKELY(core->reactions.runaway || core->lifetime.closing) ||
            (command->entity != 0 && qn_store_record(&core->store, command->entity) == NULL)) {
            qn_command_drop(core, command);
        } else {
            qn_arena_reset(&core->calls.scratch);
            outcome = run(core, command);
        }
        if (QN_UNLIKELY(core->reactions.runaway)) {
            outcome = qn_first_failure(outcome, QN_ERROR_CYCLE);
        }
        if (QN_UNLIKELY(outcome != QN_OK) && !qn_stretch_takes_failure(core, outcome)) {
            status = qn_first_failure(status, outcome);
        }
        // Depth first: what a command set off runs before the next one, as after a direct call.
        commands = take_reactions(&core->calls.queue, commands);
    }
    core->calls.queue.depth = outer_depth;
    if (--core->calls.drains == 0) {
        // Until now an outer queue may have had commands in this memory.
        core->reactions.runaway = false;
        core->reactions.ran_away = false;
        core->reactions.deep_count = 0;
        qn_arena_reset(&core->calls.queue.arena);
        if (core->calls.loops.queue.first == NULL) {
            qn_arena_reset(&core->calls.loops.queue.arena);
        }
    }
    return qn_call_end(core, status);
}

qn_status qn_reactions_apply(qn_core *core) {
    return qn_commands_apply(core, NULL);
}
