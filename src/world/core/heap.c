#include "world/core/heap.h"

#include "world/core/core.h"

const qn_heap *qn_world_heap(const qn_world *world) {
    return qn_heap_of(world);
}

qn_status qn_world_out_of_memory(const qn_world *world) {
    return qn_fail_memory(world);
}
