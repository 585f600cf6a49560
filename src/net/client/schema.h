// Keeping a client's schema bound while the game's own code runs within one of its calls.
#ifndef QUOIN_NET_CLIENT_SCHEMA_H
#define QUOIN_NET_CLIENT_SCHEMA_H

#include "net/client/client.h"

QN_INLINE qn_bytes net_description_of(const qn_client *client) {
    return (qn_bytes){client->connection.description.items, client->connection.description.count};
}

// Binds the server's description again, if components have been registered since. No item or plan
// of the old schema may be in use. After a failure the old one stays, and must not be used.
bool qn_net_rebind(qn_client *client);

// Registers the off tags that have been received, and binds them. It must succeed before the
// versions are used.
bool qn_net_register_off_tags(qn_client *client);

#endif
