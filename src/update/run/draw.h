// The random numbers of an update.
//
// Each follows from the run, its place in the text and the entities of its row. So neither the
// order of the rows nor the cut of the batches changes it.
#ifndef QUOIN_UPDATE_RUN_DRAW_H
#define QUOIN_UPDATE_RUN_DRAW_H

#include "update/run/operands.h"

// Gives each step that draws its generator for this run. `world` is the run's.
qn_status qn_draws_begin(qn_update *update, qn_world *world);

// Writes the number for a row of the batch, as an f32 or an f64. `target` is that of the link which
// the assignment is at, or null.
void qn_draw(const qn_update_step *step, const qn_iter *it, size_t row, qn_entity target,
             void *number);

// Writes the same numbers for a whole chunk, side by side and several times quicker. False, with
// nothing written, unless they are uniform and follow from the matches alone.
bool qn_draw_by_entities(const qn_update_step *step, const qn_value_range *chunk, void *numbers);

#endif
