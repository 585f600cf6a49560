// Writing a world's body. The state hash is that of the same bytes, without the schema.
#ifndef QUOIN_STATE_SNAPSHOT_WRITE_H
#define QUOIN_STATE_SNAPSHOT_WRITE_H

#include "state/snapshot/format.h"

// The body, after room for the header and before room for the trailer. Null on failure.
uint8_t *qn_snapshot_write(const qn_world *world, qn_progress progress, size_t *body_length);

#endif
