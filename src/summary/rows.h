// The rows that a summary's tallies come to, and their order.
#ifndef QUOIN_SUMMARY_ROWS_H
#define QUOIN_SUMMARY_ROWS_H

#include "summary/program.h"

// Lists the groups that have any match, in order. It allocates nothing.
void qn_summary_list_rows(qn_summary *summary);

// An enum gives its number.
qn_scalar qn_summary_cell(const qn_summary *summary, uint32_t group, uint32_t column);

#endif
