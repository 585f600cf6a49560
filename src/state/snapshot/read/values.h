// Reading columns of values from a snapshot's body, into the layout that their types have now.
#ifndef QUOIN_STATE_SNAPSHOT_READ_VALUES_H
#define QUOIN_STATE_SNAPSHOT_READ_VALUES_H

#include "state/snapshot/read/reader.h"

// Room for `count` values in the world's layout, to which qn_read_value adds one each time.
qn_staged *qn_stage_values(qn_snapshot_reader *r, qn_entry *entry, uint32_t count);
bool qn_read_value(qn_snapshot_reader *r, const qn_entry *entry, qn_staged *staged,
                   qn_entity owner);
// So many default values, which are freed or moved like those that were read.
char *qn_stage_defaults(qn_snapshot_reader *r, const qn_type *type, uint32_t count);
// Reads a value for each of the batch's entities, and adds them as a column unless they are
// dropped.
bool qn_read_column(qn_snapshot_reader *r, qn_entry *entry, qn_image_batch *batch);

#endif
