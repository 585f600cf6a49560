// A client's connection: its schema, and the calls that carry its bytes.
#ifndef QUOIN_NET_CLIENT_SESSION_H
#define QUOIN_NET_CLIENT_SESSION_H

#include "net/client/client.h"

// Begins a call that changes the world. If that succeeds, clear `is_busy` at its end.
qn_status qn_net_client_enter(qn_client *client, const char *action);

// Follows registrations and migrations, and a world that has been restored or replaced.
qn_status qn_net_client_follow(qn_client *client);

#endif
