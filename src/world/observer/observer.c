// Delivering events to observers.
#include "world/observer/observer.h"

#include "type/life.h"
#include "world/observer/owned.h"

// A chain that branches would fill the memory long before it reached `max_reactions`. So from this
// depth on its reactions are counted too, and it may have so many for each step that it is allowed.
enum {
    DEEP = 32,
    REACTIONS_PER_STEP = 100
};

// A queue may start a chain from each of its commands, so once one has run away the others get less
// rope.
void qn_judge_chain(qn_core *core, const qn_observer *observer, const qn_command *last) {
    if (core->reactions.runaway) {
        return;
    }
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
    qn_module_contain(observer->ownership.module, QN_ERROR_CYCLE, &core->scope.error);
}

// The first in a slot's chain, from `observer` on, that is aimed at this very event.
static const qn_observer *next_aimed(const qn_observer *observer, const qn_info *info,
                                     const qn_event *event) {
    while (observer != NULL && (observer->info != info || observer->desc.on != event->kind ||
                                observer->desc.entity != event->entity)) {
        observer = observer->next;
    }
    return observer;
}

// An event in two forms: for the observers that do not want the old value, and for those that do.
// Those whose form is null do not hear of it.
typedef struct event_forms {
    const qn_event *plain;
    const qn_event *with_old;
} event_forms;

QN_INLINE void deliver(qn_core *core, const qn_observer *observer, event_forms forms) {
    const qn_event *event = observer->desc.wants_old ? forms.with_old : forms.plain;
    if (!observer->enabled || !observer->counted || event == NULL) {
        return;
    }
    const qn_command *last = core->calls.queue.last;
    if (QN_LIKELY(observer->ownership.module == NULL)) {
        observer->desc.callback(event, observer->desc.context);
    } else {
        qn_observer_call_owned(core, observer, event);
    }
    if (core->calls.queue.last != last) {
        qn_judge_chain(core, observer, last);
    }
}

QN_INLINE void deliver_to_all(qn_core *core, const qn_info *info, const qn_event *event,
                              event_forms forms) {
    // An observer that could change the world at once would disturb the change that called it.
    assert(core->calls.depth > 0);
    uint32_t deferrals = core->calls.deferrals;
    core->calls.deferrals = 0;
    // What a direct call sets off is one chain, just as what a queued one does.
    uint32_t depth = core->calls.queue.depth;
    core->calls.queue.depth = QN_MAX(depth, 1);
    core->observers.deliveries++;
    // The component's observers and the entity's own are called in one order.
    const qn_observer *listed = info->listeners[event->kind].first;
    const qn_observer *aimed = next_aimed(qn_observers_aimed_at(core, event->entity), info, event);
    while (QN_UNLIKELY(aimed != NULL)) {
        if (listed != NULL && listed->order < aimed->order) {
            deliver(core, listed, forms);
            listed = listed->next;
        } else {
            deliver(core, aimed, forms);
            aimed = next_aimed(aimed->next, info, event);
        }
    }
    for (; listed != NULL; listed = listed->next) {
        deliver(core, listed, forms);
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

void qn_notify_observers(qn_core *core, qn_event_kind kind, const qn_info *info, qn_entity entity,
                         qn_entity target, const void *value) {
    const qn_event event = {&core->root, kind, info->about.component, entity, target, value, NULL};
    deliver_to_all(core, info, &event, (event_forms){&event, &event});
}

void qn_notify_overwrite(qn_core *core, qn_set_place place, qn_set_values values) {
    const qn_event plain = {.world = &core->root,
                            .kind = QN_ON_SET,
                            .component = place.info->about.component,
                            .entity = place.entity,
                            .target = place.target,
                            .value = values.current};
    qn_event with_old = plain;
    with_old.value = values.written;
    with_old.old = values.old;
    event_forms forms = {values.current != NULL ? &plain : NULL,
                         values.old != NULL ? &with_old : NULL};
    deliver_to_all(core, place.info, &plain, forms);
}

void qn_announce_overwrite(qn_core *core, qn_set_place place, void *old) {
    const void *value = qn_set_place_find(&core->store, place);
    qn_notify_overwrite(core, place, (qn_set_values){value, old, value});
    if (old != NULL) {
        qn_life_end(&core->store.heap, place.info->about.type, old);
    }
}

void *qn_set_place_find(const qn_store *store, qn_set_place place) {
    if (qn_store_record(store, place.entity) == NULL) {
        return NULL;
    }
    if (place.target == 0) {
        return qn_value_of(store, place.info, place.entity);
    }
    if (qn_store_record(store, place.target) == NULL) {
        return NULL;
    }
    uint32_t link = qn_links_find(place.info, place.entity, place.target);
    return link != 0 ? qn_column_at(&place.info->links->data, link) : NULL;
}
