// Switching subtrees off and on.
//
// Every entity that is off has Disabled itself, so queries, saves and clients need know nothing of
// the tree. Beside it, QuoinDisabled says why. The invariant is that an entity has QuoinDisabled
// exactly if it was switched off itself or its parent has it. Observers of the world's own keep
// that true whenever a link or a tag changes, by whatever call.
#ifndef QUOIN_WORLD_CHANGE_ENABLE_H
#define QUOIN_WORLD_CHANGE_ENABLE_H

#include "world/core/core.h"

// Called before a component is registered, since QuoinDisabled may also come from a file.
qn_status qn_enable_prepare(qn_world *world, const char *name);

// Queues a command that makes the invariant hold below an entity whose QuoinDisabled was written.
void qn_enable_follow(qn_world *world, qn_entity entity);

#endif
