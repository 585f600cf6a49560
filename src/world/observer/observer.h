// Raising events.
#ifndef QUOIN_WORLD_OBSERVER_OBSERVER_H
#define QUOIN_WORLD_OBSERVER_OBSERVER_H

#include "world/core/core.h"

void qn_notify_observers(qn_core *core, qn_event_kind kind, const qn_info *info, qn_entity entity,
                         qn_entity target, const void *value);

// An entity's value of a component, or the data of its link to `target` if that is not null.
typedef struct qn_set_place {
    const qn_info *info;
    qn_entity entity;
    qn_entity target;
} qn_set_place;

// Null if there is none, also because an entity is dead.
void *qn_set_place_find(const qn_store *store, qn_set_place place);

// Observers that want the old value are given `old` and `written`, and the others `current`. Those
// who would be given null do not hear of the set.
typedef struct qn_set_values {
    const void *current;
    const void *old;
    const void *written;
} qn_set_values;

// Raises the event for a set of a value that was there before.
void qn_notify_overwrite(qn_core *core, qn_set_place place, qn_set_values values);

// The same for a set that has just been made, and then ends `old` unless that is null.
void qn_announce_overwrite(qn_core *core, qn_set_place place, void *old);

// Whether a set that overwrites a value has anything to announce. The observer that `old` was kept
// for may be gone by now.
QN_INLINE bool qn_overwrite_is_heard(const qn_info *info, const void *old) {
    return (info->flags & QN_FLAG_OBSERVED(QN_ON_SET)) != 0 || old != NULL;
}

// Whether the value must be kept when it is overwritten. Its type may have lost its `copy` hook
// since the observer was added.
QN_INLINE bool qn_keeps_old(const qn_info *info) {
    return QN_UNLIKELY((info->flags & QN_FLAG_KEEPS_OLD) != 0) &&
           (info->about.type->traits & QN_TRAIT_UNIQUE) == 0;
}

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
