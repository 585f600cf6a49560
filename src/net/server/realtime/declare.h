// The life of a server's declaration, and its part in a capture.
#ifndef QUOIN_NET_SERVER_REALTIME_DECLARE_H
#define QUOIN_NET_SERVER_REALTIME_DECLARE_H

#include "net/server/core/server.h"

// These are for every server, with a declaration or without.
bool qn_net_realtime_may_capture(const qn_server *server);
bool qn_net_realtime_captured(qn_server *server);
void qn_net_server_undeclare(qn_server *server);

#endif
