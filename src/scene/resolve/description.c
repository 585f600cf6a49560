#include "scene/resolve/description.h"

void qn_description_free(const qn_world *world, qn_description *description) {
    qn_value_pool_free(world, &description->pool);
    qn_keys_free(world, &description->keys);
    qn_heap_free(qn_world_heap(world), description->entity_places.items);
    qn_heap_free(qn_world_heap(world), description->files.items);
    qn_heap_free(qn_world_heap(world), description->types.items);
    qn_heap_free(qn_world_heap(world), description->redefined.items);
    qn_heap_free(qn_world_heap(world), description->values.items);
    qn_heap_free(qn_world_heap(world), description->links.items);
    qn_heap_free(qn_world_heap(world), description->bindings.items);
    *description = (qn_description){0};
}
