// Observers: callbacks for changes to the world, and for the program's own events.
#ifndef QUOIN_OBSERVER_H
#define QUOIN_OBSERVER_H

#include "declare.h"

QN_BEGIN_DECLARATIONS

typedef enum qn_event_kind {
    QN_ON_ADD = 1, // after a component was added
    QN_ON_SET, // after an add, a set that is not of a tag, an update, or new data for an existing
               // link
    QN_ON_REMOVE, // before a component goes; the entity and its ancestors are still whole
    QN_ON_LINK,   // after a link was made
    QN_ON_UNLINK, // before a link goes
    QN_ON_EMIT,   // on qn_emit and qn_bubble
} qn_event_kind;

typedef struct qn_event {
    qn_world *world; // queues changes until the call that raised the event ends
    qn_event_kind kind;
    qn_component component;
    qn_entity entity;  // of a link, its source
    qn_entity target;  // of a link; of an event that bubbles, the entity where it began
    const void *value; // the component's value, the link's data or the event's payload
    // For a set observer that asks for it: the value before the set, or null if the set added it.
    // It lasts until the callback returns. `value` is then what that very set left.
    const void *old;
} qn_event;

typedef struct qn_observer_desc {
    const char *name; // optional; an observer of the same name is replaced, in its place
    qn_event_kind on;
    qn_component component;
    qn_entity entity; // only events on this entity, with which it ends; default: all
    void (*callback)(const qn_event *event, void *context);
    void *context;
    void (*release)(void *context); // once the observer is gone; not if adding it fails
    // Gives a QN_ON_SET observer `old`, which makes the component's sets slower. It is refused for
    // a type that cannot be copied.
    bool wants_old;
} qn_observer_desc;

// Observers run on the stepping thread, in the order added, once the call that raises them cannot
// fail. If what they queue fails, that call returns the failure although its own change stands; a
// spawn or a clone still returns its handle.
//
// These three act at once, though an observer that another one adds first hears the next event.
// They are not for systems other than exclusive ones.
QN_API qn_status qn_observer_add(qn_world *world, const qn_observer_desc *desc);
QN_API qn_status qn_observer_remove(qn_world *world, const char *name);
QN_API qn_status qn_observer_enable(qn_world *world, const char *name, bool enabled);

// qn_emit(world, entity, Hit, {.damage = 3}) raises an event whose payload is any registered type.
// `entity` may be null.
#define qn_emit(world, entity, ...) qn_emit_id(world, entity, QN_GIVEN_(__VA_ARGS__))
QN_API qn_status qn_emit_id(qn_world *world, qn_entity entity, qn_component event, size_t size,
                            const void *payload);

// qn_bubble(world, button, ChildOf, Click, {.x = 3}) raises the event on the entity, then on its
// target, and so on up. The relation must have one target. In a cycle, each entity hears it once.
// What the observers change is applied after the last of them.
#define qn_bubble(world, entity, R, ...) \
    qn_bubble_id(world, entity, QN_ID(R), QN_GIVEN_(__VA_ARGS__))
QN_API qn_status qn_bubble_id(qn_world *world, qn_entity entity, qn_component relation,
                              qn_component event, size_t size, const void *payload);

// In an observer of QN_ON_EMIT: the event goes no further up, though the other observers still hear
// it on this entity. Refused anywhere else.
QN_API qn_status qn_stop_event(qn_world *world);

QN_END_DECLARATIONS

#endif
