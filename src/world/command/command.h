// Commands. Every change to a world is written down as one, and then either carried out at once or
// queued, so both ways share all of their code. Only the commonest changes take a shortcut.
#ifndef QUOIN_WORLD_COMMAND_COMMAND_H
#define QUOIN_WORLD_COMMAND_COMMAND_H

#include "world/command/command_kinds.h"
#include "world/observer/observer_list.h"

// Refuses to do `what` unless `world` makes changes at once, and applies what loops have left.
qn_status qn_need_direct(const qn_world *world, const char *what);

// The same, and also during a step and while a queue is being applied.
qn_status qn_need_rest(const qn_world *world, const char *what);

// The queue that a world's changes go to, or null after reporting why there is none.
qn_queue *qn_queue_of(qn_world *world);

// Where a command that has been begun keeps its arguments.
QN_INLINE qn_arena *qn_command_arena(qn_world *world) {
    return qn_is_at_rest(world) ? &world->core_->calls.scratch : &world->queue_->arena;
}

// Begins a command of `size` zeroed bytes, or gives null after reporting why not. One that is not
// submitted needs no cleaning up, unless it has items.
QN_INLINE void *qn_command_begin(qn_world *world, size_t size,
                                 qn_status (*run)(qn_core *core, qn_command *command)) {
    if (qn_is_at_rest(world)) {
        qn_arena_reset(&world->core_->calls.scratch);
    } else if (world->mode_ != QN_MODE_QUEUED && world->mode_ != QN_MODE_SYSTEM &&
               qn_queue_of(world) == NULL) {
        return NULL;
    }
    qn_command *command =
        qn_arena_take(qn_heap_of(world), qn_command_arena(world), size, sizeof(uint64_t));
    if (QN_UNLIKELY(command == NULL)) {
        qn_report_memory(world);
        return NULL;
    }
    // For one memset of this size gcc may choose a string instruction, which takes longer to start
    // than all the rest of queueing does.
    QN_FOR_PIECES(at, piece, size, memset((char *)command + at, 0, piece));
    command->run = run;
    return command;
}

// Refuses an entity that a call cannot use. A queued call checks its entities when it is applied.
QN_INLINE bool qn_need_usable(const qn_world *world, qn_entity entity) {
    if (entity != 0 && !qn_is_at_rest(world)) {
        return true;
    }
    // A shard queues every change to an entity.
    if (QN_UNLIKELY(world->mode_ == QN_MODE_BEHIND) && entity != 0 &&
        (world->core_->shard != NULL || qn_is_unborn(qn_store_of(world), entity))) {
        return true;
    }
    return qn_need_alive(world, entity) != NULL;
}

// As qn_command_begin, for a command that is aimed at an entity.
QN_INLINE void *qn_command_begin_on(qn_world *world, qn_entity entity, size_t size,
                                    qn_status (*run)(qn_core *core, qn_command *command)) {
    if (!qn_need_usable(world, entity)) {
        return NULL;
    }
    qn_command *command = qn_command_begin(world, size, run);
    if (command != NULL) {
        command->entity = entity;
    }
    return command;
}

// As qn_item_give.
QN_INLINE bool qn_command_give_item(qn_world *world, qn_item_command *command, qn_info *info,
                                    const void *data) {
    command->item.info = info;
    command->command.items = &command->item;
    command->command.item_count = 1;
    return qn_item_give(world, qn_command_arena(world), &command->item, data);
}

// Makes an array of entities last as long as the command does, or reports why not.
bool qn_command_keep(qn_world *world, const qn_entity **entities, size_t count);

// The handle for a spawn that is about to be queued, or null after reporting why there is none.
qn_entity qn_take_handle(qn_world *world);

// Ends such a handle, if its spawn has failed or was dropped.
void qn_abandon_handle(qn_core *core, qn_entity entity);

qn_status qn_command_run_now(qn_core *core, qn_command *command);

QN_INLINE qn_status qn_command_submit_here(qn_world *world, qn_command *command) {
    if (qn_is_at_rest(world)) {
        return qn_command_run_now(world->core_, command);
    }
    for (uint32_t i = 0; i < command->item_count; i++) {
        qn_item_accept(&command->items[i]);
    }
    qn_queue *queue = world->queue_;
    command->was_queued = true;
    command->depth = queue->depth;
    if (queue->last == NULL) {
        queue->first = command;
    } else {
        queue->last->next = command;
    }
    queue->last = command;
    return QN_OK;
}

QN_COLD qn_status qn_command_submit_to_shard(qn_world *world, qn_command *command);

// Runs the command, or queues it. A shard may post it to the entity's owner instead.
QN_INLINE qn_status qn_command_submit(qn_world *world, qn_command *command) {
    if (QN_UNLIKELY(world->core_->shard != NULL)) {
        return qn_command_submit_to_shard(world, command);
    }
    return qn_command_submit_here(world, command);
}

// The same, for one that spawns: returns its handle, which is null after a failure.
qn_entity qn_command_submit_spawn(qn_world *world, qn_command *command);

// Frees what a command holds, without running it.
void qn_command_drop(qn_core *core, qn_command *command);

// Applies a list of commands, and after each one what it set off. Returns the first failure.
qn_status qn_commands_apply(qn_core *core, qn_command *commands);

// Applies the root's queue.
qn_status qn_reactions_apply(qn_core *core);

// Ends what qn_call_begin began. Returns `status`, or else the first failure of what was queued.
QN_INLINE qn_status qn_call_end(qn_core *core, qn_status status) {
    assert(core->calls.depth > 0);
    if (QN_UNLIKELY(core->observers.changed != NULL)) {
        qn_observers_tidy(core);
    }
    if (--core->calls.depth > 0) {
        return status;
    }
    core->root.mode_ = core->calls.rest_mode;
    if (QN_UNLIKELY(core->calls.queue.first != NULL)) {
        status = qn_first_failure(status, qn_reactions_apply(core));
    }
    qn_stress(&core->store);
    return status;
}

#endif
