// Putting lists of links in the server's order, at both ends. Between edits, the links that a
// version lists stand in its order, so in a long list only the new ones have to be moved.
#ifndef QUOIN_NET_CLIENT_APPLY_ORDER_H
#define QUOIN_NET_CLIENT_APPLY_ORDER_H

#include "net/client/apply/edited.h"

// Notes a new link, which stands last in its target's sources for now.
bool qn_net_note_source(qn_client *client, net_replica *target, const net_item *relation,
                        qn_entity source);

// Notes that a member of one of the replica's long sections is to be moved to its place.
bool qn_net_note_unplaced(qn_client *client, const net_replica *replica, qn_list_member *member);

bool qn_net_apply_orders(qn_client *client);

#endif
