// Fitting a snapshot's links to a relation that is symmetric now, whatever it was when saved.
#ifndef QUOIN_STATE_SNAPSHOT_READ_SYMMETRY_H
#define QUOIN_STATE_SNAPSHOT_READ_SYMMETRY_H

#include "state/snapshot/read/reader.h"

// Adds each missing way back to the batch, last among its source's targets. Refuses two directions
// with different data, and a second partner where only one is allowed. `staged` has its values.
bool qn_read_make_symmetric(qn_snapshot_reader *r, qn_entry *entry, qn_image_batch *batch,
                            qn_staged *staged);

#endif
