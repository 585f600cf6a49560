// Sorting a space's points into cells as wide as a radius, so that an entity's neighbours all lie
// in the cells around its own.
//
// There are never many more cells than points. Where the points reach farther than that, the grid
// is laid over them again and again, like tiles, and far points share a cell. Every axis of the
// grid thus goes round, which also suits those that wrap.
#ifndef QUOIN_INDEX_SPACE_GRID_H
#define QUOIN_INDEX_SPACE_GRID_H

#include "index/space/space.h"

typedef struct qn_point_grid {
    uint32_t widths[QN_MAX_AXES]; // in cells: one, or else at least three
    uint32_t count;               // of points

    // The points by number: in order of cell, in which the first axis runs fastest, and then of
    // slot.
    QN_VECTOR(qn_entity) entities;
    QN_VECTOR(double) coordinates[QN_MAX_AXES];
    QN_VECTOR(uint32_t) starts;  // by cell, its first number; and then `count`
    QN_VECTOR(uint32_t) numbers; // by slot; anything for a slot without a point
} qn_point_grid;

// Leaves out hidden entities. False if memory runs out.
bool qn_point_grid_fill(qn_point_grid *grid, const qn_space *space, double radius);
void qn_point_grid_free(const qn_heap *heap, qn_point_grid *grid);

#endif
