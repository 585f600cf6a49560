// The cells around a cell. If one cell is around another, then that is around the first.
#ifndef QUOIN_GRID_AROUND_H
#define QUOIN_GRID_AROUND_H

#include "grid/board.h"

typedef struct qn_cell_step {
    int32_t x;
    int32_t y;
} qn_cell_step;

typedef struct qn_around {
    const qn_board *board;
    uint32_t margins[2]; // by axis: no step is longer
    bool is_own_cell_alone;
    uint32_t count;
    qn_cell_step *steps;
    uint32_t *cells; // of the last listing
} qn_around;

// False if memory runs out. Free it either way.
bool qn_around_init(qn_around *around, const qn_board *board, qn_grid_reach reach);
void qn_around_free(qn_around *around);

// The next, for a cell that is somewhere.
uint32_t qn_around_list_steps(qn_around *around, uint32_t cell);

// Lists those around a cell in `cells`, and returns how many they are. Nowhere has none.
QN_INLINE uint32_t qn_around_list(qn_around *around, uint32_t cell) {
    if (cell == around->board->cells) {
        return 0;
    }
    if (around->is_own_cell_alone) {
        around->cells[0] = cell;
        return 1;
    }
    return qn_around_list_steps(around, cell);
}

// Adds each cell's number to the totals of the cells around it.
void qn_around_spread(qn_around *around, const double *numbers, double *totals);

// The cell around this one that so many random bits pick, or nowhere if there is none.
uint32_t qn_around_pick(qn_around *around, uint32_t cell, uint64_t bits);

// From zero up to, but without, `count`: the upper part of the product. Its bias is below one part
// in 2^32.
QN_INLINE uint32_t qn_pick_below(uint64_t bits, uint32_t count) {
    return (uint32_t)(((bits >> 32) * count + ((bits & UINT32_MAX) * count >> 32)) >> 32);
}

#endif
