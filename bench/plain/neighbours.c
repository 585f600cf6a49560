// A uniform grid over a square that wraps, made for this one radius and single precision.
//
// Each step sorts the points into cells by counting. A cell's points are then tested against the
// three rows of cells around it, without a branch, and only cells at the edge pay for the wrap.
// Like Quoin's, it leaves each point's neighbours as a stretch of one array.
#include "../harness/crowd.h"
#include "adapter.h"

enum {
    MOST_NEIGHBOURS = 32, // on average
    MOST_AROUND = 1024
};

typedef struct grid {
    size_t count;
    float side;
    uint32_t width;
    uint32_t *cells;       // by point
    uint32_t *cell_starts; // by cell
    uint32_t *points;      // this and the rest are in order of cell
    float *xs;
    float *ys;
    uint32_t *starts;
    uint32_t *neighbours;
} grid;

// The points in the cells around one.
typedef struct stretches {
    size_t count;
    uint32_t first[6];
    uint32_t end[6];
    bool at_edge;
} stretches;

static void sort_into_cells(const grid *g, const Spot *spots) {
    const size_t cell_count = (size_t)g->width * g->width;
    const float density = (float)g->width / g->side;
    uint32_t *starts = memset(g->cell_starts, 0, (cell_count + 2) * sizeof *starts);
    for (size_t i = 0; i < g->count; i++) {
        int32_t x = (int32_t)(spots[i].x * density);
        g->cells[i] = (uint32_t)(int32_t)(spots[i].y * density) * g->width + (uint32_t)x;
    }
    for (size_t i = 0; i < g->count; i++) {
        starts[g->cells[i] + 2]++;
    }
    for (size_t cell = 2; cell < cell_count + 2; cell++) {
        starts[cell] += starts[cell - 1];
    }
    for (size_t i = 0; i < g->count; i++) {
        uint32_t place = starts[g->cells[i] + 1]++;
        g->points[place] = (uint32_t)i;
        g->xs[place] = spots[i].x;
        g->ys[place] = spots[i].y;
    }
}

static inline stretches stretches_around(const grid *g, uint32_t x, uint32_t y) {
    const uint32_t last = g->width - 1;
    const uint32_t rows[] = {y == 0 ? last : y - 1, y, y == last ? 0 : y + 1};
    stretches list = {.at_edge = x == 0 || y == 0 || x == last || y == last};
    for (int i = 0; i < 3; i++) {
        const uint32_t *starts = g->cell_starts + (size_t)rows[i] * g->width;
        list.first[list.count] = starts[x == 0 ? 0 : x - 1];
        list.end[list.count++] = starts[x == last ? x + 1 : x + 2];
        if (x == 0 || x == last) {
            list.first[list.count] = starts[last - x];
            list.end[list.count++] = starts[last - x + 1];
        }
    }
    return list;
}

static inline float square_of(float dx, float dy, bool at_edge, float side) {
    if (at_edge) {
        dx = fabsf(dx) < side - fabsf(dx) ? dx : side - fabsf(dx);
        dy = fabsf(dy) < side - fabsf(dy) ? dy : side - fabsf(dy);
    }
    return dx * dx + dy * dy;
}

// Each tests the points from `first` up to `end`, which are those of one cell.
typedef void cell_test(const grid *g, const stretches *list, uint32_t first, uint32_t end);

static inline void test_in_place(const grid *g, const stretches *list, uint32_t first,
                                 uint32_t end) {
    size_t listed = g->starts[first];
    for (uint32_t point = first; point < end; point++) {
        const float x = g->xs[point];
        const float y = g->ys[point];
        for (size_t i = 0; i < list->count; i++) {
            for (uint32_t other = list->first[i], stop = list->end[i]; other < stop; other++) {
                float square =
                    square_of(x - g->xs[other], y - g->ys[other], list->at_edge, g->side);
                g->neighbours[listed] = other;
                listed += (square <= SIGHT * SIGHT) & (other != point);
            }
        }
        g->starts[point + 1] = (uint32_t)listed;
    }
}

// With the candidates side by side, their distances vectorise.
static inline void test_gathered(const grid *g, const stretches *list, uint32_t first,
                                 uint32_t end) {
    float xs[MOST_AROUND];
    float ys[MOST_AROUND];
    uint32_t others[MOST_AROUND];
    uint32_t near[MOST_AROUND];
    size_t count = 0;
    size_t own = 0;
    for (size_t i = 0; i < list->count; i++) {
        const size_t from = list->first[i];
        const size_t length = list->end[i] - from;
        if (count + length > MOST_AROUND) {
            die("a cell is too crowded");
        }
        own = first - from < length ? count + first - from : own;
        memcpy(xs + count, g->xs + from, length * sizeof *xs);
        memcpy(ys + count, g->ys + from, length * sizeof *ys);
        for (size_t j = 0; j < length; j++) {
            others[count + j] = (uint32_t)(from + j);
        }
        count += length;
    }
    uint32_t *neighbours = g->neighbours;
    size_t listed = g->starts[first];
    for (uint32_t point = first; point < end; point++) {
        const float x = g->xs[point];
        const float y = g->ys[point];
        for (size_t i = 0; i < count; i++) {
            near[i] = square_of(x - xs[i], y - ys[i], list->at_edge, g->side) <= SIGHT * SIGHT;
        }
        near[own++] = 0;
        size_t i = 0;
        for (; i + 4 <= count; i += 4) {
            const uint32_t numbers[] = {others[i], others[i + 1], others[i + 2], others[i + 3]};
            const uint32_t steps[] = {near[i], near[i + 1], near[i + 2], near[i + 3]};
            for (size_t lane = 0; lane < 4; lane++) {
                neighbours[listed] = numbers[lane];
                listed += steps[lane];
            }
        }
        for (; i < count; i++) {
            neighbours[listed] = others[i];
            listed += near[i];
        }
        g->starts[point + 1] = (uint32_t)listed;
    }
}

static uint64_t hash_pairs(const grid *g) {
    uint64_t sum = 0;
    for (size_t i = 0; i < g->count; i++) {
        for (uint32_t j = g->starts[i]; j < g->starts[i + 1]; j++) {
            sum += pair_hash(g->points[i], g->points[g->neighbours[j]]);
        }
    }
    return sum;
}

static inline void time_neighbours(bench_sample *sample, cell_test *test) {
    const size_t count = sample->size.count;
    grid g = {.count = count, .side = side_for(count)};
    // A little wider than the radius, so that rounding cannot put neighbours two cells apart.
    g.width = (uint32_t)(g.side / (SIGHT * 1.001F));
    g.cells = allocate(count, sizeof *g.cells);
    g.cell_starts = allocate((size_t)g.width * g.width + 2, sizeof *g.cell_starts);
    g.points = allocate(count, sizeof *g.points);
    g.xs = allocate(count, sizeof *g.xs);
    g.ys = allocate(count, sizeof *g.ys);
    g.starts = allocate(count + 1, sizeof *g.starts);
    g.neighbours = allocate(count * MOST_NEIGHBOURS, sizeof *g.neighbours);
    Spot *spots = allocate(count, sizeof *spots);
    for (size_t i = 0; i < count; i++) {
        spots[i] = spot_of(i, g.side);
    }
    while (sample_repeat(sample)) {
        for (size_t pass = 0; pass < sample->size.passes; pass++) {
            sample_start(sample);
            drift_rows(spots, count, g.side);
            sort_into_cells(&g, spots);
            const uint32_t *cell = g.cell_starts;
            for (uint32_t y = 0; y < g.width; y++) {
                for (uint32_t x = 0; x < g.width; x++, cell++) {
                    const stretches list = stretches_around(&g, x, y);
                    test(&g, &list, cell[0], cell[1]);
                }
            }
            sample_stop(sample, count);
            sample->checksum += hash_pairs(&g);
        }
    }
    void *arrays[] = {g.cells, g.cell_starts, g.points, g.xs, g.ys, g.starts, g.neighbours, spots};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        free(arrays[i]);
    }
}

static void neighbours_in_place(bench_sample *sample) {
    time_neighbours(sample, test_in_place);
}

static void neighbours_gathered(bench_sample *sample) {
    time_neighbours(sample, test_gathered);
}

const bench_case plain_neighbour_cases[] = {
    {"neighbours", neighbours_in_place, "in place"},
    {"neighbours", neighbours_gathered, "gathered"},
    {0},
};
