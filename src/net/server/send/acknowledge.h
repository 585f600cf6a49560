// What becomes of the records that were sent. One that arrives is its entry's new baseline. One
// that is lost is never sent again: the entry is owed anew, and goes as it is by then.
#ifndef QUOIN_NET_SERVER_SEND_ACKNOWLEDGE_H
#define QUOIN_NET_SERVER_SEND_ACKNOWLEDGE_H

#include "net/server/core/peer.h"

// The channel's `settle`, with the peer as its context.
void qn_net_settle_flight(void *context, net_flight *flight, bool arrived);

// Acknowledges the large records that the client has taken from the control stream.
void qn_net_confirm_large(qn_peer *peer);

// Drops the records of flights that are over.
void qn_net_forget_settled(qn_peer *peer);

#endif
