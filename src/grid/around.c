#include "grid/around.h"

#include <stdlib.h>

enum {
    // Spreading one cell costs about what this many do as part of a whole row.
    LONE_CELL_COST = 16
};

// The steps along one axis. Round a wrap they stop halfway, so that no two lead to one cell.
typedef struct step_range {
    int32_t low;
    int32_t high;
} step_range;

static step_range steps_along(uint32_t length, bool wraps, uint32_t steps) {
    const uint32_t back = wraps ? (length - 1) / 2 : length - 1;
    const uint32_t forth = wraps ? length / 2 : length - 1;
    return (step_range){-(int32_t)QN_MIN(steps, back), (int32_t)QN_MIN(steps, forth)};
}

bool qn_around_init(qn_around *around, const qn_board *board, qn_grid_reach reach) {
    const qn_grid *grid = &board->grid;
    const step_range xs = steps_along(grid->width, grid->wrap, reach.steps);
    const step_range ys = steps_along(grid->height, grid->wrap, reach.steps);
    const size_t most = (size_t)(xs.high - xs.low + 1) * (size_t)(ys.high - ys.low + 1);
    *around = (qn_around){.board = board, .margins = {(uint32_t)xs.high, (uint32_t)ys.high}};
    around->steps = qn_heap_resize(board->heap, NULL, most, sizeof *around->steps);
    around->cells = qn_heap_resize(board->heap, NULL, most, sizeof *around->cells);
    if (around->steps == NULL || around->cells == NULL) {
        return false;
    }
    around->is_own_cell_alone = reach.steps == 0;
    const bool has_own_cell = reach.own_cell || reach.steps == 0;
    for (int32_t y = ys.low; y <= ys.high; y++) {
        for (int32_t x = xs.low; x <= xs.high; x++) {
            const uint32_t straight_steps = (uint32_t)(abs(x) + abs(y));
            const bool is_too_far = grid->orthogonal && straight_steps > reach.steps;
            if (!is_too_far && (straight_steps > 0 || has_own_cell)) {
                around->steps[around->count++] = (qn_cell_step){x, y};
            }
        }
    }
    return true;
}

void qn_around_free(qn_around *around) {
    qn_heap_free(around->board->heap, around->steps);
    qn_heap_free(around->board->heap, around->cells);
}

// No step is as long as its axis. The result is `length` or more if it leaves the grid.
static uint32_t step_along(uint32_t from, int32_t step, uint32_t length, bool wraps) {
    const uint32_t to = from + (uint32_t)step;
    if (to < length || !wraps) {
        return to;
    }
    return step < 0 ? to + length : to - length;
}

static uint32_t list_at_edge(qn_around *around, uint32_t x, uint32_t y) {
    const qn_grid *grid = &around->board->grid;
    uint32_t count = 0;
    for (uint32_t i = 0; i < around->count; i++) {
        const uint32_t to_x = step_along(x, around->steps[i].x, grid->width, grid->wrap);
        const uint32_t to_y = step_along(y, around->steps[i].y, grid->height, grid->wrap);
        if (to_x < grid->width && to_y < grid->height) {
            around->cells[count++] = to_y * grid->width + to_x;
        }
    }
    return count;
}

static bool is_at_edge(const qn_around *around, uint32_t x, uint32_t y) {
    const qn_grid *grid = &around->board->grid;
    return x < around->margins[0] || x + around->margins[0] >= grid->width ||
           y < around->margins[1] || y + around->margins[1] >= grid->height;
}

static uint32_t step_inside(uint32_t cell, qn_cell_step step, uint32_t width) {
    return cell + (uint32_t)(step.y * (int32_t)width + step.x);
}

uint32_t qn_around_list_steps(qn_around *around, uint32_t cell) {
    const uint32_t width = around->board->grid.width;
    const uint32_t y = qn_board_row(around->board, cell);
    if (is_at_edge(around, cell - y * width, y)) {
        return list_at_edge(around, cell - y * width, y);
    }
    const uint32_t count = around->count;
    for (uint32_t i = 0; i < count; i++) {
        around->cells[i] = step_inside(cell, around->steps[i], width);
    }
    return count;
}

uint32_t qn_around_pick(qn_around *around, uint32_t cell, uint64_t bits) {
    const uint32_t width = around->board->grid.width;
    const uint32_t y = qn_board_row(around->board, cell);
    // Nowhere lies just past the last row, and so counts as at the edge.
    if (around->count > 0 && !is_at_edge(around, cell - y * width, y)) {
        return step_inside(cell, around->steps[qn_pick_below(bits, around->count)], width);
    }
    const uint32_t count = qn_around_list(around, cell);
    return count > 0 ? around->cells[qn_pick_below(bits, count)] : around->board->cells;
}

static void add_numbers(double *restrict totals, const double *restrict numbers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        totals[i] += numbers[i];
    }
}

// Each step shifts the whole row, and a wrap brings what falls off one end to the other.
static void spread_row(const qn_around *around, const double *row, uint32_t y, double *totals) {
    const qn_grid *grid = &around->board->grid;
    for (uint32_t i = 0; i < around->count; i++) {
        const qn_cell_step step = around->steps[i];
        const uint32_t to_y = step_along(y, step.y, grid->height, grid->wrap);
        if (to_y >= grid->height) {
            continue;
        }
        double *to = totals + (size_t)to_y * grid->width;
        const uint32_t fallen = (uint32_t)abs(step.x);
        const uint32_t kept = grid->width - fallen;
        const uint32_t wrapped = grid->wrap ? fallen : 0;
        if (step.x >= 0) {
            add_numbers(to + fallen, row, kept);
            add_numbers(to, row + kept, wrapped);
        } else {
            add_numbers(to, row + fallen, kept);
            add_numbers(to + kept, row, wrapped);
        }
    }
}

// It looks at the bits, which vectorises. Minus zero does no harm.
static uint32_t count_nonzero(const double *numbers, uint32_t count) {
    uint32_t nonzero = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &numbers[i], sizeof bits);
        nonzero += ((uint32_t)bits | (uint32_t)(bits >> 32)) != 0;
    }
    return nonzero;
}

void qn_around_spread(qn_around *around, const double *numbers, double *totals) {
    const uint32_t width = around->board->grid.width;
    for (uint32_t y = 0; y < around->board->grid.height; y++) {
        const double *row = numbers + (size_t)y * width;
        uint32_t left = count_nonzero(row, width);
        if ((uint64_t)left * LONE_CELL_COST > width) {
            spread_row(around, row, y, totals);
            continue;
        }
        for (uint32_t x = 0; left > 0 && x < width; x++) {
            if (row[x] == 0) {
                continue;
            }
            left--;
            const uint32_t count = qn_around_list(around, y * width + x);
            for (uint32_t i = 0; i < count; i++) {
                totals[around->cells[i]] += row[x];
            }
        }
    }
}
