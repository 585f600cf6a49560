// The first step of a replay: giving types that a scene has changed their other layout back.
#ifndef QUOIN_HISTORY_REPLAY_REPLAY_TYPES_H
#define QUOIN_HISTORY_REPLAY_REPLAY_TYPES_H

#include "history/replay/replay_state.h"

bool qn_replay_types(qn_replay *replay);

#endif
