// Keeping a server's schema in step with the components that the world registers and migrates.
#ifndef QUOIN_NET_SERVER_CAPTURE_FOLLOW_H
#define QUOIN_NET_SERVER_CAPTURE_FOLLOW_H

#include "net/server/core/server.h"

// If the schema changes, every subject ends and every peer starts afresh. After a failure the
// server is as it was.
bool qn_net_server_follow(qn_server *server);

// The same although the components are as they were, for when the names have changed.
bool qn_net_server_describe(qn_server *server);

#endif
