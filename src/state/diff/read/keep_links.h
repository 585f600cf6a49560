// Taking a plan's links over into the reader's own.
#ifndef QUOIN_STATE_DIFF_READ_KEEP_LINKS_H
#define QUOIN_STATE_DIFF_READ_KEEP_LINKS_H

#include "state/diff/read/plan.h"

// Keeping cannot fail once the links have been reserved, and comes after taking over the copies.
bool qn_diff_reserve_links(qn_diff_plan *plan);
void qn_diff_keep_links(qn_diff_plan *plan);

#endif
