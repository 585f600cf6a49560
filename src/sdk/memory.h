// Containers for the modules: vectors, arenas, a hash map and a sort, all in a world's memory.
#ifndef QUOIN_SDK_MEMORY_H
#define QUOIN_SDK_MEMORY_H

#include "base/arena.h"
#include "base/heap.h"
#include "base/map.h"
#include "base/sort.h"
#include "world/core/heap.h"

#endif
