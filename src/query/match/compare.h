// Testing a term that compares a field with a value, before any negation.
#ifndef QUOIN_QUERY_MATCH_COMPARE_H
#define QUOIN_QUERY_MATCH_COMPARE_H

#include "query/compile/program.h"

// For one value of the term's component.
bool qn_compare_value(const qn_node *node, const void *value);

// Narrows the masks of `count` blocks of a column, from the row `first` on, to the rows that pass.
// No value of a row outside the masks is read.
void qn_compare_rows(const qn_node *node, const qn_column *column, uint32_t first, uint64_t *masks,
                     uint32_t count);

#endif
