// A world's memory, for code that cannot see inside a world.
#ifndef QUOIN_WORLD_CORE_HEAP_H
#define QUOIN_WORLD_CORE_HEAP_H

#include "base/heap.h"

// It lasts as long as the world does, or is retained. Calls on it report nothing when they fail.
QN_API const qn_heap *qn_world_heap(const qn_world *world);

// Tells the error handler that memory ran out, and returns QN_ERROR_MEMORY.
QN_API qn_status qn_world_out_of_memory(const qn_world *world);

#endif
