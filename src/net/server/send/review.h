// Deciding which entries a peer has: one for each subject that it may see, and for each that its
// client has yet to hear is gone.
#ifndef QUOIN_NET_SERVER_SEND_REVIEW_H
#define QUOIN_NET_SERVER_SEND_REVIEW_H

#include "net/server/core/peer.h"

// Audiences must be settled. After a failure, the next call does what is left.
bool qn_net_review_entries(qn_peer *peer);

#endif
