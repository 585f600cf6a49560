// The versions' links, as changes in the edit. A link waits while its target is absent, or while it
// would close a cycle; links that the game made itself are left where they are.
#ifndef QUOIN_NET_CLIENT_APPLY_LINKS_H
#define QUOIN_NET_CLIENT_APPLY_LINKS_H

#include "net/client/apply/edited.h"

bool qn_net_apply_links(qn_client *client);

#endif
