// What the rest of the world must tell its checkpoints.
#ifndef QUOIN_WORLD_CHECKPOINT_H
#define QUOIN_WORLD_CHECKPOINT_H

#include "world/core/core.h"

// Ends them all. `why` completes "cannot restore the checkpoint: ", and must last.
void qn_checkpoints_refuse(qn_core *core, const char *why);

// Due when a component has another type for good, before the old one is freed.
void qn_checkpoints_retype(qn_core *core, const qn_info *info, const qn_type *old);

// Lets go of the tables that are empty both now and in every checkpoint, so that they can be freed.
void qn_checkpoints_release_tables(qn_core *core);

// Due when the tables have got new numbers, which are given by their old ones.
void qn_checkpoints_renumber_tables(qn_core *core, const uint32_t *numbers);

void qn_checkpoints_free(qn_core *core);

#endif
