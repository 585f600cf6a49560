// Putting the store back as a checkpoint has it.
#ifndef QUOIN_CHECKPOINT_REWIND_H
#define QUOIN_CHECKPOINT_REWIND_H

#include "checkpoint/timeline.h"

// Makes the store equal a checkpoint, whose blocks must be the `wanted` ones wherever the mirror's
// are newer. The mirror is left to qn_timeline_return_to. On failure nothing has changed.
bool qn_rewind(qn_core *core, qn_checkpoint *checkpoint);

#endif
