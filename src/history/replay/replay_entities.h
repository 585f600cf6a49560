// The steps of a replay after the types, in their order: entities, and the entities' components.
#ifndef QUOIN_HISTORY_REPLAY_REPLAY_ENTITIES_H
#define QUOIN_HISTORY_REPLAY_REPLAY_ENTITIES_H

#include "history/replay/replay_state.h"

bool qn_replay_lives(qn_replay *replay);
bool qn_replay_components(qn_replay *replay);

#endif
