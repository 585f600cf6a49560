// The steps of a replay that cut links, make them, and put them in order.
#ifndef QUOIN_HISTORY_REPLAY_REPLAY_LINKS_H
#define QUOIN_HISTORY_REPLAY_REPLAY_LINKS_H

#include "history/replay/replay_state.h"

bool qn_replay_links(qn_replay *replay);

#endif
