// The runs of queries in a shard. Common code begins each in every shard, and from its first batch
// to its end the program is local. But for the first, these are only for a world that is a shard.
#ifndef QUOIN_QUERY_SHARD_LOOPS_H
#define QUOIN_QUERY_SHARD_LOOPS_H

#include <quoin/query.h>

struct qn_matcher;

// For a binding, before it makes the world queue for a run. A shard catches up as far as the run
// needs, which is further for a loop than for an update. It does nothing in an ordinary world.
QN_API qn_status qn_shard_prepare_query(qn_query *query, bool is_loop);

// Those that return false have reported why.

// Before a run or a count.
bool qn_shard_begin_run(const qn_query *query);

// Before a run's first batch. `cursor` is null for a parallel system.
bool qn_shard_open_loop(const struct qn_matcher *matcher, const qn_world *world,
                        const void *cursor);

// Does nothing unless that is the open loop's cursor.
void qn_shard_close_loop(const qn_world *world, const void *cursor, bool is_finished);

// Replaces a number by its sum over all shards.
bool qn_shard_add_up(const qn_world *world, uint64_t *number);

#endif
