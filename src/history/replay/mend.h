// The last step of a replay: making the world's references lead to the entities that come back.
#ifndef QUOIN_HISTORY_REPLAY_MEND_H
#define QUOIN_HISTORY_REPLAY_MEND_H

#include "history/replay/replay_state.h"

// For the values that the edit is given. The context is the qn_handle_map.
void qn_mend_reference(qn_entity *reference, void *context);

// For all other values. No index leads from an entity to its references, so it looks at every value
// of the components that can hold one.
bool qn_mend_world(qn_replay *replay);

#endif
