// Grids: what models on square cells do to all matches of a query at once.
//
// A grid only describes how a component gives cells, so there is nothing to create, save or
// destroy. An entity is in the cell of its two coordinates, rounded down, and a cell holds any
// number of entities. One that lies outside a grid that does not wrap, or has a NaN or an infinite
// coordinate, is nowhere: it counts for nobody, and has no cells around it.
//
// Each call makes one run of each of its queries, and is used wherever they may be, except in a
// parallel system. A query must fetch what the call reads, with `mut` what it writes, and no
// variable. Writes are made at once and count as changes; as with a loop's, no observer is called.
// A call that fails writes nothing, except that a run stops where it is if the history runs out of
// memory. Time and memory grow with the cells and the entity slots.
//
// What is drawn follows from `random` and the entities, and not from the order of the matches. For
// a null one, a call that has passed its checks uses qn_random_take on the stream "quoin.grid".
#ifndef QUOIN_GRID_H
#define QUOIN_GRID_H

#include "index.h"
#include "query.h"
#include "random.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_GRID_CELLS 268435456 // 16,384 by 16,384

typedef struct qn_grid {
    qn_component component;
    const char *fields[2]; // numbers that can hold every coordinate; default: "x" and "y"
    uint32_t width;
    uint32_t height;
    bool wrap;       // each edge joins the opposite one
    bool orthogonal; // a step is to one of 4 cells (von Neumann), and not of 8 (Moore)
} qn_grid;

// The cells around an entity. None comes twice, however small the grid.
typedef struct qn_grid_reach {
    uint32_t steps; // all cells that are so many steps away, or fewer
    bool own_cell;  // its own too; with no steps, that is the only one in any case
} qn_grid_reach;

// Fails if the calls below would refuse the grid itself.
QN_API qn_status qn_grid_check(const qn_world *world, const qn_grid *grid);

// Sets the field `into` of each match of `query` to the sum of `field` over the matches of `of` in
// the cells around it. With a null `field` it counts them. The fields are numbers or bools, such as
// "Plot.burning", and may be the same. Sums are made in double precision, and stored as an update
// stores them; a bool is set if the sum is not zero.
QN_API qn_status qn_grid_sum(const qn_grid *grid, qn_grid_reach reach, qn_query *of,
                             const char *field, qn_query *query, const char *into);

// Moves each match to a random one of the cells around it, if there is any.
QN_API qn_status qn_grid_wander(const qn_grid *grid, qn_grid_reach reach, qn_query *query,
                                const qn_random *random);

// Moves the matches of `query`, one by one in a random order, each to a random cell that holds no
// match of either query. So one may take the cell that another has left. Those that find no empty
// cell stay. `moved`, unless null, is given the number of the others.
QN_API qn_status qn_grid_move_to_empty(const qn_grid *grid, qn_query *query, qn_query *others,
                                       const qn_random *random, size_t *moved);

// Lets the matches of `query`, one by one in a random order, each claim a random match of `targets`
// in the cells around it. No entity is in two claims, or claims itself. The claims are listed in
// the order made, with the two entities of each at one index of `claimers` and `claimed`.
QN_API qn_status qn_grid_claim(const qn_grid *grid, qn_grid_reach reach, qn_query *query,
                               qn_query *targets, const qn_random *random, qn_found *claimers,
                               qn_found *claimed);

QN_END_DECLARATIONS

#endif
