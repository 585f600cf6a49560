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
    uint32_t depth = core->queue.depth;
    const qn_command *command = last == NULL ? core->queue.first : last->next;
    for (; depth >= DEEP && command != NULL; command = command->next) {
        core->deep_reactions++;
    }
    if (depth <= core->max_reactions && core->drains < QN_MOST_NESTED_CALLS &&
        core->deep_reactions <= (uint64_t)REACTIONS_PER_STEP * core->max_reactions &&
        (depth < DEEP || !core->ran_away)) {
        return;
    }
    core->runaway = true;
    core->ran_away = true;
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
    const qn_event event = {&core->root, kind, info->about.component, entity, target, value};
    uint32_t deferrals = core->deferrals;
    core->deferrals = 0;
    // What a direct call sets off is one chain, just as what a queued one does.
    uint32_t depth = core->queue.depth;
    core->queue.depth = QN_MAX(depth, 1);
    core->notices++;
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
            const qn_command *last = core->queue.last;
            observer->desc.callback(&event, observer->desc.context);
            if (core->queue.last != last && !core->runaway) {
                judge_chain(core, observer, last);
            }
        }
    }
    core->queue.depth = depth;
    // An observer's qn_defer_begin does not outlast it.
    core->depth -= core->deferrals;
    core->deferrals = deferrals;
    core->notices--;
    if (QN_UNLIKELY(core->observers.changed != NULL)) {
        qn_observers_tidy(core);
    }
}

static qn_status run_emit(qn_core *core, qn_command *command) {
    qn_item *item = command->items;
    if (item->value == NULL && !qn_item_fill(&core->store.heap, &core->scratch, item, NULL)) {
        return qn_fail_memory(&core->root);
    }
    qn_item_accept(item);
    qn_notify_observers(core, QN_ON_EMIT, item->info, command->entity, 0, item->value);
    qn_items_drop(&core->store.heap, item, 1, true);
    return QN_OK;
}

qn_status qn_emit_id(qn_world *world, qn_entity entity, qn_component event, size_t size,
                     const void *payload) {
    qn_info *info = qn_need_component(world, event, size);
    if (info == NULL) {
        return qn_failure(world);
    }
    qn_item_command *c = entity == 0 ? qn_command_begin(world, sizeof *c, run_emit)
                                     : qn_command_begin_on(world, entity, sizeof *c, run_emit);
    if (c == NULL || !qn_command_give_item(world, c, info, payload)) {
        return qn_failure(world);
    }
    c->command.effect = QN_EFFECT_NONE;
    return qn_command_submit(world, &c->command);
}
