// Testing a term that compares a field with a value, before any negation.
#ifndef QUOIN_QUERY_MATCH_COMPARE_H
#define QUOIN_QUERY_MATCH_COMPARE_H

#include "query/compile/program.h"

// For what qn_scalar_order gave.
QN_INLINE bool qn_compare_accepts(qn_compare compare, int order) {
    // By qn_compare, a bit each for less, equal, greater and unordered.
    static const uint8_t accepts[] = {
        [QN_COMPARE_EQUAL] = 2,      [QN_COMPARE_NOT_EQUAL] = 13, [QN_COMPARE_LESS] = 1,
        [QN_COMPARE_LESS_EQUAL] = 3, [QN_COMPARE_GREATER] = 4,    [QN_COMPARE_GREATER_EQUAL] = 6};
    return (accepts[compare] >> (order + 1) & 1) != 0;
}

// For one value of the term's component.
bool qn_compare_value(const qn_node *node, const void *value);

// Narrows the masks of `count` blocks of a column, from the row `first` on, to the rows that pass.
// No value of a row outside the masks is read.
void qn_compare_rows(const qn_node *node, const qn_column *column, uint32_t first, uint64_t *masks,
                     uint32_t count);

#endif
