// Calling the one observer of an event, while the world is at rest. Nothing here is for direct use,
// and any change to it raises QN_ABI_VERSION.
//
// Most events have one observer, and most calls of it leave the world alone. At rest the state of
// the calls is known, so for that case nothing has to be saved, and little put back.
#ifndef QUOIN_DETAIL_LISTENER_H
#define QUOIN_DETAIL_LISTENER_H

#include "../observer.h"
#include "inline.h"

QN_BEGIN_DECLARATIONS

struct qn_command;
struct qn_observer;

#define QN_MODE_QUEUED_ 2

// The first member of an observer.
typedef struct qn_listener_ {
    qn_event event; // only the outermost delivery uses it
    void (*callback)(const qn_event *event, void *context);
    void *context;
} qn_listener_;

// The root, and what lies on either side of it in the library's state, which asserts each
// place. To reach these through pointers would cost all that inlining the call gains.
typedef struct QN_MAY_ALIAS_ qn_root_ {
    struct qn_observer *changed;
    uint32_t observer_count;
    uint32_t deliveries;
    qn_world world;
    uint32_t depth;
    uint32_t rest_mode;
    struct qn_command *queued;
} qn_root_;

// Ends the call of an observer that has left more to do. Returns the first failure of that.
QN_API qn_status qn_listener_settle_(qn_world *world, const qn_listener_ *listener);

// `world` is the root, at rest. It queues them meanwhile, and no observer is freed.
QN_INLINE qn_status qn_listener_call_(qn_world *world, qn_listener_ *listener, qn_entity entity,
                                      const void *value) {
    qn_root_ *root = (qn_root_ *)(void *)((char *)world - offsetof(qn_root_, world));
    listener->event.entity = entity;
    listener->event.value = value;
    root->deliveries = 1;
    root->world.mode_ = QN_MODE_QUEUED_;
    root->depth = 1;
    listener->callback(&listener->event, listener->context);

    // It may have queued a change, changed an observer, added to the loops' queue, or left a
    // qn_defer_begin open. One test of all four is quicker than a branch for each.
    uintptr_t traces =
        (uintptr_t)root->queued | (uintptr_t)root->changed | root->rest_mode | (root->depth - 1);
    if (!QN_ALMOST_SURE_(traces == 0)) {
        return qn_listener_settle_(world, listener);
    }
    root->deliveries = 0;
    root->world.mode_ = 0;
    root->depth = 0;
    return QN_OK;
}

QN_END_DECLARATIONS

#endif
