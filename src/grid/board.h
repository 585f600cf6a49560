// A grid as one call sees it: checked against a world, with its cells numbered row by row.
#ifndef QUOIN_GRID_BOARD_H
#define QUOIN_GRID_BOARD_H

#include "grid/numbers.h"

#include <quoin/grid.h>

typedef struct qn_board {
    qn_grid grid;
    qn_world *world;
    const qn_heap *heap;
    qn_number_field axes[2];
    uint32_t cells; // their number, which also stands for nowhere
    uint64_t row_factor;
    uint32_t row_shift;
} qn_board;

// The cell's number divided by the width. A multiplication takes a fraction of the time.
QN_INLINE uint32_t qn_board_row(const qn_board *board, uint32_t cell) {
    return (uint32_t)(cell * board->row_factor >> board->row_shift);
}

// A set of cells has a bit for each, and for nowhere. So it stays in the nearest cache, where a
// number for each cell would not.
QN_INLINE size_t qn_cell_set_words(const qn_board *board) {
    return board->cells / 64 + 1;
}

QN_INLINE void qn_cell_set_add(uint64_t *set, uint32_t cell) {
    set[cell / 64] |= UINT64_C(1) << cell % 64;
}

QN_INLINE bool qn_cell_set_has(const uint64_t *set, uint32_t cell) {
    return qn_has_bit(set[cell / 64], cell % 64);
}

// Checks the grid in the world of the query. This and the next report their failures, but for a
// null query.
qn_status qn_board_open(qn_board *board, const qn_grid *grid, const qn_query *query);

// The same for a call in which entities affect each other. A shard refuses to do `what`.
qn_status qn_board_open_whole(qn_board *board, const qn_grid *grid, const qn_query *query,
                              const char *what);

// Checks that a call may run the query, and read a component of its matches or write it.
qn_status qn_board_need(const qn_board *board, const qn_query *query, const qn_info *info,
                        bool writes);

// Gives the caller's generator, or for null the next of the grids' stream. That changes the world,
// so a call does it only once it has all its memory.
qn_status qn_board_random(const qn_board *board, const qn_random *given, qn_random *random);

// A masked run of a query, which finds the cells of the matches in each batch.
typedef struct qn_board_run {
    const qn_query *query;
    qn_iter it;
    qn_row_list rows;
    uint32_t cells[QN_MAX_MASKED_ROWS]; // one for each of `rows`
} qn_board_run;

void qn_board_begin(qn_board_run *run, qn_query *query);

// After the last batch, `it` has the status, and the board's world the message of any failure.
bool qn_board_next(const qn_board *board, qn_board_run *run);

// Sets the coordinates in one value of the grid's component.
void qn_board_place(const qn_board *board, void *value, uint32_t cell);

// The same for each of the batch's `rows`, from its `cells`.
void qn_board_place_rows(const qn_board *board, void *values, const qn_row_list *rows,
                         const uint32_t *cells);

#endif
