// A summary in a world that is a shard: making one shard's groups into those of all shards.
#ifndef QUOIN_SUMMARY_MERGE_H
#define QUOIN_SUMMARY_MERGE_H

#include "summary/program.h"

// Whether the measure keeps `exact` sums beside its tallies.
QN_INLINE bool qn_summary_adds_exactly(const qn_summary *summary, const qn_summary_term *measure) {
    return summary->matcher->core->shard != NULL && qn_kind_is_real(measure->kind) &&
           (measure->measure == QN_MEASURE_SUM || measure->measure == QN_MEASURE_MEAN);
}

// Collective. It replaces the tallies, and sets `merged`.
qn_status qn_summary_merge(qn_summary *summary);

#endif
