// Values that are made from cells for the game to read, and last until its next call.
#ifndef QUOIN_NET_CODEC_SHOWN_H
#define QUOIN_NET_CODEC_SHOWN_H

#include "net/codec/schema.h"

// Zeroed, it is empty.
typedef struct net_shown {
    qn_arena arena;
    struct net_foreign_value *foreign; // those that have to be ended
} net_shown;

// Null on failure. `with.arena` is not read.
const void *qn_net_show(net_shown *shown, net_inflater with, const net_item *item,
                        const uint64_t *cells);

// Ends the values, and keeps the memory.
void qn_net_shown_reset(const qn_world *world, net_shown *shown);
void qn_net_shown_free(const qn_world *world, net_shown *shown);

#endif
