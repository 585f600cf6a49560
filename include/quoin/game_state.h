// States: resources with one of a few named values, such as whether a game is in its menu.
//
// A state is an ordinary resource with one enum field, so it is saved, replicated, and can be
// queried and set in scenes. However it has changed, the change takes effect as the next schedule
// begins, unless that runs within another. Then, for each state in the order added, the `on_exit`
// systems of the old value run, the entities that are tied to it are despawned, and the `on_enter`
// systems of the new one run. The first step enters the value that it finds.
//
// If the resource is removed, the value that was entered stays in effect. If the world is cleared,
// the next step begins again with the first value.
#ifndef QUOIN_GAME_STATE_H
#define QUOIN_GAME_STATE_H

#include "type.h"

QN_BEGIN_DECLARATIONS

// The schedule that holds all systems and sets with `on_enter` or `on_exit`.
#define QN_TRANSITIONS "(transitions)"

// How often those may change states again before the step fails and leaves the rest to the next.
#define QN_MAX_TRANSITIONS 64

// qn_state_add(world, "Mode", "menu play") registers the component Mode, with an enum field
// `value`, and sets the resource to the first value unless it is there. With null `values`, it
// makes a state of a registered component that has one field, an enum.
//
// It also registers DuringMode, with the same values. An entity that has that component is
// despawned when the state leaves its value, unless it is a copy of another world's.
//
// Adding a state again keeps its value. Other `values` than before migrate both components, as
// qn_component_migrate does. Not for systems other than exclusive ones.
QN_API qn_status qn_state_add(qn_world *world, const char *name, const char *values);

// Sets the resource, as qn_set_resource does.
QN_API qn_status qn_state_set(qn_world *world, const char *name, const char *value);

// The name of the resource's value, which lasts as the component's type does. It reads the resource
// as qn_get_resource does. Null if that is absent, which is no failure, and on failure.
QN_API const char *qn_state_get(const qn_world *world, const char *name);

// qn_state_tie(world, entity, "Mode", "play") sets the entity's DuringMode, as qn_set does.
QN_API qn_status qn_state_tie(qn_world *world, qn_entity entity, const char *name,
                              const char *value);

// It lasts as the component's type does.
typedef struct qn_state_info {
    const char *name;
    const qn_enumerator *values;
    size_t value_count;
    const char *value;   // of the resource, or null
    const char *entered; // the value that is in effect, or null before the first step
} qn_state_info;

// The states in the order added; false past the last. Not for systems other than exclusive ones.
QN_API bool qn_state_at(const qn_world *world, size_t index, qn_state_info *info);

QN_END_DECLARATIONS

#endif
