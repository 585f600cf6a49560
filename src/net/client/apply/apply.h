// Bringing the world into line with the replicas, as one edit, so that an observer finds all of it
// in place. If the edit fails, the handles that it gave out are taken back and everything stays
// due.
#ifndef QUOIN_NET_CLIENT_APPLY_APPLY_H
#define QUOIN_NET_CLIENT_APPLY_APPLY_H

#include "net/client/client.h"

// False if what is due could not be written, or an observer ran out of memory.
bool qn_net_apply(qn_client *client);

#endif
