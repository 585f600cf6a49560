// What one eye sees. The peer reviews whatever comes near it, or stops being so.
#ifndef QUOIN_NET_SERVER_AUDIENCE_EYE_H
#define QUOIN_NET_SERVER_AUDIENCE_EYE_H

#include "net/server/core/peer.h"

#define NET_SKIN_SHARE 0.1 // of a radius

// Brings the eye up to date with the places. After a failure it must search.
bool qn_net_eye_look(qn_peer *peer, net_eye *eye, qn_space *space);

// It stops seeing anything, and its memory is freed.
void qn_net_eye_close(qn_peer *peer, net_eye *eye);

#endif
