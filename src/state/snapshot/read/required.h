// Giving a snapshot's entities the components that have become required since it was saved.
//
// A required component can be removed again, so an entity that lacks one which was required at the
// time is left as it was saved. What is added joins the image as if it had been saved too.
#ifndef QUOIN_STATE_SNAPSHOT_READ_REQUIRED_H
#define QUOIN_STATE_SNAPSHOT_READ_REQUIRED_H

#include "state/snapshot/read/reader.h"

// Adds to the image the components that have since become required.
bool qn_add_required(qn_snapshot_reader *r);

#endif
