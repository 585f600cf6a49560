// Running the shared set at a client: new ticks as their time comes, and old ones again when the
// server has come to another result.
#ifndef QUOIN_NET_CLIENT_REALTIME_TICKS_H
#define QUOIN_NET_CLIENT_REALTIME_TICKS_H

#include "net/client/realtime/state.h"

// One frame's prediction, for a client that has entered a call. A system's failure does not stop
// it. After any other, the next frame rewinds.
qn_status qn_net_predict(qn_client *client, qn_value input);

// How far the time has come from the last tick towards the next, from 0 to 1.
double qn_net_tick_fraction(const qn_client *client);

#endif
