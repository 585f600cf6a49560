// Copies of reliable messages as the game gave them, oldest first, so that those which never arrive
// can be handed back. A stream cannot do that: it holds them translated for the other end, and lets
// go of a message's first fragments before its last.
#ifndef QUOIN_NET_CHANNEL_COPIES_H
#define QUOIN_NET_CHANNEL_COPIES_H

#include "net/codec/vectors.h"

// Zeroed, it is empty.
typedef struct net_copies {
    net_bytes bytes; // each message follows its length
    uint32_t start;  // those before it have been dropped
    uint32_t count;
} net_copies;

// Whether a message can be added without more memory.
bool qn_net_copies_have_room(const net_copies *copies, qn_bytes message);

// Adding in two steps, of which the second cannot fail. Without it, the first has no effect.
bool qn_net_copies_stage(const qn_world *world, net_copies *copies, qn_bytes message);
void qn_net_copies_commit(net_copies *copies);

qn_bytes qn_net_copies_oldest(const net_copies *copies);

// Drops all but the newest so many.
void qn_net_copies_keep(net_copies *copies, uint32_t count);
void qn_net_copies_clear(const qn_world *world, net_copies *copies);

#endif
