// Keeping a world's observers.
//
// An observer of one entity is in a chain of that entity's slot, and any other in a list of its
// component and event. So an event costs only the observers that could hear it, and adding or
// removing one does not cost more for there being many. Nothing leaves a list while an event walks
// it, and a new observer is silent until then: each change waits in `changed` for
// qn_observers_tidy.
#ifndef QUOIN_WORLD_OBSERVER_OBSERVER_LIST_H
#define QUOIN_WORLD_OBSERVER_OBSERVER_LIST_H

#include "world/core/core.h"

typedef struct qn_observer {
    qn_observer_desc desc; // owns its name
    qn_event event;        // what it is handed as the sole listener; see change/announce.c
    qn_info *info;
    uint64_t order; // in which observers are called; a replacement inherits it
    bool enabled;
    bool retired;    // removed, but perhaps still running
    bool listed;     // where events find it
    bool counted;    // among those that hear its component's event
    bool is_changed; // it is in the world's `changed`
    struct qn_observer *older;
    struct qn_observer *newer;
    struct qn_observer *next;     // in its list or chain
    struct qn_observer *previous; // in its list
    struct qn_observer *next_named;
    struct qn_observer *next_changed;
} qn_observer;

// The first of the listed observers that are aimed at the entity's slot.
QN_INLINE qn_observer *qn_observers_aimed_at(const qn_core *core, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    return slot < core->observers.aimed.capacity ? core->observers.aimed.items[slot] : NULL;
}

// Carries out the changes to observers that are waiting, unless an event is being delivered.
void qn_observers_tidy(qn_core *core);

// Ends the observers of an entity that is ending. They are released when the call ends.
void qn_observers_end_with(qn_core *core, qn_entity entity);

void qn_observers_free(qn_core *core);

#endif
