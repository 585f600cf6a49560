// Keeping the server's copy of who may see what in step with the world.
#ifndef QUOIN_NET_SERVER_AUDIENCE_READ_H
#define QUOIN_NET_SERVER_AUDIENCE_READ_H

#include "net/server/core/server.h"

// Brings the copy up to date. It fails while an edit is queued.
bool qn_net_audiences_capture(qn_server *server);

// Makes the first copy, for the edit that has just brought the components into use.
bool qn_net_audiences_begin(qn_server *server);

// Forgets the copy and ends its readers.
void qn_net_audiences_clear(qn_server *server);

#endif
