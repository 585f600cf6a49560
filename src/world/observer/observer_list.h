// Keeping a world's observers.
//
// An observer of one entity is in a chain of that entity's slot, and any other in a list of its
// component and event. So an event costs only the observers that could hear it, and adding or
// removing one does not cost more for there being many. Nothing leaves a list while an event walks
// it, and a new observer is silent until then: each change waits in `changed` for
// qn_observers_tidy.
#ifndef QUOIN_WORLD_OBSERVER_OBSERVER_LIST_H
#define QUOIN_WORLD_OBSERVER_OBSERVER_LIST_H

#include "world/module/ownership.h"

typedef struct qn_observer {
    qn_listener_ listener; // for when it is the sole one
    qn_observer_desc desc; // owns its name
    qn_info *info;
    uint64_t order; // in which observers are called; a replacement inherits it
    qn_ownership ownership;
    bool enabled;
    bool was_enabled; // when a module's definition set it aside
    bool retired;     // removed, but perhaps still running
    bool listed;      // where events find it
    bool counted;     // among those that hear its component's event
    bool is_changed;  // it is in the world's `changed`
    struct qn_observer *older;
    struct qn_observer *newer;
    struct qn_observer *next;     // in its list or chain
    struct qn_observer *previous; // in its list
    struct qn_observer *next_named;
    struct qn_observer *next_changed;
} qn_observer;

// Whether it has been neither removed nor set aside. Only such a one is found by its name.
QN_INLINE bool qn_observer_is_present(const qn_observer *observer) {
    return !observer->retired && observer->ownership.aside_in == 0;
}

// Null if there is none.
const qn_observer *qn_observer_named(const qn_core *core, const char *name);

// Its changes wait for qn_observers_tidy.
void qn_observers_sweep(qn_core *core, const qn_sweep *sweep);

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
