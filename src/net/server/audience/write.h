// The calls that say who may see an entity. Each writes a component, and makes the same change in
// the server's copy, so that it counts before the next capture.
#ifndef QUOIN_NET_SERVER_AUDIENCE_WRITE_H
#define QUOIN_NET_SERVER_AUDIENCE_WRITE_H

#include "net/server/core/server.h"

// Edits in the world's queue outlive their server, and then only write their component.
void qn_net_abandon_edits(qn_server *server);

#endif
