// Turning a shard's changes to entities into posts. Each function is only for a world that is one.
#ifndef QUOIN_WORLD_SHARD_POST_H
#define QUOIN_WORLD_SHARD_POST_H

#include "world/core/core.h"

// Whether the command concerns only what all shards have, such as a resource, and so runs here.
bool qn_shard_runs_command(const qn_world *world, const qn_command *command);

// Posts or refuses any other. The caller drops it.
qn_status qn_shard_post_command(const qn_world *world, const qn_command *command);

// For values that have been checked. Returns the entity's name, or null after refusing.
qn_entity qn_shard_post_spawn(const qn_world *world, const qn_value *values, size_t count);

#endif
