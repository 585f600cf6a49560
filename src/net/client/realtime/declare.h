// The life of a client's declaration.
#ifndef QUOIN_NET_CLIENT_REALTIME_DECLARE_H
#define QUOIN_NET_CLIENT_REALTIME_DECLARE_H

#include "net/client/client.h"

// It does nothing for a client that has made none.
void qn_net_client_undeclare(qn_client *client);

#endif
