// The two ends of a symmetric link arrive apart, in versions of different ticks, and one may never
// be sent its links at all. So the client has the link for as long as either end's version lists
// it.
#ifndef QUOIN_NET_CLIENT_APPLY_SYMMETRY_H
#define QUOIN_NET_CLIENT_APPLY_SYMMETRY_H

#include "net/client/apply/edited.h"

// Whether a replica's version has a link to the other in this item. Each returns false on failure.
bool qn_net_lists(qn_client *client, net_replica *replica, uint32_t item, const net_replica *other,
                  bool *lists);

// With one target: whether the replica has a partner from the server, and not the suitor. A link
// between those two must then wait, since it is not known which of the versions is out of date.
bool qn_net_is_taken(qn_client *client, net_replica *replica, uint32_t item,
                     const net_replica *suitor, bool *is_taken);

#endif
