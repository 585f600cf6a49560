// The quick way to sum a chunk that has few groups.
//
// Adding to a tally takes many steps, so that nothing overflows or is rounded off. Within a chunk
// that often cannot happen. Then each row is one plain addition to its group's subtotal, which
// counts it too, and only the subtotals go into the tallies.
#ifndef QUOIN_SUMMARY_SUBTOTALS_H
#define QUOIN_SUMMARY_SUBTOTALS_H

#include "summary/values.h"

// The space has the rows' groups. Returns false, having added nothing, if this way would not be
// exact or would not pay.
bool qn_subtotals_add(qn_tally *tallies, qn_term_values values, qn_summary_space *space);

#endif
