// Values that belong to no entity. A loop that asks for what its query does not allow gets these,
// since it is unlikely to test for null, and what it writes to them is never read by the world.
//
// They last as long as their scope, since nothing says when a loop is done with them. Asking again
// gives the same ones if they are enough, so their memory does not grow with the number of calls.
#ifndef QUOIN_WORLD_COMPONENT_SPARE_VALUES_H
#define QUOIN_WORLD_COMPONENT_SPARE_VALUES_H

#include "world/core/core.h"

// At least `count` values, or null if memory runs out. They start as the component's defaults, or
// as zeros if no component has that id and size.
void *qn_spare_values(const qn_world *world, qn_component component, size_t size, size_t count);

// The same, as a pointer to each.
const void *const *qn_spare_pointers(const qn_world *world, qn_component component, size_t size,
                                     size_t count);

void qn_spare_values_free(const qn_heap *heap, qn_scope *scope);

#endif
