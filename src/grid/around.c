#include "grid/around.h"

#include <stdlib.h>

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

uint32_t qn_around_list(qn_around *around, uint32_t cell) {
    const qn_board *board = around->board;
    if (cell == board->cells) {
        return 0;
    }
    const uint32_t width = board->grid.width;
    const uint32_t x = cell % width;
    const uint32_t y = cell / width;
    if (x < around->margins[0] || x + around->margins[0] >= width || y < around->margins[1] ||
        y + around->margins[1] >= board->grid.height) {
        return list_at_edge(around, x, y);
    }
    const uint32_t count = around->count;
    for (uint32_t i = 0; i < count; i++) {
        around->cells[i] =
            cell + (uint32_t)(around->steps[i].y * (int32_t)width + around->steps[i].x);
    }
    return count;
}
