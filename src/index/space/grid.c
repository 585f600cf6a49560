#include "index/space/grid.h"

enum {
    CELLS_A_POINT = 2,
    LEAST_CELLS = 64
};

// Columns are numbered up to twice this, from an origin in the middle. All that lies farther out
// shares the outermost, and within it rounding stays far below the margin of a cell.
#define FARTHEST_COLUMN 0x1p30
#define CELL_MARGIN (1 + 0x1p-16)

// How coordinates on one axis lead to cells.
typedef struct grid_axis {
    double density; // columns in one unit
    double origin;  // the column of zero
    double last;    // column
    uint32_t first; // the column that is the grid's first
    uint32_t width;
} grid_axis;

QN_INLINE uint32_t column_of(const grid_axis *axis, double coordinate) {
    double column = coordinate * axis->density + axis->origin;
    column = QN_MAX(column, 0);
    return (uint32_t)QN_MIN(column, axis->last);
}

QN_INLINE uint32_t cell_on(const grid_axis *axis, double coordinate) {
    uint32_t cell = column_of(axis, coordinate) - axis->first;
    return QN_LIKELY(cell < axis->width) ? cell : cell % axis->width;
}

static qn_box extent_of(const qn_space *space) {
    qn_box box = {{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
    for (size_t word = 0; word < space->placed.capacity; word++) {
        QN_FOR_BITS(bit, space->placed.items[word]) {
            const qn_point *point = &space->points.items[word * 64 + bit];
            for (int axis = 0; axis < QN_MAX_AXES; axis++) {
                box.low[axis] = QN_MIN(box.low[axis], point->at[axis]);
                box.high[axis] = QN_MAX(box.high[axis], point->at[axis]);
            }
        }
    }
    return box;
}

// Halves the widest axis until the cells are few enough.
static void limit_widths(grid_axis axes[QN_MAX_AXES], uint32_t points) {
    double most = QN_MIN(LEAST_CELLS + CELLS_A_POINT * (double)points, FARTHEST_COLUMN);
    while ((double)axes[0].width * axes[1].width * axes[2].width > most) {
        grid_axis *widest = &axes[0];
        for (int axis = 1; axis < QN_MAX_AXES; axis++) {
            if (axes[axis].width > widest->width) {
                widest = &axes[axis];
            }
        }
        widest->width /= 2;
    }
    // With two cells, the one before and the one after would be the same.
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        if (axes[axis].width < 3) {
            axes[axis].width = 1;
        }
    }
}

static void lay_out_axes(const qn_space *space, double radius, grid_axis axes[QN_MAX_AXES]) {
    const double *lengths = space->geometry.lengths;
    double side = QN_MAX(radius, QN_LEAST_PLAIN_DISTANCE) * CELL_MARGIN;
    bool all_wrap = true;
    for (uint32_t axis = 0; axis < space->geometry.axes; axis++) {
        all_wrap &= !isinf(lengths[axis]);
    }
    qn_box extent = all_wrap || space->count == 0 ? (qn_box){{0}, {0}} : extent_of(space);
    for (int i = 0; i < QN_MAX_AXES; i++) {
        grid_axis *axis = &axes[i];
        if (isinf(lengths[i])) {
            *axis = (grid_axis){1 / side, FARTHEST_COLUMN, 2 * FARTHEST_COLUMN, 0, 0};
            axis->first = column_of(axis, extent.low[i]);
            axis->width = column_of(axis, extent.high[i]) - axis->first + 1;
        } else {
            *axis = (grid_axis){.width = (uint32_t)QN_MIN(lengths[i] / side, FARTHEST_COLUMN)};
            axis->width = QN_MAX(axis->width, 1);
            axis->last = axis->width - 1;
        }
    }
    limit_widths(axes, space->count);
    // The grid must fit a wrapped axis a whole number of times, so that its seam is one of theirs.
    for (int i = 0; i < QN_MAX_AXES; i++) {
        grid_axis *axis = &axes[i];
        if (!isinf(lengths[i]) && axis->width > 1) {
            uint32_t columns = ((uint32_t)axis->last + 1) / axis->width * axis->width;
            axis->density = columns / lengths[i];
            axis->last = columns - 1;
        }
    }
}

static bool reserve_grid(qn_point_grid *grid, const qn_space *space, size_t cells) {
    const qn_heap *heap = &space->follower.core->store.heap;
    for (uint32_t axis = 0; axis < space->geometry.axes; axis++) {
        if (!qn_reserve(heap, &grid->coordinates[axis], space->count)) {
            return false;
        }
    }
    return qn_reserve(heap, &grid->entities, space->count) &&
           qn_reserve(heap, &grid->starts, cells + 2) &&
           qn_reserve_zeroed(heap, &grid->numbers, (size_t)space->placed.capacity * 64);
}

// Notes each point's cell in `numbers`, and counts it in `counts`.
static void count_points(qn_point_grid *grid, const qn_space *space,
                         const grid_axis axes[QN_MAX_AXES], uint32_t *counts) {
    const grid_axis x = axes[0];
    const grid_axis y = axes[1];
    const grid_axis z = axes[2];
    const bool any_hidden = space->follower.any_hidden;
    for (size_t word = 0; word < space->placed.capacity; word++) {
        QN_FOR_BITS(bit, space->placed.items[word]) {
            const qn_point *point = &space->points.items[word * 64 + bit];
            uint32_t cell = QN_NO_INDEX;
            if (!any_hidden || !qn_follower_hides(&space->follower, point->entity)) {
                cell = z.width == 1 ? 0 : cell_on(&z, point->at[2]);
                cell = cell * y.width + cell_on(&y, point->at[1]);
                cell = cell * x.width + cell_on(&x, point->at[0]);
                counts[cell]++;
            }
            grid->numbers.items[word * 64 + bit] = cell;
        }
    }
}

// `next` has the next free number of each cell.
static void place_points(qn_point_grid *grid, const qn_space *space, uint32_t *next) {
    const bool has_depth = space->geometry.axes == QN_MAX_AXES;
    for (size_t word = 0; word < space->placed.capacity; word++) {
        QN_FOR_BITS(bit, space->placed.items[word]) {
            uint32_t cell = grid->numbers.items[word * 64 + bit];
            if (cell == QN_NO_INDEX) {
                continue;
            }
            const qn_point *point = &space->points.items[word * 64 + bit];
            uint32_t number = next[cell]++;
            grid->numbers.items[word * 64 + bit] = number;
            grid->entities.items[number] = point->entity;
            grid->coordinates[0].items[number] = point->at[0];
            grid->coordinates[1].items[number] = point->at[1];
            if (has_depth) {
                grid->coordinates[2].items[number] = point->at[2];
            }
        }
    }
}

bool qn_point_grid_fill(qn_point_grid *grid, const qn_space *space, double radius) {
    grid_axis axes[QN_MAX_AXES];
    lay_out_axes(space, radius, axes);
    size_t cells = 1;
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        grid->widths[axis] = axes[axis].width;
        cells *= axes[axis].width;
    }
    if (!reserve_grid(grid, space, cells)) {
        return false;
    }
    // A counting sort. Each cell is counted two places on, so that the running sum leaves its start
    // one place on, and placing its points moves that up to the next cell's start.
    uint32_t *starts = memset(grid->starts.items, 0, (cells + 2) * sizeof *starts);
    count_points(grid, space, axes, starts + 2);
    for (size_t cell = 2; cell < cells + 2; cell++) {
        starts[cell] += starts[cell - 1];
    }
    place_points(grid, space, starts + 1);
    grid->count = starts[cells];
    return true;
}

void qn_point_grid_free(const qn_heap *heap, qn_point_grid *grid) {
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        qn_heap_free(heap, grid->coordinates[axis].items);
    }
    qn_heap_free(heap, grid->entities.items);
    qn_heap_free(heap, grid->starts.items);
    qn_heap_free(heap, grid->numbers.items);
}
