// Adding values to a measure's tallies, and saying what those come to.
#ifndef QUOIN_SUMMARY_TALLY_H
#define QUOIN_SUMMARY_TALLY_H

#include "summary/values.h"

// `groups` has the group of each row, or is null if all are in the first.
void qn_tally_add(qn_summary_term *measure, qn_summary_chunk chunk, const uint32_t *groups,
                  qn_summary_space *space);

// Of a measure with a field.
qn_scalar qn_tally_result(const qn_summary_term *measure, uint32_t group);

#endif
