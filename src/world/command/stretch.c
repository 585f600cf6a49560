#include "world/command/stretch.h"

#include "world/command/command.h"

typedef struct qn_stretch {
    qn_command opening;
    qn_command closing;
    qn_stretch_desc desc;
    struct qn_stretch *outer;
    uint32_t drain; // that applies it
    bool was_runaway;
    bool had_run_away;
    uint64_t memory[];
} qn_stretch;

static qn_status open_stretch(qn_core *core, qn_command *command) {
    qn_stretch *stretch = (qn_stretch *)command;
    stretch->outer = core->calls.stretch;
    stretch->drain = core->calls.drains;
    stretch->was_runaway = core->reactions.runaway;
    stretch->had_run_away = core->reactions.ran_away;
    // A chain that has run away before the stretch is still the caller's failure.
    if (!stretch->was_runaway) {
        core->calls.stretch = stretch;
    }
    if (stretch->desc.begin != NULL) {
        stretch->desc.begin(stretch->memory);
    }
    return QN_OK;
}

static qn_status close_stretch(qn_core *core, qn_command *command) {
    qn_stretch *stretch = (qn_stretch *)((char *)command - offsetof(qn_stretch, closing));
    core->calls.stretch = stretch->outer;
    // One that ran away within it ends here, and does not take the caller's commands with it.
    if (core->reactions.runaway && !stretch->was_runaway) {
        core->reactions.runaway = false;
        core->reactions.ran_away = stretch->had_run_away;
        core->reactions.deep_count = 0;
    }
    stretch->desc.end(stretch->memory);
    return QN_OK;
}

bool qn_stretch_takes_failure(qn_core *core, qn_status status) {
    qn_stretch *stretch = core->calls.stretch;
    // A drain further in belongs to a call that one of the stretch's commands has made.
    if (stretch == NULL || stretch->drain != core->calls.drains) {
        return false;
    }
    if (stretch->desc.fail != NULL) {
        stretch->desc.fail(stretch->memory, status);
    }
    return true;
}

void *qn_queue_end(const qn_world *world) {
    return world->core_->calls.queue.last;
}

void *qn_queue_stretch(qn_world *world, void *start, const qn_stretch_desc *desc) {
    qn_core *core = world->core_;
    qn_queue *queue = &core->calls.queue;
    qn_command *before = start;
    if (queue->last == before) {
        return NULL;
    }
    qn_command **first = before != NULL ? &before->next : &queue->first;
    qn_stretch *stretch =
        qn_arena_zeroed(&core->store.heap, &queue->arena, 1, sizeof *stretch + desc->size);
    if (stretch == NULL) {
        qn_command *commands = *first;
        *first = NULL;
        queue->last = before;
        for (; commands != NULL; commands = commands->next) {
            qn_command_drop(core, commands);
        }
        return NULL;
    }
    const qn_command mark = {
        .depth = queue->depth, .effect = QN_EFFECT_NONE, .was_queued = true, .always_run = true};
    stretch->desc = *desc;
    stretch->opening = mark;
    stretch->opening.run = open_stretch;
    stretch->opening.next = *first;
    *first = &stretch->opening;
    stretch->closing = mark;
    stretch->closing.run = close_stretch;
    queue->last->next = &stretch->closing;
    queue->last = &stretch->closing;
    return stretch->memory;
}
