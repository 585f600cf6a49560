// Delivering events to observers.
#include "world/observer/observer.h"

#include "world/observer/observer_list.h"

// A chain that branches would fill the memory long before it reached `max_reactions`. So from this
// depth on its reactions are counted too, and it may have so many for each step that it is allowed.
enum {
    DEEP = 32,
    REACTIONS_PER_STEP = 100
};

// Judges the chain that an observer has just made longer by the commands after `last`. A queue may
// start one from each of its commands, so once one has run away the others get less rope.
static void judge_chain(qn_core *core, const qn_observer *observer, const qn_command *last) {
    uint32_t depth = core->calls.queue.depth;
    if (depth >= DEEP) {
        const qn_command *command = last == NULL ? core->calls.queue.first : last->next;
        for (; command != NULL; command = command->next) {
            core->reactions.deep_count++;
        }
    }
    if (depth <= core->reactions.limit && core->calls.drains < QN_MOST_NESTED_CALLS &&
        core->reactions.deep_count <= (uint64_t)REACTIONS_PER_STEP * core->reactions.limit &&
        (depth < DEEP || !core->reactions.ran_away)) {
        return;
    }
    core->reactions.runaway = true;
    core->reactions.ran_away = true;
    qn_fail(&core->root, QN_ERROR_CYCLE,
            "the observer '%s' of %s is in a runaway chain of reactions, cut off %u deep",
            observer->desc.name != NULL ? observer->desc.name : "(unnamed)", observer->info->name,
            (unsigned)depth);
}

static bool hears(const qn_observer *observer, const qn_info *info, const qn_event *event) {
    const qn_observer_desc *desc = &observer->desc;
    return observer->enabled && observer->counted && desc->on == event->kind &&
           observer->info == info && (desc->entity == 0 || desc->entity == event->entity);
}

void qn_notify_observers(qn_core *core, qn_event_kind kind, const qn_info *info, qn_entity entity,
                         qn_entity target, const void *value) {
    // An observer that could change the world at once would disturb the change that called it.
    assert(core->calls.depth > 0);
    const qn_event event = {&core->root, kind, info->about.component, entity, target, value};
    uint32_t deferrals = core->calls.deferrals;
    core->calls.deferrals = 0;
    // What a direct call sets off is one chain, just as what a queued one does.
    uint32_t depth = core->calls.queue.depth;
    core->calls.queue.depth = QN_MAX(depth, 1);
    core->observers.deliveries++;
    // The component's observers and the entity's own are called in one order.
    const qn_observer *aimed = qn_observers_aimed_at(core, entity);
    uint32_t position = 0;
    while (aimed != NULL || position < info->observers.count) {
        const qn_observer *observer = aimed;
        if (position < info->observers.count &&
            (aimed == NULL || info->observers.items[position]->order < aimed->order)) {
            observer = info->observers.items[position++];
        } else {
            aimed = aimed->next_aimed;
        }
        if (hears(observer, info, &event)) {
            const qn_command *last = core->calls.queue.last;
            observer->desc.callback(&event, observer->desc.context);
            if (core->calls.queue.last != last && !core->reactions.runaway) {
                judge_chain(core, observer, last);
            }
        }
    }
    core->calls.queue.depth = depth;
    // An observer's qn_defer_begin does not outlast it.
    core->calls.depth -= core->calls.deferrals;
    core->calls.deferrals = deferrals;
    core->observers.deliveries--;
    if (QN_UNLIKELY(core->observers.changed != NULL)) {
        qn_observers_tidy(core);
    }
}
