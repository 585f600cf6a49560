// Raising a program's own events, each in its turn among the changes.
#include "world/command/command.h"
#include "world/observer/observer.h"

typedef struct emit_command {
    qn_item_command base;
    const qn_info *relation; // that it bubbles up, or null
} emit_command;

// How many different entities lie on the way up from one, itself included. The way may end in a
// cycle, which Floyd's two walkers find without any memory.
static size_t count_way_up(const qn_links *links, qn_entity start) {
    qn_entity slow = start;
    qn_entity fast = start;
    size_t count = 0;
    do {
        for (int i = 0; i < 2; i++) {
            count++;
            fast = qn_links_target(links, fast);
            if (fast == 0) {
                return count;
            }
        }
        slow = qn_links_target(links, slow);
    } while (slow != fast);
    // From the start and from where they met, it is equally far to where the cycle begins.
    count = 1;
    for (slow = start; slow != fast; slow = qn_links_target(links, slow)) {
        fast = qn_links_target(links, fast);
        count++;
    }
    for (fast = qn_links_target(links, slow); fast != slow; fast = qn_links_target(links, fast)) {
        count++;
    }
    return count;
}

// Observers can only queue changes, so the links stay as they are meanwhile.
static void bubble(qn_core *core, const qn_item *item, const qn_info *relation, qn_entity origin) {
    size_t left = relation->about.is.acyclic ? SIZE_MAX : count_way_up(relation->links, origin);
    qn_entity entity = origin;
    for (; entity != 0 && left > 0 && !core->observers.stopped; left--) {
        qn_notify_observers(core, QN_ON_EMIT, item->info, entity, origin, item->value);
        entity = qn_links_target(relation->links, entity);
    }
}

static qn_status run_emit(qn_core *core, qn_command *command) {
    const qn_info *relation = ((emit_command *)command)->relation;
    qn_item *item = command->items;
    if (item->value == NULL && !qn_item_fill(&core->store.heap, &core->calls.scratch, item, NULL)) {
        return qn_fail_memory(&core->root);
    }
    qn_item_accept(item);
    assert(!core->observers.emitting);
    core->observers.emitting = true;
    core->observers.stopped = false;
    if (relation != NULL) {
        bubble(core, item, relation, command->entity);
    } else {
        qn_notify_observers(core, QN_ON_EMIT, item->info, command->entity, 0, item->value);
    }
    core->observers.emitting = false;
    qn_items_drop(&core->store.heap, item, 1, true);
    return QN_OK;
}

static qn_status submit_emit(qn_world *world, qn_entity entity, const qn_info *relation,
                             qn_value payload) {
    qn_info *info = qn_need_component(world, payload.component, payload.size);
    if (info == NULL) {
        return qn_failure(world);
    }
    bool is_aimed = entity != 0 || relation != NULL;
    emit_command *c = is_aimed ? qn_command_begin_on(world, entity, sizeof *c, run_emit)
                               : qn_command_begin(world, sizeof *c, run_emit);
    if (c == NULL || !qn_command_give_item(world, &c->base, info, payload.data)) {
        return qn_failure(world);
    }
    c->relation = relation;
    // An event that bubbles must find the links that loops have queued before it.
    c->base.command.effect = relation != NULL ? QN_EFFECT_STRUCTURE : QN_EFFECT_NONE;
    return qn_command_submit(world, &c->base.command);
}

qn_status qn_emit_id(qn_world *world, qn_entity entity, qn_component event, size_t size,
                     const void *payload) {
    return submit_emit(world, entity, NULL, (qn_value){event, size, payload});
}

qn_status qn_bubble_id(qn_world *world, qn_entity entity, qn_component relation, qn_component event,
                       size_t size, const void *payload) {
    const qn_info *info = qn_need_relation(world, relation, QN_ANY_SIZE);
    if (info == NULL) {
        return qn_failure(world);
    }
    if (info->about.is.many) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "%s may have many targets, so there is no one way for an event to go up",
                       info->name);
    }
    return submit_emit(world, entity, info, (qn_value){event, size, payload});
}

qn_status qn_stop_event(qn_world *world) {
    if (!world->core_->observers.emitting) {
        return qn_fail(world, QN_ERROR_STATE,
                       "only an observer of an event that was emitted can stop it");
    }
    world->core_->observers.stopped = true;
    return QN_OK;
}
