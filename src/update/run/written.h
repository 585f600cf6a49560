// The observed values that a run writes, each of which gets one set event after the run.
#ifndef QUOIN_UPDATE_RUN_WRITTEN_H
#define QUOIN_UPDATE_RUN_WRITTEN_H

#include "base/map.h"
#include "world/observer/early_sets.h"

typedef struct qn_written {
    qn_early_sets *sets; // queued by this run; null until it has noted a value
    qn_map noted;        // the values' addresses; it keeps its memory from run to run
} qn_written;

// Due before each write to a whole `value`, unless `once` says that it is the run's only one. The
// world must be one that queues. False after reporting a failure.
bool qn_written_note(qn_written *written, qn_world *world, qn_set_place place, const void *value,
                     bool once);

// Due when the run has written all. False after reporting a failure.
bool qn_written_end(qn_written *written, const qn_world *world);

#endif
