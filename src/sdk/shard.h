// Making a world one part of a larger one, and what a binding must tell such a world.
#ifndef QUOIN_SDK_SHARD_H
#define QUOIN_SDK_SHARD_H

#include "index/space/shard.h"
#include "query/shard/loops.h"
#include "world/shard/shard.h"

#endif
