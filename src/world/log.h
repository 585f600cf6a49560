// The world's readers of its journal.
#ifndef QUOIN_WORLD_LOG_H
#define QUOIN_WORLD_LOG_H

#include "world/core.h"

// For an owner that can take in entries at any time. Rather than keep entries for the log, the
// world calls `drain`, which must read it to its end, or return false for lack of memory. It may be
// called while a change is reserving, and must not change the world.
void qn_log_set_drain(qn_log *log, bool (*drain)(void *context), void *context);

// Has every log report nothing more, so that no change needs room in the journal.
void qn_logs_stop(qn_core *core);

void qn_logs_free(qn_core *core);

#endif
