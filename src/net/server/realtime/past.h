// The last moments of every subject that has an interpolated component. They are the versions that
// were sent, so they are rounded as the clients' values are.
//
// Only the slots that are listed as recent are ever visited, so what rests costs nothing.
#ifndef QUOIN_NET_SERVER_REALTIME_PAST_H
#define QUOIN_NET_SERVER_REALTIME_PAST_H

#include "net/server/realtime/state.h"

// Brings the blends up to date with the schema.
bool qn_net_server_blends(qn_server *server);

// During a capture, these list what it is about to read: rows of a component, and the pending
// subjects. They are for every server, with a declaration or without.
bool qn_net_past_note_rows(qn_server *server, qn_component component, const qn_entity *entities,
                           size_t count);
bool qn_net_past_note_pending(qn_server *server);

// Lists what has been written since the last capture.
bool qn_net_past_note_uncaptured(qn_server *server);

// After each capture. After a failure the past begins anew.
bool qn_net_past_record(qn_server *server);
void qn_net_past_clear(qn_server *server);

// The capture to look back to for a peer, within the window and what is kept.
double qn_net_time_seen(const qn_peer *peer);

// The subject's floats at that time. False if it did not have the component then.
bool qn_net_past_pose(const qn_server *server, uint32_t slot, const net_blend *blend, double time,
                      net_pose *pose);

#endif
