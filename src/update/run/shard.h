// An update in a world that is a shard. What it adds to a resource is added up over all shards.
#ifndef QUOIN_UPDATE_RUN_SHARD_H
#define QUOIN_UPDATE_RUN_SHARD_H

#include "update/program.h"

// Before the run of an update of entities. It refuses any other write to a resource than a sum.
qn_status qn_shard_begin_update(qn_update *update);

// After it, whatever came of either. It stores the sums, and makes `matches` that of all shards.
qn_status qn_shard_end_update(qn_update *update, qn_status status, size_t *matches);

#endif
