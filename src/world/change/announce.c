// The last step of a call that has put one plain value on an entity while the world was at rest.
// The case of one observer is in quoin/detail/listener.h.
#include "world/command/command.h"
#include "world/observer/observer.h"

_Static_assert(QN_MODE_DIRECT == 0 && QN_MODE_QUEUED == QN_MODE_QUEUED_,
               "as inlined calls set them");

#define LIES_AT(member, mirrored)                             \
    (offsetof(qn_core, member) + offsetof(qn_root_, world) == \
     offsetof(qn_core, root) + offsetof(qn_root_, mirrored))

_Static_assert(LIES_AT(observers.changed, changed) && LIES_AT(observers.deliveries, deliveries) &&
                   LIES_AT(calls.depth, depth) && LIES_AT(calls.rest_mode, rest_mode) &&
                   LIES_AT(calls.queue.first, queued),
               "where inlined calls look for them");

// Does late what qn_notify_observers does around each observer, and ends the call.
QN_NOINLINE qn_status qn_listener_settle_(qn_world *world, const qn_listener_ *listener) {
    qn_core *core = world->core_;
    const qn_observer *observer = (const qn_observer *)listener;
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
    const qn_event event = listener->event;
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
    qn_status status = qn_listener_call_(&core->root, &observer->listener, entity, value);
    qn_stress(&core->store);
    return status;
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
