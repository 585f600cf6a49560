// The journal's entries and readers; see storage/tracking/journal.h.
#ifndef QUOIN_STORAGE_LAYOUT_JOURNAL_H
#define QUOIN_STORAGE_LAYOUT_JOURNAL_H

#include "base/heap.h"
#include "storage/layout/claim.h"

#include <quoin/log.h>

typedef struct qn_journal_reader {
    uint64_t position; // counts all entries that there ever were
    // Called when it is far behind. It must move to the end, or return false for lack of memory.
    bool (*catch_up)(struct qn_journal_reader *reader);
} qn_journal_reader;

typedef struct qn_journal {
    QN_VECTOR(qn_log_entry) entries;
    uint64_t first; // how many entries have been dropped from the front
    QN_VECTOR(qn_journal_reader *) readers;
    qn_claim claim;
    uint32_t spawn_loggers;
    uint32_t despawn_loggers;
    uint64_t step_start;   // the position at which the running step began
    uint64_t busiest_step; // the most entries that a finished step has made
} qn_journal;

#endif
