#include "grid/board.h"

#include "index/space/geometry.h"
#include "query/match/matcher.h"
#include "world/shard/shard.h"

static qn_status find_axes(const qn_world *world, const qn_grid *grid, qn_number_field axes[2]) {
    if (grid == NULL || grid->width == 0 || grid->height == 0 ||
        (uint64_t)grid->width * grid->height > QN_MAX_GRID_CELLS) {
        return qn_fail(world, QN_ERROR_INVALID, "a grid must have from 1 to %d cells",
                       QN_MAX_GRID_CELLS);
    }
    const qn_info *info = qn_need_component(world, grid->component, QN_ANY_SIZE);
    if (info == NULL) {
        return qn_failure(world);
    }
    static const char *const default_paths[] = {"x", "y"};
    const uint32_t lengths[] = {grid->width, grid->height};
    for (int axis = 0; axis < 2; axis++) {
        const char *path = grid->fields[axis] != NULL ? grid->fields[axis] : default_paths[axis];
        if (qn_number_field_at(world, info, path, &axes[axis]) != QN_OK) {
            return qn_failure(world);
        }
        if (lengths[axis] - 1 > qn_number_field_reach(&axes[axis])) {
            return qn_fail(world, QN_ERROR_INVALID,
                           "the field '%s' of %s cannot hold the coordinates of %u cells", path,
                           info->name, (unsigned)lengths[axis]);
        }
    }
    if (axes[0].offset == axes[1].offset) {
        return qn_fail(world, QN_ERROR_INVALID, "a grid needs two different fields of %s",
                       info->name);
    }
    return QN_OK;
}

qn_status qn_grid_check(const qn_world *world, const qn_grid *grid) {
    qn_number_field axes[2];
    return find_axes(world, grid, axes);
}

// The factor is a power of two over the width, rounded up. What that adds to a quotient is less
// than one over the width, and so never reaches the next whole number.
static void prepare_division(qn_board *board) {
    const uint32_t width = board->grid.width;
    board->row_shift = 0;
    while (UINT64_C(1) << board->row_shift < (uint64_t)QN_MAX_GRID_CELLS * width) {
        board->row_shift++;
    }
    board->row_factor = ((UINT64_C(1) << board->row_shift) + width - 1) / width;
}

qn_status qn_board_open(qn_board *board, const qn_grid *grid, const qn_query *query) {
    if (query == NULL) {
        return QN_ERROR_INVALID;
    }
    qn_status status = find_axes(query->world, grid, board->axes);
    if (status != QN_OK) {
        return status;
    }
    board->grid = *grid;
    board->world = query->world;
    board->heap = qn_heap_of(query->world);
    board->cells = grid->width * grid->height;
    prepare_division(board);
    return QN_OK;
}

qn_status qn_board_open_whole(qn_board *board, const qn_grid *grid, const qn_query *query,
                              const char *what) {
    qn_status status = qn_board_open(board, grid, query);
    return status == QN_OK ? qn_need_whole(board->world, what) : status;
}

static bool is_own_value(const qn_fetch *fetch, const qn_info *info) {
    return fetch->kind == QN_FETCH_VALUE && fetch->component.id == info->about.component.id &&
           !fetch->optional && !fetch->resource && fetch->relation.id == 0;
}

qn_status qn_board_need(const qn_board *board, const qn_query *query, const qn_info *info,
                        bool writes) {
    const qn_world *world = board->world;
    if (query == NULL || query->world->core_ != world->core_) {
        return qn_fail(world, QN_ERROR_INVALID, "a grid needs queries of one world");
    }
    if (query->matcher->shared || query->world->mode_ == QN_MODE_LOCKED) {
        return qn_fail(world, QN_ERROR_STATE,
                       "a system that is not exclusive may use a grid only with its own queries, "
                       "and a parallel one not at all");
    }
    size_t count = 0;
    const qn_fetch *fetches = qn_query_fetches(query, &count);
    bool is_fetched = false;
    for (size_t i = 0; i < count; i++) {
        if (fetches[i].variable != NULL) {
            return qn_fail(world, QN_ERROR_INVALID,
                           "a grid cannot use the query '%s', which fetches a variable",
                           qn_query_text(query));
        }
        is_fetched |= is_own_value(&fetches[i], info) && (fetches[i].mut || !writes);
    }
    if (!is_fetched) {
        return qn_fail(world, QN_ERROR_INVALID, "a grid needs the query '%s' to fetch `%s%s`",
                       qn_query_text(query), writes ? "mut " : "", info->name);
    }
    return QN_OK;
}

qn_status qn_board_random(const qn_board *board, const qn_random *given, qn_random *random) {
    if (given == NULL) {
        return qn_random_take(board->world, "quoin.grid", random);
    }
    *random = *given;
    return QN_OK;
}

// For coordinates that are not both within the grid.
QN_NOINLINE static uint32_t cell_beyond(const qn_board *board, double x, double y) {
    const qn_grid *grid = &board->grid;
    if (!grid->wrap || !isfinite(x) || !isfinite(y)) {
        return board->cells;
    }
    // Rounding down comes first, or a coordinate just below zero would round up to the seam.
    return (uint32_t)qn_wrap(floor(y), grid->height) * grid->width +
           (uint32_t)qn_wrap(floor(x), grid->width);
}

static void find_cells(const qn_board *board, const double *xs, const double *ys, size_t count,
                       uint32_t *cells) {
    const int32_t width = (int32_t)board->grid.width;
    const int32_t height = (int32_t)board->grid.height;
    for (size_t i = 0; i < count; i++) {
        if (QN_LIKELY(xs[i] >= 0 && xs[i] < width && ys[i] >= 0 && ys[i] < height)) {
            cells[i] = (uint32_t)((int32_t)ys[i] * width + (int32_t)xs[i]);
        } else {
            cells[i] = cell_beyond(board, xs[i], ys[i]);
        }
    }
}

// The commonest coordinates need no conversion.
static bool has_integer_axes(const qn_board *board) {
    return board->axes[0].kind == QN_KIND_I32 && board->axes[1].kind == QN_KIND_I32;
}

static void find_cells_of_integers(const qn_board *board, const char *values, qn_board_run *run) {
    const char *xs = values + board->axes[0].offset;
    const char *ys = values + board->axes[1].offset;
    const size_t stride = board->axes[0].info->size;
    const uint32_t width = board->grid.width;
    const uint32_t height = board->grid.height;
    for (size_t i = 0; i < run->rows.count; i++) {
        const int32_t x = *(const int32_t *)(xs + run->rows.rows[i] * stride);
        const int32_t y = *(const int32_t *)(ys + run->rows.rows[i] * stride);
        if (QN_LIKELY((uint32_t)x < width && (uint32_t)y < height)) {
            run->cells[i] = (uint32_t)y * width + (uint32_t)x;
        } else {
            run->cells[i] = cell_beyond(board, x, y);
        }
    }
}

void qn_board_begin(qn_board_run *run, qn_query *query) {
    run->query = query;
    run->it = qn_query_iter_masked(query);
}

bool qn_board_next(const qn_board *board, qn_board_run *run) {
    if (!qn_next(&run->it)) {
        // A system's queries keep their messages apart from the others'.
        if (run->it.status != QN_OK) {
            *qn_error_of(board->world) = *qn_error_of(run->query->world);
        }
        return false;
    }
    const qn_info *info = board->axes[0].info;
    const void *values = qn_read_id(&run->it, info->about.component, info->size);
    assert(values != NULL);
    qn_batch_rows(&run->it, &run->rows);
    if (has_integer_axes(board)) {
        find_cells_of_integers(board, values, run);
        return true;
    }
    double xs[QN_MAX_MASKED_ROWS];
    double ys[QN_MAX_MASKED_ROWS];
    qn_numbers_read(&board->axes[0], values, &run->rows, xs);
    qn_numbers_read(&board->axes[1], values, &run->rows, ys);
    find_cells(board, xs, ys, run->rows.count, run->cells);
    return true;
}

static void place_integers(const qn_board *board, char *values, const qn_row_list *rows,
                           const uint32_t *cells) {
    char *xs = values + board->axes[0].offset;
    char *ys = values + board->axes[1].offset;
    const size_t stride = board->axes[0].info->size;
    const uint32_t width = board->grid.width;
    for (size_t i = 0; i < rows->count; i++) {
        const uint32_t y = qn_board_row(board, cells[i]);
        *(int32_t *)(xs + rows->rows[i] * stride) = (int32_t)(cells[i] - y * width);
        *(int32_t *)(ys + rows->rows[i] * stride) = (int32_t)y;
    }
}

void qn_board_place_rows(const qn_board *board, void *values, const qn_row_list *rows,
                         const uint32_t *cells) {
    if (has_integer_axes(board)) {
        place_integers(board, values, rows, cells);
        return;
    }
    double xs[QN_MAX_MASKED_ROWS];
    double ys[QN_MAX_MASKED_ROWS];
    for (size_t i = 0; i < rows->count; i++) {
        assert(cells[i] < board->cells);
        const uint32_t y = qn_board_row(board, cells[i]);
        xs[i] = cells[i] - y * board->grid.width;
        ys[i] = y;
    }
    qn_numbers_write(&board->axes[0], values, rows, xs);
    qn_numbers_write(&board->axes[1], values, rows, ys);
}

void qn_board_place(const qn_board *board, void *value, uint32_t cell) {
    static const qn_row_list only_row = {.count = 1};
    qn_board_place_rows(board, value, &only_row, &cell);
}
