// The matches of a query with their cells, in an order that owes nothing to where their rows lie.
#ifndef QUOIN_GRID_ROLL_H
#define QUOIN_GRID_ROLL_H

#include "grid/around.h"

typedef struct qn_dweller {
    qn_entity entity;
    uint32_t cell;
} qn_dweller;

typedef struct qn_roll {
    QN_VECTOR(qn_dweller) dwellers;
    uint64_t *taken;  // a bit for the slot of each
    uint32_t *places; // by slot, for those alone: a number that the roll's user may keep
} qn_roll;

// Fills a zeroed roll with the dwellers alone, in the order of the matches. Unless `wanted` is
// null, it takes only those in that set of cells. It reports its failure. Free the roll either way.
qn_status qn_roll_gather(qn_roll *roll, const qn_board *board, qn_query *query,
                         const uint64_t *wanted);

// Then puts the dwellers in order of slot, and makes the rest. It reports its failure.
qn_status qn_roll_order(qn_roll *roll, const qn_board *board);

void qn_roll_free(qn_roll *roll, const qn_board *board);

QN_INLINE bool qn_roll_has(const qn_roll *roll, qn_entity entity) {
    const uint32_t slot = qn_entity_slot(entity);
    return qn_has_bit(roll->taken[slot / 64], slot % 64);
}

void qn_roll_shuffle(qn_roll *roll, const qn_board *board, const qn_random *random);

// From zero up to, but without, `count`.
QN_INLINE uint32_t qn_draw_below(qn_random *random, uint32_t count) {
    return count == 1 ? 0 : qn_pick_below(qn_random_bits(random), count);
}

#endif
