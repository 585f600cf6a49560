// The matches of a query with their cells, in an order that owes nothing to where their rows lie.
#ifndef QUOIN_GRID_ROLL_H
#define QUOIN_GRID_ROLL_H

#include "grid/board.h"

typedef struct qn_dweller {
    qn_entity entity;
    uint32_t cell;
} qn_dweller;

typedef struct qn_roll {
    QN_VECTOR(qn_dweller) dwellers;
    uint32_t *places; // by slot: one more than the index of its dweller, or zero
} qn_roll;

// Fills a zeroed roll in order of slot. Unless `wanted` is null, it takes only those in the cells
// for which that is not zero. It reports its failure. Free the roll either way.
qn_status qn_roll_call(qn_roll *roll, const qn_board *board, qn_query *query,
                       const uint32_t *wanted);
void qn_roll_free(qn_roll *roll, const qn_board *board);

// Leaves `places` good only for telling who is in the roll.
void qn_roll_shuffle(qn_roll *roll, qn_random *random);

// From zero up to, but without, `count`. Its bias is below one part in 2^32.
QN_INLINE uint32_t qn_draw_below(qn_random *random, uint32_t count) {
    return count == 1 ? 0 : (uint32_t)(qn_random_bits(random) % count);
}

#endif
