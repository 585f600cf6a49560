// Resources. A resource is a component on an entity of its own, tagged IsResource, so whatever
// works on components works on it. The same type may sit on other entities, with other values.
#ifndef QUOIN_RESOURCE_H
#define QUOIN_RESOURCE_H

#include "entity.h"

QN_BEGIN_DECLARATIONS

// qn_set_resource(world, Gravity, {-10}) sets the resource, making its entity if there is none.
#define qn_set_resource(world, ...) qn_set_resource_id(world, QN_GIVEN_(__VA_ARGS__))
QN_API qn_status qn_set_resource_id(qn_world *world, qn_component component, size_t size,
                                    const void *data);

// The resource, or null if it is absent, which is no failure.
#define qn_get_resource(world, T) QN_READS_(T, qn_get_resource_inline_(world, QN_SIZED_(T)))
QN_API const void *qn_get_resource_id(const qn_world *world, qn_component component, size_t size);

// The same for writing in place, as qn_get_mut.
#define qn_get_resource_mut(world, T) QN_WRITES_(T, qn_get_resource_mut_id(world, QN_SIZED_(T)))
QN_API void *qn_get_resource_mut_id(qn_world *world, qn_component component, size_t size);

// Removes the resource, if it is there, and keeps its entity.
#define qn_remove_resource(world, T) qn_remove_resource_id(world, QN_ID(T))
QN_API qn_status qn_remove_resource_id(qn_world *world, qn_component component);

// The resource's entity; null before the first set, and after that entity was despawned.
#define qn_resource_entity(world, T) qn_resource_entity_id(world, QN_ID(T))
QN_API qn_entity qn_resource_entity_id(const qn_world *world, qn_component component);

// Lists the resources that are present, as qn_components_of lists an entity's components.
QN_API size_t qn_resources(const qn_world *world, qn_component *components, size_t capacity);

QN_INLINE const void *qn_get_resource_inline_(const qn_world *world, qn_component component,
                                              size_t size) {
    qn_arrays_ arrays;
    if (qn_index_arrays_(world->index_, component, size, &arrays) &&
        QN_ALMOST_SURE_(arrays[QN_RESOURCE_ENTRY_] != NULL)) {
        return arrays[QN_RESOURCE_ENTRY_];
    }
    return qn_get_resource_id(world, component, size);
}

QN_END_DECLARATIONS

#endif
