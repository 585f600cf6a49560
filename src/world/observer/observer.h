// Raising events.
#ifndef QUOIN_WORLD_OBSERVER_OBSERVER_H
#define QUOIN_WORLD_OBSERVER_OBSERVER_H

#include "world/core/core.h"

void qn_notify_observers(qn_core *core, qn_event_kind kind, const qn_info *info, qn_entity entity,
                         qn_entity target, const void *value);

// Cuts off the chain of reactions that an observer has just made longer by the commands after
// `last`, if it has run away.
void qn_judge_chain(qn_core *core, const struct qn_observer *observer, const qn_command *last);

// Only between qn_call_begin and qn_call_end, and once the change can no longer fail.
QN_INLINE void qn_notify(qn_core *core, qn_event_kind kind, const qn_info *info, qn_entity entity) {
    if (QN_UNLIKELY((info->flags & QN_FLAG_OBSERVED(kind)) != 0)) {
        qn_notify_observers(core, kind, info, entity, 0, qn_value_of(&core->store, info, entity));
    }
}

// The same, for a caller that knows where the value lies.
QN_INLINE void qn_notify_of_value(qn_core *core, qn_event_kind kind, const qn_info *info,
                                  qn_entity entity, const void *value) {
    if ((info->flags & QN_FLAG_OBSERVED(kind)) != 0) {
        qn_notify_observers(core, kind, info, entity, 0, value);
    }
}

QN_INLINE void qn_notify_link(qn_core *core, qn_event_kind kind, const qn_info *info,
                              uint32_t link) {
    if (QN_UNLIKELY((info->flags & QN_FLAG_OBSERVED(kind)) != 0)) {
        const qn_link *ends = qn_link_at(info->links, link);
        qn_notify_observers(core, kind, info, ends->source, ends->target,
                            qn_column_at(&info->links->data, link));
    }
}

#endif
