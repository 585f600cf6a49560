// Telling whether a prediction was right, so that one which was costs no rewind and no replay.
//
// A digest is a sum of hashes, one for each section of each predicted entity, of the cells that the
// server sends for it. So it depends on no order, and on nothing that is rounded away or not sent.
#ifndef QUOIN_NET_CLIENT_REALTIME_DIGEST_H
#define QUOIN_NET_CLIENT_REALTIME_DIGEST_H

#include "net/client/realtime/state.h"

// Of the world as it is. False on failure.
bool qn_net_digest_world(qn_client *client, uint64_t *digest);

// Whether the server's entities had that digest at the last settlement.
bool qn_net_was_predicted(const qn_client *client, uint64_t digest);

#endif
