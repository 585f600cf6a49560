// Copying the points of the server's space, as of a capture.
#ifndef QUOIN_NET_SERVER_AUDIENCE_PLACES_H
#define QUOIN_NET_SERVER_AUDIENCE_PLACES_H

#include "net/server/core/sight.h"

// Notes the jumps and the longest step. With `afresh`, every place is anchored where it is, and no
// jumps are noted.
bool qn_net_read_places(const qn_world *world, net_sight *sight, const qn_space *space,
                        bool afresh);

// Null unless there is one.
QN_INLINE const net_place *net_place_at(const net_sight *sight, uint32_t slot) {
    if (slot >= sight->places.capacity || sight->places.items[slot].entity == 0) {
        return NULL;
    }
    return &sight->places.items[slot];
}

#endif
