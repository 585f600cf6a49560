// Working out each entity's effective audience from its own and its parent's.
#ifndef QUOIN_NET_SERVER_AUDIENCE_INHERIT_H
#define QUOIN_NET_SERVER_AUDIENCE_INHERIT_H

#include "net/server/core/server.h"

// The slot's record, marked as due for settling; null on failure. It lasts until the next call.
net_access *qn_net_access_touch(qn_server *server, uint32_t slot);

// Works out the effective audiences of what is due and of all below it, and tells the peers.
bool qn_net_audiences_settle(qn_server *server);

#endif
