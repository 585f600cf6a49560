// Running a plan for many matches at once, where it gives each at most one result.
//
// Each variable then has a column with an entity for each match, and an operator is one short loop
// over the matches that are still in question, which are the bits of a mask.
#ifndef QUOIN_QUERY_JOIN_STEP_BLOCK_H
#define QUOIN_QUERY_JOIN_STEP_BLOCK_H

#include "query/join/operator.h"

typedef struct qn_join_block {
    qn_entity entities[QN_VARIABLE_SLOTS][QN_BLOCK];
} qn_join_block;

bool qn_block_suits(const qn_operator *op);

// Of the matches that `care` picks, those for which the operator holds.
uint64_t qn_block_run(qn_execution *run, const qn_operator *op, qn_join_block *block,
                      uint64_t care);

#endif
