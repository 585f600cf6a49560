// Dropping the holder of an instance that is gone. A save spawned it only to have the `from`, so a
// save takes it away again, unless it has come to mean more.
#ifndef QUOIN_SCENE_WRITE_VACATED_H
#define QUOIN_SCENE_WRITE_VACATED_H

#include "scene/write/state.h"

// Once the parents are settled. It adds their despawns to the changes, and lists them in `vacated`.
void qn_drop_vacated(qn_write_back *w);

// After the commit. Each despawn joins the last edit that knows the holder, so that an undo finds
// the holder there to put the instance under. It empties the list.
qn_status qn_despawn_vacated(qn_world *world, qn_mention_list *vacated);

#endif
