// A load from end to end: the body's sections into an image, and that into the world.
#ifndef QUOIN_STATE_SNAPSHOT_READ_BODY_H
#define QUOIN_STATE_SNAPSHOT_READ_BODY_H

#include "state/snapshot/format.h"

// Loads a body. `name` leads the message of a failure.
qn_status qn_snapshot_read(qn_world *world, const qn_snapshot_load_desc *desc, const char *name,
                           qn_bytes body);

#endif
