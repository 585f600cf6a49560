#include "world/queue.h"

static bool holds_lease(const qn_world *world) {
    return world->lease_ != 0 && world->queue_->lease == world->lease_;
}

static qn_queue *lease_queue(qn_world *world) {
    qn_core *core = world->core_;
    qn_queue *queue = core->spare_queues;
    if (queue != NULL) {
        core->spare_queues = queue->next;
    } else {
        queue = qn_heap_zeroed(&core->store.heap, 1, sizeof *queue);
    }
    if (queue == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    core->leases = core->leases == UINT32_MAX ? 1 : core->leases + 1;
    queue->lease = core->leases;
    queue->next = core->loop_queues;
    core->loop_queues = queue;
    world->queue_ = queue;
    world->lease_ = queue->lease;
    return queue;
}

qn_queue *qn_queue_of(qn_world *world) {
    if (world->core_->destroyed) {
        qn_fail(world, QN_ERROR_STATE, "the world has been destroyed");
        return NULL;
    }
    if (world->mode_ != QN_MODE_SYSTEM && world->core_->root.mode_ == QN_MODE_LOCKED) {
        qn_fail(world, QN_ERROR_STATE,
                "a system that is not exclusive must change the world through its iterator's");
        return NULL;
    }
    // A loop may outlast the qn_defer_begin whose queue it shared.
    const qn_core *core = world->core_;
    bool has_queue = world->queue_ != NULL && (world->lease_ == 0 || holds_lease(world)) &&
                     (world->queue_ != &core->queue || core->depth > 0);
    return has_queue ? world->queue_ : lease_queue(world);
}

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

static qn_status end_lease(qn_core *core, qn_queue *queue) {
    qn_queue **place = &core->loop_queues;
    while (*place != queue) {
        place = &(*place)->next;
    }
    *place = queue->next;
    queue->lease = 0;
    qn_status status = qn_queue_apply(core, queue);
    queue->next = core->spare_queues;
    core->spare_queues = queue;
    return status;
}

qn_status qn_loop_end(qn_world *world) {
    // If the root has begun to queue since the loop began, the queue waits for the next step.
    bool ready = holds_lease(world) && world->core_->root.mode_ == QN_MODE_DIRECT;
    return ready ? end_lease(world->core_, world->queue_) : QN_OK;
}

qn_status qn_loops_end_all(qn_core *core) {
    qn_status status = QN_OK;
    while (core->loop_queues != NULL) {
        qn_queue *oldest = core->loop_queues;
        while (oldest->next != NULL) {
            oldest = oldest->next;
        }
        status = qn_first_failure(status, end_lease(core, oldest));
    }
    return status;
}

static void free_queues(qn_core *core, qn_queue **list) {
    while (*list != NULL) {
        qn_queue *queue = *list;
        *list = queue->next;
        qn_queue_free(core, queue);
        qn_heap_free(&core->store.heap, queue);
    }
}

void qn_loops_free(qn_core *core) {
    free_queues(core, &core->loop_queues);
    free_queues(core, &core->spare_queues);
}

bool qn_is_deferred(const qn_world *world) {
    return world->mode_ != QN_MODE_DIRECT;
}

static bool is_unlocked_root(const qn_world *world) {
    return world->mode_ == QN_MODE_DIRECT || world->mode_ == QN_MODE_QUEUED;
}

void qn_defer_begin(qn_world *world) {
    if (is_unlocked_root(world)) {
        world->core_->deferrals++;
        qn_call_begin(world->core_);
    }
}

qn_status qn_defer_end(qn_world *world) {
    if (!is_unlocked_root(world)) {
        return QN_OK;
    }
    if (world->core_->deferrals == 0) {
        return qn_fail(world, QN_ERROR_STATE, "qn_defer_end has no qn_defer_begin to match");
    }
    world->core_->deferrals--;
    return qn_call_end(world->core_, QN_OK);
}

qn_status qn_deferrals_end(qn_core *core) {
    qn_status status = QN_OK;
    while (core->deferrals > 0) {
        status = qn_first_failure(status, qn_defer_end(&core->root));
    }
    return status;
}

typedef struct call_command {
    qn_command command;
    qn_status (*call)(qn_world *world, void *context);
    void (*drop)(const qn_world *world, void *context);
    void *context;
} call_command;

static qn_status run_call(qn_core *core, qn_command *command) {
    const call_command *c = (call_command *)command;
    bool too_deep = core->drains > QN_MOST_NESTED_CALLS;
    if ((command->dropped || too_deep) && c->drop != NULL) {
        c->drop(&core->root, c->context);
    }
    if (command->dropped) {
        return QN_OK;
    }
    if (too_deep) {
        core->runaway = true;
        return qn_fail(&core->root, QN_ERROR_CYCLE, "deferred calls set each other off %d deep",
                       QN_MOST_NESTED_CALLS);
    }
    // Nothing is queued just now, so this only lets the root make changes at once.
    qn_call_end(core, QN_OK);
    qn_status status = c->call(&core->root, c->context);
    status = qn_first_failure(status, qn_deferrals_end(core));
    qn_call_begin(core);
    return status;
}

qn_status qn_defer(qn_world *world, qn_status (*call)(qn_world *world, void *context),
                   void (*drop)(const qn_world *world, void *context), void *context) {
    if (call == NULL) {
        return qn_fail(world, QN_ERROR_INVALID, "qn_defer needs a function to call");
    }
    if (world->mode_ == QN_MODE_DIRECT) {
        return call(world, context);
    }
    call_command *c = qn_command_begin(world, sizeof *c, run_call);
    if (c == NULL) {
        return qn_failure(world);
    }
    c->command.always_run = true;
    c->call = call;
    c->drop = drop;
    c->context = context;
    return qn_command_submit(world, &c->command);
}
