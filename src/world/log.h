// The world's readers of its journal.
#ifndef QUOIN_WORLD_LOG_H
#define QUOIN_WORLD_LOG_H

#include "world/core.h"

// Has every log report nothing more, so that no change needs room in the journal.
void qn_logs_stop(qn_core *core);

void qn_logs_free(qn_core *core);

#endif
