// Evaluating a filter: once for a table, and what that leaves open for 64 rows at a time.
//
// A set of rows is a mask, whose lowest bit is the first row of the block. A test is given the rows
// that are still in question, as `care`, and returns some of them.
#ifndef QUOIN_QUERY_MATCH_FILTER_H
#define QUOIN_QUERY_MATCH_FILTER_H

#include "query/compile/program.h"

typedef enum qn_verdict {
    QN_NO_ROW,
    QN_EVERY_ROW,
    QN_SOME_ROWS,
} qn_verdict;

qn_verdict qn_filter_table(const qn_node *node, const qn_table *table);

// The verdicts of all the store's tables, by number. Returns how many are other than QN_NO_ROW.
uint32_t qn_filter_all_tables(const qn_node *filter, const qn_store *store, uint8_t *verdicts);

// Whether a run need test none of a table's rows, if `given`, which may be null, holds for them.
bool qn_filter_settled(const qn_node *filter, const qn_table *table, const qn_node *given);

// A block of a table's rows, or a group of its blocks, as one reader sees it.
typedef struct qn_rows {
    const qn_store *store;
    const qn_table *table;
    uint32_t first;
    uint32_t since;
} qn_rows;

// Of the rows that `care` picks, those that pass. No value of any other row is read.
uint64_t qn_filter_rows(const qn_node *node, const qn_rows *block, uint64_t care);

// The same for a whole filter and `count` blocks in a row, whose masks are narrowed in place. The
// verdict on the table must not be QN_NO_ROW.
void qn_filter_narrow(const qn_node *filter, const qn_rows *first, uint64_t *masks, uint32_t count);

// Of the blocks that `care` picks, those in which some row may pass.
uint64_t qn_filter_blocks(const qn_node *node, const qn_rows *group, uint64_t care);

// For a live entity.
bool qn_filter_entity(const qn_node *node, const qn_store *store, qn_entity entity, uint32_t since);

// The rows at which a batch must begin, of those that `rows` picks, because of what is fetched
// from outside the tables.
uint64_t qn_filter_cuts(const qn_program *program, const qn_rows *block, uint64_t rows);

#endif
