// Each cell of a grid gathers the points of the cells around it, and tests its own against those.
// If far points share so many cells that most tests are in vain, the trees are asked instead.
#include "index/space/pairs.h"

#include "index/found.h"
#include "index/space/grid.h"
#include "index/space/search.h"

enum {
    // The grid is given up once it has made this many tests for each point and each pair.
    MOST_TESTS = 128,
    // Three cells in a row are one stretch of numbers, or two at the grid's seam.
    MOST_STRETCHES = 2 * 3 * 3,
    READ_AHEAD = 8
};

typedef struct qn_pair_memory {
    qn_geometry geometry;
    qn_point_grid grid;
    QN_VECTOR(uint32_t) starts;
    QN_VECTOR(uint32_t) neighbours;

    // The points around one cell, and the squares of their distances from one point.
    QN_VECTOR(uint32_t) around;
    QN_VECTOR(double) around_at[QN_MAX_AXES];
    QN_VECTOR(double) squares;
    qn_found found;
} qn_pair_memory;

typedef struct pair_search {
    qn_pair_memory *memory;
    const qn_heap *heap;
    const qn_geometry *geometry;
    double radius;
    uint64_t tests;
} pair_search;

static bool is_wasteful(const pair_search *search) {
    const qn_pair_memory *memory = search->memory;
    return search->tests > MOST_TESTS * ((uint64_t)memory->grid.count + memory->neighbours.count);
}

typedef struct stretches {
    uint32_t count;
    uint32_t points;
    uint32_t first[MOST_STRETCHES];
    uint32_t end[MOST_STRETCHES];
} stretches;

QN_INLINE void add_stretch(stretches *list, uint32_t first, uint32_t end) {
    list->first[list->count] = first;
    list->end[list->count++] = end;
    list->points += end - first;
}

// `starts` are those of one row of cells.
QN_INLINE void add_row(stretches *list, const uint32_t *starts, uint32_t x, uint32_t width) {
    add_stretch(list, starts[QN_MAX(x, 1) - 1], starts[QN_MIN(x + 2, width)]);
    if (width > 1 && x == 0) {
        add_stretch(list, starts[width - 1], starts[width]);
    } else if (width > 1 && x == width - 1) {
        add_stretch(list, starts[0], starts[1]);
    }
}

static bool reserve_around(const pair_search *search, size_t count) {
    qn_pair_memory *memory = search->memory;
    for (uint32_t axis = 0; axis < search->geometry->axes; axis++) {
        if (!qn_reserve(search->heap, &memory->around_at[axis], count)) {
            return false;
        }
    }
    return qn_reserve(search->heap, &memory->around, count) &&
           qn_reserve(search->heap, &memory->squares, count);
}

// Returns where the point of the number `own` has come to lie.
static uint32_t gather_around(const pair_search *search, const stretches *list, uint32_t own) {
    qn_pair_memory *memory = search->memory;
    uint32_t own_place = 0;
    uint32_t place = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t first = list->first[i];
        uint32_t length = list->end[i] - first;
        if (own - first < length) {
            own_place = place + (own - first);
        }
        for (uint32_t axis = 0; axis < search->geometry->axes; axis++) {
            memcpy(memory->around_at[axis].items + place,
                   memory->grid.coordinates[axis].items + first, length * sizeof(double));
        }
        uint32_t *numbers = memory->around.items + place;
        for (uint32_t j = 0; j < length; j++) {
            numbers[j] = first + j;
        }
        place += length;
    }
    return own_place;
}

// These loops vectorise. Each adds up as qn_square_of does, so they agree with a search of a tree.
static void measure_from(const pair_search *search, uint32_t place, size_t count) {
    const qn_pair_memory *memory = search->memory;
    const qn_geometry *geometry = search->geometry;
    const double *restrict xs = memory->around_at[0].items;
    const double *restrict ys = memory->around_at[1].items;
    const double *restrict zs = memory->around_at[2].items;
    double *restrict squares = memory->squares.items;
    const double at[] = {xs[place], ys[place], geometry->axes == QN_MAX_AXES ? zs[place] : 0};
    if (qn_is_near_seam(geometry, at, search->radius)) {
        for (size_t i = 0; i < count; i++) {
            double x = qn_gap(at[0], xs[i], geometry->lengths[0]);
            double y = qn_gap(at[1], ys[i], geometry->lengths[1]);
            squares[i] = x * x + y * y;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            double x = at[0] - xs[i];
            double y = at[1] - ys[i];
            squares[i] = x * x + y * y;
        }
    }
    if (geometry->axes == QN_MAX_AXES) {
        for (size_t i = 0; i < count; i++) {
            double z = qn_gap(at[2], zs[i], geometry->lengths[2]);
            squares[i] += z * z;
        }
    }
    squares[place] = HUGE_VAL;
}

// Adds the near ones of the `count` points around to the neighbours, and returns the new number of
// those. Every point is written, and only the near ones are counted, which takes no branch. Several
// are read before any is written, because a processor may hold back each read until it knows where
// the writes before it go.
static size_t list_near(const qn_pair_memory *memory, size_t count, double limit) {
    const uint32_t *around = memory->around.items;
    const double *squares = memory->squares.items;
    uint32_t *neighbours = memory->neighbours.items;
    size_t listed = memory->neighbours.count;
    size_t i = 0;
    for (; i + READ_AHEAD <= count; i += READ_AHEAD) {
        uint32_t numbers[READ_AHEAD];
        size_t is_near[READ_AHEAD];
        for (size_t lane = 0; lane < READ_AHEAD; lane++) {
            numbers[lane] = around[i + lane];
            is_near[lane] = squares[i + lane] <= limit;
        }
        for (size_t lane = 0; lane < READ_AHEAD; lane++) {
            neighbours[listed] = numbers[lane];
            listed += is_near[lane];
        }
    }
    for (; i < count; i++) {
        neighbours[listed] = around[i];
        listed += squares[i] <= limit;
    }
    return listed;
}

// Lists the neighbours of the numbers from `first` up to `end`, which are those of one cell.
static bool pair_cell(pair_search *search, const stretches *list, uint32_t first, uint32_t end) {
    qn_pair_memory *memory = search->memory;
    const size_t count = list->points;
    const double limit = search->radius * search->radius;
    if (!reserve_around(search, count)) {
        return false;
    }
    uint32_t place = gather_around(search, list, first);
    for (uint32_t number = first; number < end; number++, place++) {
        if (!qn_reserve(search->heap, &memory->neighbours, memory->neighbours.count + count)) {
            return false;
        }
        measure_from(search, place, count);
        const size_t listed = list_near(memory, count, limit);
        memory->neighbours.count = (uint32_t)listed;
        memory->starts.items[number + 1] = (uint32_t)listed;
        search->tests += count;
        if (is_wasteful(search)) {
            break;
        }
    }
    return true;
}

// Lists the starts of the rows of cells around a row, and returns how many they are.
static uint32_t rows_around(const qn_point_grid *grid, uint32_t row, const uint32_t *rows[3 * 3]) {
    const uint32_t height = grid->widths[1];
    const uint32_t depth = grid->widths[2];
    uint32_t count = 0;
    for (uint32_t i = 0; i < QN_MIN(depth, 3); i++) {
        uint32_t z = (row / height + depth - 1 + i) % depth;
        for (uint32_t j = 0; j < QN_MIN(height, 3); j++) {
            uint32_t y = (row % height + height - 1 + j) % height;
            rows[count++] = grid->starts.items + ((size_t)z * height + y) * grid->widths[0];
        }
    }
    return count;
}

// It stops early once it is wasteful.
static bool pair_by_grid(pair_search *search) {
    const qn_point_grid *grid = &search->memory->grid;
    const uint32_t width = grid->widths[0];
    for (uint32_t row = 0; row < grid->widths[1] * grid->widths[2]; row++) {
        const uint32_t *starts = grid->starts.items + (size_t)row * width;
        const uint32_t *rows[3 * 3];
        uint32_t row_count = rows_around(grid, row, rows);
        for (uint32_t x = 0; x < width; x++) {
            if (starts[x] == starts[x + 1]) {
                continue;
            }
            stretches list;
            list.count = 0;
            list.points = 0;
            for (uint32_t i = 0; i < row_count; i++) {
                add_row(&list, rows[i], x, width);
            }
            if (!pair_cell(search, &list, starts[x], starts[x + 1])) {
                return false;
            }
            if (is_wasteful(search)) {
                return true;
            }
        }
    }
    return true;
}

static bool pair_by_trees(const pair_search *search, qn_space *space) {
    qn_pair_memory *memory = search->memory;
    const qn_point_grid *grid = &memory->grid;
    qn_found *found = &memory->found;
    memory->neighbours.count = 0;
    for (uint32_t number = 0; number < grid->count; number++) {
        qn_entity entity = grid->entities.items[number];
        if (!qn_search_within(space, qn_space_point(space, entity)->at, search->radius,
                              qn_search_visible(space, entity), found) ||
            !qn_found_sort(search->heap, found) ||
            !qn_reserve(search->heap, &memory->neighbours,
                        memory->neighbours.count + found->count)) {
            return false;
        }
        for (size_t i = 0; i < found->count; i++) {
            memory->neighbours.items[memory->neighbours.count++] =
                grid->numbers.items[qn_entity_slot(found->entities[i])];
        }
        memory->starts.items[number + 1] = memory->neighbours.count;
    }
    return true;
}

static bool find_pairs(qn_pair_memory *memory, qn_space *space, double radius) {
    pair_search search = {memory, &space->follower.core->store.heap, &space->geometry, radius, 0};
    if (!qn_point_grid_fill(&memory->grid, space, radius) ||
        !qn_reserve(search.heap, &memory->starts, (size_t)memory->grid.count + 1)) {
        return false;
    }
    memory->starts.items[0] = 0;
    memory->neighbours.count = 0;
    if (qn_scale_for(radius) != 1) {
        return pair_by_trees(&search, space);
    }
    if (!pair_by_grid(&search)) {
        return false;
    }
    return !is_wasteful(&search) || pair_by_trees(&search, space);
}

bool qn_pairs_list(qn_space *space, double radius, qn_pairs *pairs) {
    if (pairs->memory_ == NULL) {
        pairs->memory_ =
            qn_heap_zeroed(&space->follower.core->store.heap, 1, sizeof(qn_pair_memory));
    }
    qn_pair_memory *memory = pairs->memory_;
    if (memory == NULL || !find_pairs(memory, space, radius)) {
        return false;
    }
    memory->geometry = space->geometry;
    pairs->count = memory->grid.count;
    pairs->entities = memory->grid.entities.items;
    pairs->starts = memory->starts.items;
    pairs->neighbours = memory->neighbours.items;
    for (uint32_t axis = 0; axis < space->geometry.axes; axis++) {
        pairs->coordinates[axis] = memory->grid.coordinates[axis].items;
    }
    return true;
}

size_t qn_pairs_number(const qn_pairs *pairs, qn_entity entity) {
    uint32_t slot = qn_entity_slot(entity);
    if (pairs->count == 0 || slot >= pairs->memory_->grid.numbers.capacity) {
        return pairs->count;
    }
    uint32_t number = pairs->memory_->grid.numbers.items[slot];
    return number < pairs->count && pairs->entities[number] == entity ? number : pairs->count;
}

static double length_of(const double offset[QN_MAX_AXES]) {
    const double longest = QN_MAX(QN_MAX(fabs(offset[0]), fabs(offset[1])), fabs(offset[2]));
    const double scale = qn_scale_for(longest);
    const double length = sqrt(qn_square_of(offset, scale));
    return QN_LIKELY(scale == 1) ? length : length / scale;
}

static void spell_pair(const qn_pairs *pairs, const qn_pair_arrays *arrays, size_t source,
                       uint32_t pair) {
    const qn_geometry *geometry = &pairs->memory_->geometry;
    const uint32_t target = pairs->neighbours[pair];
    double offset[QN_MAX_AXES] = {0};
    for (uint32_t axis = 0; axis < geometry->axes; axis++) {
        const double *at = pairs->coordinates[axis];
        offset[axis] = qn_offset_along(at[source], at[target], geometry->lengths[axis]);
        if (arrays->offsets[axis] != NULL) {
            arrays->offsets[axis][pair] = offset[axis];
        }
    }
    if (arrays->sources != NULL) {
        arrays->sources[pair] = (int64_t)source;
    }
    if (arrays->targets != NULL) {
        arrays->targets[pair] = target;
    }
    if (arrays->distances != NULL) {
        arrays->distances[pair] = length_of(offset);
    }
}

void qn_pairs_spell(const qn_pairs *pairs, const qn_pair_arrays *arrays) {
    for (size_t source = 0; source < pairs->count; source++) {
        for (uint32_t pair = pairs->starts[source]; pair < pairs->starts[source + 1]; pair++) {
            spell_pair(pairs, arrays, source, pair);
        }
    }
}

void qn_pairs_free(const qn_world *world, qn_pairs *pairs) {
    const qn_heap *heap = qn_heap_of(world);
    qn_pair_memory *memory = pairs->memory_;
    *pairs = (qn_pairs){0};
    if (memory == NULL) {
        return;
    }
    qn_point_grid_free(heap, &memory->grid);
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        qn_heap_free(heap, memory->around_at[axis].items);
    }
    qn_heap_free(heap, memory->starts.items);
    qn_heap_free(heap, memory->neighbours.items);
    qn_heap_free(heap, memory->around.items);
    qn_heap_free(heap, memory->squares.items);
    qn_found_free(world, &memory->found);
    qn_heap_free(heap, memory);
}
