#include "world/command/queue.h"

#include "world/binding.h"
#include "world/module/ownership.h"

qn_status qn_queue_apply(qn_core *core, qn_queue *queue) {
    qn_command *commands = queue->first;
    queue->first = NULL;
    queue->last = NULL;
    qn_status status = commands == NULL ? QN_OK : qn_commands_apply(core, commands);
    if (queue->first == NULL) {
        qn_arena_reset(&queue->arena);
    }
    return status;
}

void qn_queue_free(qn_core *core, qn_queue *queue) {
    for (qn_command *command = queue->first; command != NULL; command = command->next) {
        qn_command_drop(core, command);
    }
    qn_arena_free(&core->store.heap, &queue->arena);
}

qn_status qn_loop_end(const qn_world *world) {
    // If the root has begun to queue since the loop began, its own changes will apply these first.
    const qn_core *core = world->core_;
    return world->round_ == core->calls.loops.round ? qn_world_flush(&core->root) : QN_OK;
}

void qn_loop_queue_free(qn_core *core) {
    qn_queue *queue = &core->calls.loops.queue;
    qn_queue left = {.arena = queue->arena, .first = qn_loop_queue_take(core, NULL)};
    *queue = (qn_queue){0};
    qn_queue_free(core, &left);
}

bool qn_is_deferred(const qn_world *world) {
    return !qn_is_at_rest(world);
}

static bool is_unlocked_root(const qn_world *world) {
    return qn_is_at_rest(world) || world->mode_ == QN_MODE_QUEUED;
}

void qn_defer_begin(qn_world *world) {
    if (is_unlocked_root(world)) {
        world->core_->calls.deferrals++;
        qn_call_begin(world->core_);
    }
}

qn_status qn_defer_end(qn_world *world) {
    if (!is_unlocked_root(world)) {
        return QN_OK;
    }
    if (world->core_->calls.deferrals == 0) {
        return qn_fail(world, QN_ERROR_STATE, "qn_defer_end has no qn_defer_begin to match");
    }
    world->core_->calls.deferrals--;
    return qn_call_end(world->core_, QN_OK);
}

qn_status qn_defer_cancel(qn_world *world) {
    qn_core *core = world->core_;
    if (world->mode_ != QN_MODE_QUEUED || core->calls.deferrals != 1 || core->calls.depth != 1) {
        return qn_fail(world, QN_ERROR_STATE, "only the outermost qn_defer_begin can be cancelled");
    }
    qn_queue *queue = &core->calls.queue;
    for (qn_command *command = queue->first; command != NULL; command = command->next) {
        qn_command_drop(core, command);
    }
    queue->first = NULL;
    queue->last = NULL;
    return qn_defer_end(world);
}

qn_status qn_deferrals_end(qn_core *core) {
    qn_status status = QN_OK;
    while (core->calls.deferrals > 0) {
        status = qn_first_failure(status, qn_defer_end(&core->root));
    }
    return status;
}

typedef struct call_command {
    qn_command command;
    qn_status (*call)(qn_world *world, void *context);
    void (*drop)(const qn_world *world, void *context);
    void *context;
    // Systems that run side by side cannot hold a module. Theirs is in charge of their queues.
    bool knows_module;
    qn_module *module;
} call_command;

static qn_status make_deferred_call(qn_core *core, const call_command *c) {
    const qn_command *command = &c->command;
    bool too_deep = core->calls.drains > QN_MOST_NESTED_CALLS;
    if ((command->dropped || too_deep) && c->drop != NULL) {
        c->drop(&core->root, c->context);
    }
    if (command->dropped) {
        return QN_OK;
    }
    if (too_deep) {
        core->reactions.runaway = true;
        return qn_fail(&core->root, QN_ERROR_CYCLE, "deferred calls set each other off %d deep",
                       QN_MOST_NESTED_CALLS);
    }
    // Nothing is queued just now, so this only lets the root make changes at once.
    qn_call_end(core, QN_OK);
    qn_status status = c->call(&core->root, c->context);
    status = qn_first_failure(status, qn_deferrals_end(core));
    status = qn_first_failure(status, qn_world_flush(&core->root));
    qn_call_begin(core);
    return status;
}

static qn_status run_call(qn_core *core, qn_command *command) {
    const call_command *c = (call_command *)command;
    qn_module *module = c->module;
    qn_charge outer = core->modules.charge;
    if (c->knows_module) {
        qn_module_take_charge(core, module);
    }
    qn_status status = make_deferred_call(core, c);
    core->modules.charge = outer;
    status = qn_module_contain(module, status, &core->scope.error);
    qn_module_let_go(core, module);
    return status;
}

qn_status qn_defer(qn_world *world, qn_status (*call)(qn_world *world, void *context),
                   void (*drop)(const qn_world *world, void *context), void *context) {
    if (call == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "qn_defer needs a function to call");
    }
    if (qn_is_at_rest(world)) {
        qn_world_flush(world);
        return call(world, context);
    }
    call_command *c = qn_command_begin(world, sizeof *c, run_call);
    if (c == NULL) {
        return qn_failure(world);
    }
    c->command.effect = QN_EFFECT_UNKNOWN;
    c->command.always_run = true;
    c->call = call;
    c->drop = drop;
    c->context = context;
    c->knows_module = world->core_->root.mode_ != QN_MODE_LOCKED;
    if (c->knows_module) {
        c->module = qn_module_hold(qn_module_in_charge(world->core_));
    }
    return qn_command_submit(world, &c->command);
}
