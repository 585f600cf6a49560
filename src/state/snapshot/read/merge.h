// Adding an image to a live world as an ordinary edit, under new handles.
#ifndef QUOIN_STATE_SNAPSHOT_READ_MERGE_H
#define QUOIN_STATE_SNAPSHOT_READ_MERGE_H

#include "state/snapshot/read/reader.h"

// Adds the image to the reader's edit, and fills its `copies` in the order of the saved slots.
bool qn_merge_image(qn_snapshot_reader *r);

#endif
