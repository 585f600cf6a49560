// Switching one component of an entity off and on. It keeps its value, and no row moves.
//
// To queries, monitors, indexes and spaces, a component that is off is absent. A query that says
// `allow(Name)` or fetches `*` sees it all the same, and so do the calls that take an entity:
// qn_has, qn_get and qn_set. Setting it leaves it off; removing it ends that.
//
// What says that Health is off is a sparse tag, QuoinOff_Health. It is saved, cloned, hashed and
// sent as Health is, and observers can hear it come and go.
#ifndef QUOIN_TOGGLE_H
#define QUOIN_TOGGLE_H

#include "component.h"

QN_BEGIN_DECLARATIONS

// qn_toggle(world, entity, Health, false) switches the component off. It does nothing if the entity
// lacks it. Either way a switch marks the value as changed, and switching on also as added.
//
// Refused for a relation, a component that hides, a resource's entity, and a component whose name
// is longer than QN_MAX_TOGGLED_NAME.
#define qn_toggle(world, entity, T, on) qn_toggle_id(world, entity, QN_ID(T), on)
QN_API qn_status qn_toggle_id(qn_world *world, qn_entity entity, qn_component component, bool on);

#define QN_OFF_TAG_PREFIX "QuoinOff_"
#define QN_MAX_TOGGLED_NAME 55 // bytes

// Whether the entity has the component, and that is not off.
#define qn_is_on(world, entity, T) qn_is_on_id(world, entity, QN_ID(T))
QN_API bool qn_is_on_id(const qn_world *world, qn_entity entity, qn_component component);

// Registers a component's tag, as switching it off for the first time does, and returns the tag or
// the null component. A new tag makes diff writers send everything again, so call this
// before they start. Not for systems other than exclusive ones.
QN_API qn_component qn_toggle_register(qn_world *world, qn_component component);

// A component's tag, and the component that a tag is of. Each is null unless both are registered,
// which is no failure.
QN_API const qn_component_info *qn_toggle_tag(const qn_world *world, qn_component component);
QN_API const qn_component_info *qn_toggle_subject(const qn_world *world, qn_component tag);

QN_END_DECLARATIONS

#endif
