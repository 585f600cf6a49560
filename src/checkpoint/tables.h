// What checkpoints do when empty tables are freed; see world/core/checkpoint_hooks.h.
#ifndef QUOIN_CHECKPOINT_TABLES_H
#define QUOIN_CHECKPOINT_TABLES_H

#include "world/core/core.h"

void qn_timeline_release_tables(qn_core *core);
void qn_timeline_renumber_tables(qn_core *core, const uint32_t *numbers);

#endif
