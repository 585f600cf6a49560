// Showing the delayed replicas: moving the time on show, and writing what is due by then.
#ifndef QUOIN_NET_CLIENT_REALTIME_INTERPOLATE_H
#define QUOIN_NET_CLIENT_REALTIME_INTERPOLATE_H

#include "net/client/realtime/state.h"

// For a datagram that has a newer capture than `before`.
void qn_net_hear_tick(qn_client *client, uint64_t before);

// For each frame. The blends must be up to date.
bool qn_net_interpolate(qn_client *client);

#endif
