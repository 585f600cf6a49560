// The last step of a call that has put one plain value on an entity while the world was at rest.
//
// Most events have one observer, and most calls of it leave the world alone. At rest the state of
// the calls is known, so for that case nothing has to be saved, and little put back.
#include "world/command/command.h"
#include "world/observer/observer.h"

// Does late what qn_notify_observers does around each observer, and ends the call.
QN_NOINLINE static qn_status end_after_reactions(qn_core *core, const qn_observer *observer) {
    // What a direct call sets off is one chain, just as what a queued one does.
    for (qn_command *command = core->calls.queue.first; command != NULL; command = command->next) {
        command->depth = QN_MAX(command->depth, 1);
    }
    if (core->calls.queue.first != NULL) {
        qn_judge_chain(core, observer, NULL);
    }
    // An observer's qn_defer_begin does not outlast it.
    core->calls.depth -= core->calls.deferrals;
    core->calls.deferrals = 0;
    core->observers.deliveries = 0;
    // Tidying may free the observer. It may also give an add's set its first listener.
    const qn_event event = observer->event;
    const qn_info *info = observer->info;
    qn_observers_tidy(core);
    if (event.kind == QN_ON_ADD) {
        qn_notify_of_value(core, QN_ON_SET, info, event.entity, event.value);
    }
    return qn_call_end(core, QN_OK);
}

QN_INLINE qn_status call_sole_observer(qn_core *core, qn_observer *observer, qn_entity entity,
                                       const void *value) {
    assert(core->calls.depth == 0 && core->calls.deferrals == 0);
    assert(core->observers.deliveries == 0 && observer->enabled);
    // Only the outermost delivery comes here, so the observer's own event is not in use.
    observer->event.entity = entity;
    observer->event.value = value;
    core->root.mode_ = QN_MODE_QUEUED;
    core->calls.depth = 1;
    core->observers.deliveries = 1;
    observer->desc.callback(&observer->event, observer->desc.context);
    if (QN_UNLIKELY(core->calls.queue.first != NULL || core->observers.changed != NULL ||
                    core->calls.deferrals > 0)) {
        return end_after_reactions(core, observer);
    }
    core->observers.deliveries = 0;
    core->calls.depth = 0;
    core->root.mode_ = core->calls.rest_mode;
    qn_stress(&core->store);
    return QN_OK;
}

QN_NOINLINE static qn_status call_all_observers(qn_core *core, qn_entity entity,
                                                const qn_info *info, const void *value,
                                                bool added) {
    qn_call_begin(core);
    if (added) {
        qn_notify_of_value(core, QN_ON_ADD, info, entity, value);
    }
    qn_notify_of_value(core, QN_ON_SET, info, entity, value);
    return qn_call_end(core, QN_OK);
}

qn_status qn_announce_set_(qn_world *world, qn_entity entity, const qn_info *info,
                           const void *value) {
    qn_core *core = world->core_;
    qn_observer *sole = info->listeners[QN_ON_SET].sole;
    if (QN_LIKELY(sole != NULL)) {
        return call_sole_observer(core, sole, entity, value);
    }
    return call_all_observers(core, entity, info, value, false);
}

qn_status qn_announce_add_(qn_world *world, qn_entity entity, const qn_info *info,
                           const void *value) {
    qn_observer *sole = info->listeners[QN_ON_ADD].sole;
    if (QN_LIKELY(sole != NULL && info->listeners[QN_ON_SET].count == 0)) {
        return call_sole_observer(world->core_, sole, entity, value);
    }
    if (info->listeners[QN_ON_ADD].count == 0) {
        return qn_announce_set_(world, entity, info, value);
    }
    return call_all_observers(world->core_, entity, info, value, true);
}
