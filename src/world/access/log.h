// The world's readers of its journal.
#ifndef QUOIN_WORLD_ACCESS_LOG_H
#define QUOIN_WORLD_ACCESS_LOG_H

#include "world/core/core.h"

// As qn_log_create and qn_log_destroy, without their checks or reports. A log may be closed in an
// observer, but not opened.
qn_log *qn_log_open(qn_core *core, const qn_log_desc *desc);
void qn_log_close(qn_log *log);

// For an owner that can take in entries at any time. Rather than keep entries for the log, the
// world calls `drain`, which must read it to its end, or return false for lack of memory. It may be
// called while a change is reserving, and must not change the world.
void qn_log_set_drain(qn_log *log, bool (*drain)(void *context), void *context);

// Has every log report nothing more, so that no change needs space in the journal.
void qn_logs_stop(qn_core *core);

void qn_logs_free(qn_core *core);

#endif
