// What is drawn of the predicted entities: a value between their last two ticks, plus what is left
// of the corrections. That is in the world from one frame to the next, and the exact value is put
// back before anything is predicted. The blends must be up to date.
#ifndef QUOIN_NET_CLIENT_REALTIME_SMOOTH_H
#define QUOIN_NET_CLIENT_REALTIME_SMOOTH_H

#include "net/client/realtime/state.h"

// In the order of a frame. False on failure.
bool qn_net_smooth_undo(qn_client *client);
bool qn_net_smooth_correction(qn_client *client); // after a replay
bool qn_net_smooth_tick(qn_client *client);       // before each new tick
bool qn_net_smooth_show(qn_client *client, double fraction, double seconds);

// After an undo: what follows is not to be blended with what went before.
void qn_net_smooth_forget(qn_client *client);

#endif
