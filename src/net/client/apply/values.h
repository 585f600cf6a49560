// A version's components, as changes in the edit.
#ifndef QUOIN_NET_CLIENT_APPLY_VALUES_H
#define QUOIN_NET_CLIENT_APPLY_VALUES_H

#include "net/client/apply/edited.h"

// It also lists the replica for the steps that make and order links, if they concern it.
bool qn_net_apply_values(qn_client *client, net_replica *replica);

#endif
