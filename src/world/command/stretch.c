#include "world/command/stretch.h"

#include "world/command/command.h"
#include "world/command/open_stretch.h"

typedef struct queue_stretch {
    qn_command opening;
    qn_command closing;
    qn_stretch_desc desc;
    qn_stretch open;
    qn_stretch *outer;
    bool was_runaway;
    bool had_run_away;
    uint64_t memory[];
} queue_stretch;

static qn_status open_stretch(qn_core *core, qn_command *command) {
    queue_stretch *stretch = (queue_stretch *)command;
    stretch->outer = core->calls.stretch;
    stretch->open = (qn_stretch){core->calls.drains, stretch->desc.fail, stretch->memory};
    stretch->was_runaway = core->reactions.runaway;
    stretch->had_run_away = core->reactions.ran_away;
    // A chain that has run away before the stretch is still the caller's failure.
    if (!stretch->was_runaway) {
        core->calls.stretch = &stretch->open;
    }
    if (stretch->desc.begin != NULL) {
        stretch->desc.begin(stretch->memory);
    }
    return QN_OK;
}

static qn_status close_stretch(qn_core *core, qn_command *command) {
    queue_stretch *stretch = (queue_stretch *)((char *)command - offsetof(queue_stretch, closing));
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
    queue_stretch *stretch =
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
