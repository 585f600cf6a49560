// The first steps of a replay, in their order: types, entities, and the entities' components.
#ifndef QUOIN_HISTORY_REPLAY_ENTITIES_H
#define QUOIN_HISTORY_REPLAY_ENTITIES_H

#include "history/replay_state.h"

bool qn_replay_types(qn_replay *replay);
bool qn_replay_lives(qn_replay *replay);
bool qn_replay_components(qn_replay *replay);

#endif
