// The values that are on loan; see storage/tracking/loans.h.
#ifndef QUOIN_STORAGE_LAYOUT_LOANS_H
#define QUOIN_STORAGE_LAYOUT_LOANS_H

#include "base/map.h"
#include "storage/layout/info.h"

typedef struct qn_lent_value {
    const qn_info *info;
    qn_entity entity;
    // Once it has been noted:
    const void *value; // null for links
    uint64_t digest;
    uint64_t ends[2];    // of a short value, its first and last bytes, which cover it
    uint32_t short_size; // zero unless it is one
} qn_lent_value;

#define QN_LISTED_LOANS 32

// Each version is the store's, and what goes with it is void under any other.
typedef struct qn_loans {
    bool any_lent;      // something is listed or flagged
    bool any_flagged;   // some component is `lent_widely`
    bool own_tick_used; // a value was lent under a loop's own tick
    bool lost_track;    // there was no memory to note a loan, so any value may be on one
    uint32_t open_runs;
    uint64_t runs_version;
    uint64_t newest_run; // runs that write are numbered from one
    uint64_t first_run;  // none before it is open
    QN_VECTOR(qn_lent_value) noted;
    qn_map by_value; // from a component's position and a slot, into `noted`
    uint64_t round;  // how often `noted` has been emptied
    uint64_t noted_version;
    uint64_t listed_version;
    uint32_t listed_count;
    qn_lent_value listed[QN_LISTED_LOANS];
} qn_loans;

#endif
