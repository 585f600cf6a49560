// The last moments of every subject that has an interpolated component. They are the versions that
// were sent, so they are rounded as the clients' values are.
#ifndef QUOIN_NET_SERVER_REALTIME_PAST_H
#define QUOIN_NET_SERVER_REALTIME_PAST_H

#include "net/server/realtime/state.h"

// Brings the blends up to date with the schema.
bool qn_net_server_blends(qn_server *server);

// After each capture. After a failure the past begins anew.
bool qn_net_past_record(qn_server *server);
void qn_net_past_clear(qn_server *server);

// The capture to look back to for a peer, within the window and what is kept.
double qn_net_time_seen(const qn_peer *peer);

// The subject's floats at that time. False if it did not have the component then.
bool qn_net_past_pose(const qn_server *server, uint32_t slot, const net_blend *blend, double time,
                      net_pose *pose);

#endif
